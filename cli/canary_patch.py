"""`briarpatch canary patch`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from briarpatch.canary.patches.sizes import MOST_CANARIES
from briarpatch.cli import options
from briarpatch.cli.options import Commands
from briarpatch.cli.outcome import print_warnings
from briarpatch.training.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from briarpatch.canary.patches.findings import Membership


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "patch",
        help="test whether a patch file tells which photos it was trained on",
        description="Include each canary photo by a coin flip, train a patch, guess from its file "
        "which were in, and write report.html and report.json. If the run is stopped, the same "
        "command continues it.",
    )
    parser.add_argument("labels", metavar="LABELS.csv", type=Path)
    options.add_columns(parser, several_attributes=True)
    parser.add_argument("-o", "--out", metavar="DIR", type=Path, required=True)
    parser.add_argument(
        "--canaries",
        metavar="N",
        type=int,
        help=f"how many of the photos (default: a third, up to {MOST_CANARIES})",
    )
    options.add_scores(parser)
    group = parser.add_argument_group(
        "the training", "As in `briarpatch train`, with its defaults."
    )
    group.add_argument("--method", choices=list(METHODS), default=DEFAULT_METHOD)
    group.add_argument("--area", metavar="FRACTION", type=float)
    group.add_argument("--lam", metavar="X", type=float)
    group.add_argument("--steps", metavar="N", type=int)
    group.add_argument("--seed", metavar="N", type=options.seed, help="also flips the coins")
    group.add_argument("--device", metavar="D", default="cpu")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.canary.patches.api import probe_patch

    same = "sensitive", "canaries", "method", "encoder", "head", "images", "area", "lam", "steps"
    given = {name: getattr(args, name) for name in (*same, "seed", "device")}
    findings = probe_patch(
        args.labels, tasks=args.task, logits=args.logit, output=args.out, **given
    ).findings
    _print_summary(findings)
    print(f"\nWrote {args.out / 'report.html'} and report.json.")
    print_warnings(findings.warnings)
    return 0


def _print_summary(findings: "Membership") -> None:
    print(f"{findings.headline}.")
    print(f"{sum(findings.included)} of {len(findings.included)} canary photos were included.")
    print(f"\n{'Attack':24}  AUC  95% interval  p-value    right  ε at least")
    for attack in findings.attacks.values():
        auc, guessing = attack.auc, attack.guessing
        print(
            f"{attack.title:24}{auc.value:5.3f}  {auc.low:.2f} to {auc.high:.2f}"
            f"{attack.p_value:9.5f}{f'{guessing.right}/{guessing.guesses}':>9}"
            f"{guessing.epsilon_at_least:12.2f}"
        )
