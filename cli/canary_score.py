"""`briarpatch canary score`."""

import argparse
import sys
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import briarpatch
from briarpatch.canary.tables.options import ScoreOptions
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import ANSWER_IS_NO, DONE, UNFINISHED, print_warnings

if TYPE_CHECKING:
    from briarpatch.canary.tables.findings import Replays, Scoring


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "score",
        help="attack your synthesizer's output",
        description="Seek the canaries and near copies of real rows, and write report.html and "
        "report.json. Each file, CSV or Parquet, is one trial.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="what `canary plant` wrote")
    parser.add_argument("files", metavar="SYNTHETIC.csv", type=Path, nargs="+")
    add_flags(parser, ScoreOptions)
    parser.add_argument(
        "--fail-on-leak",
        action="store_true",
        help="exit with 3 on a leak, and with 1 if the test is inconclusive",
    )
    parser.add_argument("--json", action="store_true", help="print report.json")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.canary.tables.plan import folder_of
    from briarpatch.canary.verdict import Verdict

    options = options_from(args, ScoreOptions)
    output = options.output or folder_of(args.folder)
    report = briarpatch.score_canaries(
        args.folder, args.files, **vars(options) | {"output": output}
    )
    if args.json:
        sys.stdout.buffer.write((output / "report.json").read_bytes())
    else:
        _print_summary(report.findings)
        print(f"\nWrote {output / 'report.html'} and report.json.")
    print_warnings(report.findings.warnings)
    statuses = {Verdict.LEAK: ANSWER_IS_NO, Verdict.INCONCLUSIVE: UNFINISHED}
    return statuses.get(report.verdict, DONE) if args.fail_on_leak else DONE


def _print_summary(findings: "Scoring") -> None:
    replays = findings.replays
    print(f"{findings.headline}.", *replays.reasons, sep="\n")
    print(f"\n{'Attack':16}{'verdict':14}  p-value    guessed  ε at least")
    for attack in findings.attacks.values():
        if attack.p_value is None:
            print(f"{attack.title:16}{attack.account}")
            continue
        line = f"{attack.title:16}{attack.verdict:14}{_p_value(attack.p_value)}"
        if guessing := attack.guessing:
            line += f"{f'{guessing.right}/{guessing.guesses}':>11}{guessing.epsilon_at_least:12.2f}"
        print(line)
    _print_replays(replays)
    quality = f" Quality is {findings.quality.score}." if findings.quality else ""
    print(f"\n{replays.copied_share:.1%} of {replays.rows:,} rows equal a real row.{quality}")


def _print_replays(replays: "Replays") -> None:
    for column, groups in groupby(replays.batches, lambda group: group.column):
        print(f"\n{column!r:28}  came back  replays each  p-value")
        for group in groups:
            test = "" if group.p_value is None else _p_value(group.p_value)
            print(
                f"{group.title:28}{f'{group.returned} of {group.secrets}':>11}"
                f"{group.per_trial:14.3f}{test}{'  above' * group.above_controls}"
            )


def _p_value(chance: float) -> str:
    return f"{chance:9.5f}" if chance >= 1e-5 else " <0.00001"
