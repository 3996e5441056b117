"""`briarpatch train`."""

import argparse
from pathlib import Path

import briarpatch
from briarpatch.cli.bars import print_error
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import ANSWER_IS_NO, DONE, print_warnings
from briarpatch.training.forecast import Forecast
from briarpatch.training.options import TrainOptions


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="train a patch for an encoder and a labels file",
        description="Train a patch. If the run is stopped, the same command continues it.",
        epilog="Each method has its own defaults, which docs/training.md lists.",
    )
    parser.add_argument("labels", metavar="LABELS.csv", type=Path)
    add_flags(parser, TrainOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.patch.roster import roster_path

    result = briarpatch.train_patch(args.labels, **vars(options_from(args, TrainOptions)))
    if isinstance(result, Forecast):
        print(result.verdict)
        return DONE if result.holds else ANSWER_IS_NO
    print(f"Wrote {result.path}.")
    print(f"Keep {roster_path(result.path)} to yourself: it tells which photos were trained on.\n")
    _print_validation(result)
    print_warnings(result.warnings)
    if result.is_weak:
        print_error("It hides almost nothing: protect and export refuse it without --weak-patch.")
    return ANSWER_IS_NO if result.is_weak else DONE


def _print_validation(patch: "briarpatch.TrainedPatch") -> None:
    from briarpatch.patch.card import auc_keys

    figures, keys = patch.validation, auc_keys(patch.sensitive)
    rows = {f"{name}: AUC of a retrained linear vendor": key for name, key in keys.items()}
    rows |= {f"{task}: average precision": f"ap:{task}" for task in patch.tasks}
    width = max(map(len, rows))
    print(f"{'On {photos:.0f} held-out photos'.format(**figures):{width}}  clean  patched  erased")
    for title, key in rows.items():
        erased = f"{figures[f'erased_{key}']:8.3f}" if f"erased_{key}" in figures else ""
        print(
            f"{title:{width}}{figures[f'clean_{key}']:7.3f}{figures[f'patched_{key}']:9.3f}{erased}"
        )
    print("\nErased: no disc, but the data owner takes the groups' difference out of the scores.")
    print("Only one attacker was tried. `briarpatch audit` tries more.")
