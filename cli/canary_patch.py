"""`briarpatch canary patch`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import briarpatch
from briarpatch.canary.patches.options import ProbeOptions
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import DONE, print_warnings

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
    add_flags(parser, ProbeOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    options = options_from(args, ProbeOptions)
    findings = briarpatch.probe_patch(args.labels, **vars(options)).findings
    _print_summary(findings)
    print(f"\nWrote {options.output / 'report.html'} and report.json.")
    print_warnings(findings.warnings)
    return DONE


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
