"""`briarpatch canary score`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from briarpatch.cli.audit import GATE_EXCEEDED
from briarpatch.cli.canary_plant import warn
from briarpatch.cli.options import Commands

if TYPE_CHECKING:
    from briarpatch.canary.findings import Scoring

INCONCLUSIVE = 1


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "score",
        help="count the canaries in your synthesizer's output",
        description="Compare the canaries' replays with the controls', and write report.html and "
        "report.json. Each file is one trial.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="what `canary plant` wrote")
    parser.add_argument("files", metavar="SYNTHETIC.csv", type=Path, nargs="+")
    parser.add_argument("-o", "--out", metavar="DIR", type=Path, help="default: the plan's folder")
    parser.add_argument(
        "--fail-on-leak",
        action="store_true",
        help="exit with 3 on a leak, and with 1 if the test is inconclusive",
    )
    parser.add_argument(
        "--rare-only",
        action="store_true",
        help="let frequent secrets come back, as a faithful model's do",
    )
    parser.add_argument("--json", action="store_true", help="print report.json")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.canary.findings import Verdict
    from briarpatch.canary.pages import write_scoring
    from briarpatch.canary.plan import Planting
    from briarpatch.canary.scoring import score

    findings = score(Planting.load(args.folder), args.files, rare_only=args.rare_only)
    page = write_scoring(args.out or args.folder, findings)
    if args.json:
        sys.stdout.buffer.write(page.with_suffix(".json").read_bytes())
    else:
        _print_summary(findings)
        print(f"\nWrote {page} and report.json.")
    warn(findings.warnings)
    statuses = {Verdict.LEAK: GATE_EXCEEDED, Verdict.INCONCLUSIVE: INCONCLUSIVE}
    return statuses.get(findings.verdict, 0) if args.fail_on_leak else 0


def _print_summary(findings: "Scoring") -> None:
    replays, guessing = findings.replays, findings.replays.guessing
    print(f"{findings.headline}.", *replays.reasons, sep="\n")
    for column in findings.setup.columns:
        print(f"\n{column:28}  came back  replays each  p-value")
        for batch in (batch for batch in replays.batches if batch.column == column):
            test = "" if batch.p_value is None else f"{batch.p_value:9.5f}"
            print(
                f"{batch.title:28}{f'{batch.returned} of {batch.secrets}':>11}"
                f"{batch.per_trial:14.3f}{test}{'  above' * batch.above_controls}"
            )
    quality = f" Quality is {findings.quality.score}." if findings.quality else ""
    print(f"\n{replays.copied_share:.1%} of {replays.rows:,} rows equal a real row.{quality}")
    print(
        f"{guessing.right} of {guessing.guesses} guesses of coin flips were right, "
        f"so ε is at least {guessing.epsilon_at_least:.2f}."
    )
