"""`briarpatch sweep`."""

import argparse
from pathlib import Path

import briarpatch
from briarpatch.audit.sweep.options import SweepOptions
from briarpatch.cli.flags import Commands, add_flags, between_commas, options_from
from briarpatch.cli.outcome import DONE, print_warnings
from briarpatch.training.methods import METHODS


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "sweep",
        help="train over a range of λ and chart the trade-off",
        description="Train patches over a range of λ, test each one, and write report.html and "
        "report.json. If the sweep is stopped, the same command continues it.",
    )
    parser.add_argument("training", metavar="TRAIN.csv", type=Path)
    parser.add_argument("test", metavar="TEST.csv", type=Path)
    add_flags(parser, SweepOptions)
    values = parser.add_argument_group("values of λ", "By default, a range about the method's own.")
    for method in METHODS:
        values.add_argument(f"--{method}-lam", metavar="X,X", type=between_commas(float))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    given = {name: vars(args)[f"{name}_lam"] for name in METHODS}
    args.lambdas = {name: values for name, values in given.items() if values is not None}
    options = options_from(args, SweepOptions)
    result = briarpatch.sweep_patches(args.training, args.test, **vars(options))
    if isinstance(result, briarpatch.SweepReport):
        print(result, f"\nWrote {options.output / 'report.html'} and report.json.", sep="\n")
        print_warnings(result.warnings)
    return DONE
