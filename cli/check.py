"""`briarpatch check`: tell which photos have the disc, and what the encoder guesses about one."""

import argparse
import json
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from briarpatch.cli import options
from briarpatch.cli.batch_options import add_listing, add_workers
from briarpatch.cli.options import Commands
from briarpatch.cli.wording import with_flags
from briarpatch.errors import BriarPatchError

if TYPE_CHECKING:
    from briarpatch.collections.check.api import CheckedFile
    from briarpatch.patch import Card
    from briarpatch.protecting.inspection import Finding

SOME_FAILED, SOME_LACK_THE_DISC = 1, 3
MOST_SCORES, MOST_LACKING = 12, 3
"""How many are shown as text. JSON has more."""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="tell which photos have the disc, and what the encoder guesses",
        description="Look for the disc in photos, videos and shards, and count those with and "
        "without it. For a photo that you name, also show what the encoder guesses about it.",
    )
    parser.add_argument(
        "inputs",
        metavar="PATH",
        nargs="*",
        help="a photo, a video, a .tar or .parquet shard, a labels file, a folder, or a URL",
    )
    parser.add_argument("--example", action="store_true", help="check a public-domain portrait")
    options.add_patch(parser)
    parser.add_argument(
        "--require-disc",
        action="store_true",
        help="exit with 3 if any photo or frame lacks the disc, in hidden files too",
    )
    parser.add_argument(
        "--seed",
        metavar="N",
        type=options.seed,
        help="place the disc as protect does with this seed",
    )
    parser.add_argument(
        "--picture",
        metavar="FILE.png",
        type=Path,
        help="also draw one photo's result, side by side",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing picture")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each file")
    add_listing(parser.add_argument_group("the inputs"))
    add_workers(parser.add_argument_group("the workers"))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if not args.inputs and not args.example:
        raise BriarPatchError("Name a photo to check, or pass --example.")

    from briarpatch.cli.bars import print_line, warn
    from briarpatch.collections.check.api import check_files
    from briarpatch.collections.folders import is_url
    from briarpatch.collections.results import FileKind
    from briarpatch.patch import Patch
    from briarpatch.photos import example_path
    from briarpatch.protecting.evidence import what_was_measured

    warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata, and they name no file
    patch, showed_guesses = Patch.load(args.patch), False

    def show(checked: "CheckedFile") -> None:
        nonlocal showed_guesses
        showed_guesses |= checked.finding is not None
        for error in checked.errors:
            warn(with_flags(error))
        if args.json and (checked.kind is not FileKind.OTHER or checked.errors):
            print_line(json.dumps(checked.to_dict()))
        elif checked.kind is not FileKind.OTHER:
            print_line(f"{checked.input}: {_verdict(checked)}")
            if checked.finding:
                print_line(_guesses(checked.input, checked.finding, patch.card))

    report = check_files(
        [each if is_url(each) else Path(each) for each in args.inputs]
        + ([example_path()] if args.example else []),
        patch=patch,
        seed=args.seed,
        readings=not args.require_disc,
        include_hidden=args.include_hidden or args.require_disc,  # an upload would take them
        images=args.images,
        leave_fields=args.leave_field,
        picture=args.picture,
        overwrite=args.overwrite,
        workers=args.workers,
        cluster=args.cluster,
        on_result=show,
    )
    if showed_guesses:
        warn("\n".join([patch.notice, _about_chance(patch.card), what_was_measured(patch.card)]))
    print(with_flags(repr(report)), file=sys.stderr if args.json else sys.stdout)
    if args.require_disc and report.without_disc:
        return SOME_LACK_THE_DISC
    return SOME_FAILED if report.failed else 0


def _verdict(checked: "CheckedFile") -> str:
    from briarpatch.collections.results import FileKind, counted

    total = checked.with_disc + checked.without_disc
    if checked.kind is FileKind.CLIP:
        return f"has the disc on {checked.with_disc:,} of {counted(total, 'frame')}"
    if checked.kind is FileKind.SHARD:
        more = " and others" if checked.without_disc > MOST_LACKING else ""
        lacking = f", but not on {', '.join(checked.lacking[:MOST_LACKING])}{more}"
        found = f"has the disc on {checked.with_disc:,} of {counted(total, 'photo')}"
        return found + (lacking if checked.lacking else "")
    if disc := checked.disc:
        return f"has the disc, centred at ({disc.x:.0f}, {disc.y:.0f}), radius {disc.radius:.0f}"
    return "no disc of this patch at the positions it was trained for"


def _guesses(name: str, finding: "Finding", card: "Card") -> str:
    from briarpatch.protecting.inspection import GUESSES, MEANS_LITTLE, REAL_PERSON, is_example

    columns = {"now": finding.now} | (
        {"with a disc": finding.with_disc} if finding.with_disc else {}
    )
    readings = columns.values()
    groups = [[card.sensitive, *(f"{r.guess} {r.groups[r.guess]:.0%}" for r in readings)]]
    tasks = [[f"chance of {t}", *(f"{r.tasks[t]:.0%}" for r in readings)] for t in card.task_names]
    scores = [[f"score {n}", *(f"{r.scores[n]:+.2f}" for r in readings)] for n in card.score_names]
    remarks = [MEANS_LITTLE] * finding.now.unfamiliar
    if is_example(name):
        groups, scores = [], []
        remarks.append(REAL_PERSON.format(sensitive=card.sensitive))
    elif card.protects_embedding or len(scores) > MOST_SCORES:
        scores = []
        remarks.append(f"The guesses come from its {card.exposure}, which --json prints.")
    rows = [[GUESSES.capitalize(), *columns], *groups, *tasks, *scores]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    table = [
        title.ljust(widths[0]) + "".join(map(str.rjust, cells, widths[1:]))
        for title, *cells in rows
    ]
    return "".join(f"  {line}\n" for line in [*table, *remarks])


def _about_chance(card: "Card") -> str:
    count = len(card.group_names)
    share = "half" if count == 2 else f"one in {count}"
    return (
        "One photo cannot show whether a patch works: the aim is that guesses about many photos "
        f"are no better than chance, and by chance {share} of all guesses stay right."
    )
