"""The arguments that `protect` and `check` share, and that are no keywords of their functions."""

import argparse
import warnings

from briarpatch.errors import BriarPatchError


def add_inputs(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument(
        "inputs",
        metavar=metavar,
        nargs="*",
        help="a photo, a video, a .tar or .parquet shard, a labels file, a folder, or a URL",
    )
    parser.add_argument("--example", action="store_true", help="use a public-domain portrait")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each file")


def inputs_from(args: argparse.Namespace) -> list[str]:
    from briarpatch.photos import example_path

    if not args.inputs and not args.example:
        raise BriarPatchError(f"{args.command} needs a photo or a folder, or --example")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata, and they name no file
    return [*args.inputs, *[str(example_path())] * args.example]
