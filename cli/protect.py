"""`briarpatch protect`: paint a disc on each photo."""

import argparse

from briarpatch.cli.bars import print_error
from briarpatch.cli.batch_inputs import add_inputs, inputs_from
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import DONE, UNFINISHED, print_warnings
from briarpatch.collections.options import ProtectOptions


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "protect",
        help="paint a disc on photos",
        description="Write a copy of each photo, clip or shard with a disc on it, in its own "
        "format and under its own name. If a run stops, the same command continues it.",
    )
    parser.add_argument("-o", "--out", required=True, help="the folder or URL to write to")
    add_inputs(parser, "INPUT")
    add_flags(parser, ProtectOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.cli.tally import BatchTally
    from briarpatch.collections.folders import BatchStoppedError
    from briarpatch.collections.protect.api import protect_files
    from briarpatch.collections.results import Status
    from briarpatch.patch import load_patches
    from briarpatch.protecting.evidence import plain_words

    inputs, options = inputs_from(args), options_from(args, ProtectOptions)
    patches = load_patches(options.patch, options.view, weak_patch=options.weak_patch)
    with BatchTally(args.out, as_json=args.json) as tally:
        try:
            keywords = vars(options) | {"patch": patches}
            report = protect_files(
                inputs, args.out, progress=tally.show, on_result=tally.add, **keywords
            )
        except BatchStoppedError as error:
            print_error(f"Stopped: {error}")
            return UNFINISHED
    print_warnings(report.warnings)
    if report.counts[Status.WRITTEN] or report.counts[Status.ALREADY_DONE]:
        print_error("\n".join(["", *plain_words(patches, kept_metadata=options.keep_metadata)]))
    return UNFINISHED if report.failed else DONE
