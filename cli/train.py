"""`briarpatch train`."""

import argparse
import math
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from briarpatch.cli import options
from briarpatch.cli.options import Commands, between, positive_int
from briarpatch.training.settings import DEFAULTS, Settings, settings_for

if TYPE_CHECKING:
    from briarpatch.patch import Card


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "train",
        help="train a patch for an encoder and a labels file",
        description="Train a patch. If the run is stopped, the same command continues it.",
    )
    parser.add_argument("labels", metavar="LABELS.csv", type=Path)
    options.add_columns(parser)
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    options.add_scores(parser)

    disc = parser.add_argument_group("the patch")
    disc.add_argument(
        "--method",
        choices=list(DEFAULTS),
        default="adaptive",
        help="a disc generated for each photo (the default), or the paper's one disc for all",
    )
    disc.add_argument(
        "--area",
        metavar="FRACTION",
        type=between(float, 0.005, 0.75),
        help=_with_default("the disc's share of the region that the encoder sees", "area"),
    )
    disc.add_argument(
        "--lam",
        metavar="X",
        type=between(float, 0),
        help=_with_default("λ, the weight of the scores' drift beside the groups' gap", "lam"),
    )
    disc.add_argument(
        "--smoothness",
        metavar="X",
        type=between(float, 0),
        help=_with_default("the weight of the disc's roughness", "smoothness"),
    )
    disc.add_argument(
        "--kernel",
        choices=["linear", "rbf"],
        help="measure the gap as a linear vendor (the default) or a non-linear one would",
    )
    options.add_scatter(disc)
    disc.add_argument("--only", metavar="GROUP", help="train for use by this group alone")

    run_ = parser.add_argument_group("the run")
    length = run_.add_mutually_exclusive_group()
    length.add_argument(
        "--steps",
        metavar="N",
        type=positive_int,
        help=_with_default("batches to train on", "steps"),
    )
    length.add_argument("--epochs", metavar="N", type=positive_int, help="instead of --steps")
    run_.add_argument(
        "--batch-size",
        metavar="N",
        type=between(int, 4, 4096),
        help=_with_default("photos per step", "batch_size"),
    )
    run_.add_argument("--optimizer", choices=["adam", "sgd"], help="default: adam")
    run_.add_argument(
        "--learning-rate",
        metavar="X",
        type=between(float, 0),
        help=_with_default("the peak for adam; constant for sgd", "learning_rate"),
    )
    run_.add_argument("--seed", metavar="N", type=options.seed, help="default: 0")
    run_.add_argument("--device", metavar="D", default="cpu", help="cpu (the default) or cuda")
    run_.add_argument(
        "--precision",
        choices=["auto", "float32", "bfloat16"],
        help="of the encoder; auto (the default) takes bfloat16 where the processor has it",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    labels = options.labels_from(args.labels, args)
    choices: dict[str, Any] = {
        field.name: getattr(args, field.name, None) for field in fields(Settings)
    }
    settings = settings_for(**choices)
    if args.epochs:
        settings = replace(
            settings, steps=args.epochs * math.ceil(len(labels) / settings.batch_size)
        )

    from briarpatch.training.train import train
    from briarpatch.training.validation import doubts

    card = train(labels, options.scores_from(args), settings, args.output, args.device).card
    print(f"Wrote {args.output}.\n")
    _print_validation(card)
    for doubt in doubts(card.validation, card.sensitive):
        print(f"Warning: {doubt}", file=sys.stderr)
    return 0


def _print_validation(card: "Card") -> None:
    figures = card.validation
    rows = {f"{card.sensitive}: AUC of a retrained linear vendor": "auc"}
    rows |= {f"{task}: average precision": f"ap:{task}" for task in card.task_names}
    width = max(map(len, rows))
    print(f"{'On {photos:.0f} held-out photos'.format(**figures):{width}}  clean  patched  erased")
    for title, key in rows.items():
        erased = f"{figures[f'erased_{key}']:8.3f}" if f"erased_{key}" in figures else ""
        print(
            f"{title:{width}}{figures[f'clean_{key}']:7.3f}{figures[f'patched_{key}']:9.3f}{erased}"
        )
    print("\nErased is what the encoder's owner could keep by editing the scores, with no disc.")
    print("Only one attacker was tried. `briarpatch audit` tries more.")


def _with_default(text: str, setting: str) -> str:
    adaptive, universal = (getattr(settings, setting) for settings in DEFAULTS.values())
    other = "" if adaptive == universal else f"; universal: {universal:g}"
    return f"{text} (default: {adaptive:g}{other})"
