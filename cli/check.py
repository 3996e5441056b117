"""`briarpatch check`: tell which photos have the disc, and what the encoder guesses about one."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from briarpatch.cli.bars import print_error, print_line
from briarpatch.cli.batch_inputs import add_inputs, inputs_from
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import ANSWER_IS_NO, DONE, UNFINISHED
from briarpatch.cli.wording import with_flags
from briarpatch.collections.options import CheckOptions

if TYPE_CHECKING:
    from briarpatch.collections.check.api import CheckedFile
    from briarpatch.patch import Card
    from briarpatch.protecting.inspection import Finding

MOST_SCORES, MOST_LACKING = 12, 3
"""How many are shown as text. JSON has more."""


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="tell on which photos the disc holds, and what the encoder guesses",
        description="Tell for photos, videos and shards whether the disc holds, is there and does "
        "nothing, or is missing. For a photo that you name, also show what the encoder guesses.",
    )
    add_inputs(parser, "PATH")
    add_flags(parser, CheckOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.collections.check.api import check_files
    from briarpatch.collections.results import FileKind, one_line
    from briarpatch.patch import Patch

    inputs, options = inputs_from(args), options_from(args, CheckOptions)
    cards: dict[str, Card] = {}

    def show(checked: "CheckedFile") -> None:
        for error in checked.errors:
            print_error(one_line(with_flags(error)))
        if args.json and (checked.kind is not FileKind.OTHER or checked.errors):
            print_line(json.dumps(checked.to_dict()))
        elif checked.kind is not FileKind.OTHER:
            print_line(one_line(f"{checked.input}: {_verdict(checked, bool(options.patch))}"))
            if checked.finding and (name := checked.finding.read_by):
                cards[name] = cards.get(name) or Patch.load(name).card
                print_line(_guesses(checked.input, checked.finding, cards[name]))

    report = check_files(inputs, on_result=show, **vars(options))
    for sentence in dict.fromkeys(map(_about_chance, cards.values())):
        print_error(sentence)
    print(with_flags(repr(report)), file=sys.stderr if args.json else sys.stdout)
    if options.require_disc and report.without_disc:
        return ANSWER_IS_NO
    return UNFINISHED if report.failed else DONE


def _verdict(checked: "CheckedFile", is_named: bool) -> str:
    from briarpatch.collections.results import FileKind, counted

    seen = [each for each in checked.sightings if each.placement or is_named]
    if checked.kind is FileKind.PHOTO:
        return "; ".join(map(str, seen)) or "no disc of any shipped patch"
    unit = "frame" if checked.kind is FileKind.CLIP else "photo"
    total = counted(checked.with_disc + checked.without_disc, unit)
    names = f" ({', '.join(each.patch for each in seen)})" if seen else ""
    words = f"the disc{names} holds on {checked.with_disc:,} of {total}"
    if checked.lacking:
        more = " and others" if checked.without_disc > MOST_LACKING else ""
        words += f", but not on {', '.join(checked.lacking[:MOST_LACKING])}{more}"
    return words + "".join(f"; on {checked.lost:,}, {each}" for each in seen if each.cause)


def _guesses(name: str, finding: "Finding", card: "Card") -> str:
    from briarpatch.protecting.inspection import MEANS_LITTLE, REAL_PERSON, is_example

    assert finding.now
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
    elif len(scores) > MOST_SCORES:
        scores = []
        remarks.append(f"The guesses come from its {card.exposure}, which --json prints.")
    rows = [[f"What {card.model_name} guesses", *columns], *groups, *tasks, *scores]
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
