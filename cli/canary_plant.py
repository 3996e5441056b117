"""`briarpatch canary plant`."""

import argparse
import shlex
from pathlib import Path

import briarpatch
from briarpatch.canary.tables.options import PlantOptions
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import DONE, print_warnings
from briarpatch.cli.wording import with_flags


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "plant",
        help="add canaries to a table, for your own synthesizer",
        description="Write DIR/planted.csv, for your synthesizer to train on, and DIR/plan.json, "
        "which `canary score` reads.",
    )
    parser.add_argument("table", metavar="DATA", type=Path, help="a CSV or Parquet table")
    add_flags(parser, PlantOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    options = options_from(args, PlantOptions)
    planted = briarpatch.plant_canaries(args.table, **vars(options))
    print_warnings(planted.warnings)
    print(with_flags("\n".join(planted.summary())))
    print(
        f"\nThen run: briarpatch canary score {shlex.quote(str(options.output))} SYNTHETIC.csv\n"
        "If a column's type is wrong, plant into another folder with --type COLUMN=TYPE."
    )
    return DONE
