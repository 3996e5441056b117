"""`briarpatch audit`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from briarpatch.audit.plan import Plan
from briarpatch.cli import options
from briarpatch.cli.options import Commands, between, positive_int

if TYPE_CHECKING:
    from briarpatch.audit.findings import Findings

GATE_EXCEEDED = 3


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "audit",
        help="attack a patch on labelled photos",
        description="Protect labelled photos, set many attackers against them, and write "
        "report.html and report.json. Use photos that the patch was not trained on.",
    )
    parser.add_argument("labels", metavar="LABELS.csv", type=Path)
    options.add_columns(parser)
    parser.add_argument("-o", "--out", metavar="DIR", type=Path, required=True)
    options.add_patch(parser)
    parser.add_argument(
        "--max-auc",
        metavar="X",
        type=between(float, 0, 1),
        help="exit with 3 if the retrained linear vendor's AUC is over X",
    )

    more = parser.add_argument_group("further attackers and figures")
    more.add_argument(
        "--by",
        metavar="COLUMN",
        action="append",
        default=[],
        help="also give figures for each value of this column; may repeat",
    )
    more.add_argument(
        "--person", metavar="COLUMN", help="who is in each photo: adds averaging over a person"
    )
    more.add_argument(
        "--transfer", metavar="SPEC", help="add another encoder, such as timm:resnet50.a1_in1k"
    )

    run_ = parser.add_argument_group("the run")
    for flag, kind, text in (
        ("placements", between(int, 1, 100), "how often each photo is painted anew"),
        ("seed", options.seed, "the first copies are what protect writes with this seed"),
        ("examples", between(int, 0, 32), "how many of the photos the report shows"),
        ("max-photos", between(int, 20), "beyond this many, a sample is audited"),
    ):
        run_.add_argument(
            f"--{flag}",
            metavar="N",
            type=kind,
            default=getattr(Plan, flag.replace("-", "_")),
            help=f"{text} (default: %(default)s)",
        )
    run_.add_argument(
        "--workers", metavar="N", type=positive_int, help="threads (default: one for each core)"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    labels = options.labels_from(args.labels, args)
    plan = Plan(
        seed=args.seed,
        placements=args.placements,
        by=tuple(args.by),
        person=args.person,
        transfer=args.transfer,
        examples=args.examples,
        max_photos=args.max_photos,
        workers=args.workers,
    )

    from briarpatch.audit.audit import audit
    from briarpatch.patch import find_patch

    findings = audit(labels, find_patch(args.patch), plan, args.out)
    _print_summary(findings)
    print(f"\nWrote {args.out / 'report.html'} and report.json.")
    for warning in findings.summary.warnings:
        print(f"Warning: {warning}", file=sys.stderr)

    auc = findings.attackers["linear"].patched.value
    if args.max_auc is not None and auc > args.max_auc:
        print(f"The retrained linear vendor's AUC, {auc}, is over {args.max_auc}.", file=sys.stderr)
        return GATE_EXCEEDED
    return 0


def _print_summary(findings: "Findings") -> None:
    summary, attackers = findings.summary, findings.attackers.values()
    print(summary.headline, *summary.sentences, sep="\n")
    width = max(len(attack.title) for attack in attackers)
    print(f"\n{'AUC':{width}}  clean  patched  95% interval")
    for attack in attackers:
        patched = attack.patched
        print(
            f"{attack.title:{width}}{attack.clean.value:7.3f}{patched.value:9.3f}"
            f"  {patched.low:.2f} to {patched.high:.2f}  {attack.verdict}"
        )
    for attacker in summary.not_tried:
        print(f"Not tried: {attacker}.")
