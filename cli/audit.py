"""`briarpatch audit`."""

import argparse
from pathlib import Path

import briarpatch
from briarpatch.audit.options import AuditOptions
from briarpatch.cli.bars import print_error
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import ANSWER_IS_NO, DONE, print_warnings
from briarpatch.options import Options, option


class Gate(Options):
    max_auc: float | None = option(
        None, "exit with 3 if the retrained linear vendor's AUC is over X", high=1
    )


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "audit",
        help="attack a patch, finished photos or their embeddings",
        description="Protect labelled photos, set many attackers against them, and write "
        "report.html and report.json. Use photos that the patch was not trained on.",
    )
    parser.add_argument("labels", metavar="LABELS.csv", type=Path)
    add_flags(parser, AuditOptions)
    add_flags(parser, Gate)
    parser.add_argument(
        "--embeddings",
        nargs=2,
        metavar=("CLEAN.npy", "PROTECTED.npy"),
        help="audit these arrays, in the table's order, with no photo, patch or encoder",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    most = options_from(args, Gate).max_auc
    report = briarpatch.audit_patch(args.labels, **vars(options_from(args, AuditOptions)))
    print(report, f"\nWrote {Path(args.output, 'report.html')} and report.json.", sep="\n")
    print_warnings(report.warnings)

    auc = report.findings.attackers["linear"].patched.value
    if most is not None and auc > most:
        print_error(f"The retrained linear vendor's AUC, {auc}, is over {most}.")
        return ANSWER_IS_NO
    return DONE
