"""`briarpatch export`: convert a patch for another runtime."""

import argparse
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import briarpatch
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import DONE
from briarpatch.export.options import ExportOptions, Format

if TYPE_CHECKING:
    from briarpatch import Export


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "export",
        help="convert a patch for ONNX Runtime, TensorRT, phones or a web page",
        description="Write a patch as one model that takes a photo and returns it with its disc. "
        "The model is checked against the Python path before it is written.",
    )
    parser.add_argument("--format", choices=get_args(Format), required=True)
    parser.add_argument(
        "-o", "--out", type=Path, required=True, help="the file to write; for web, a folder"
    )
    add_flags(parser, ExportOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    options = options_from(args, ExportOptions)
    export = briarpatch.export_patch(args.format, args.out, **vars(options))
    print(*(_about_page if export.target == "web" else _about_model)(export), sep="\n")
    if export.notice:
        print(export.notice, file=sys.stderr)
    return DONE


def _about_page(export: "Export") -> Iterator[str]:
    download = _megabytes(export.size_bytes)
    if export.webgpu_bytes:
        download += f", or {_megabytes(export.webgpu_bytes)} with WebGPU"
    yield f"Wrote {export.path}: a visitor downloads {download}."
    yield f"Its {export.precision} model agrees with the Python path: {export.agreement}."
    yield "To try it, run this and open http://127.0.0.1:8000"
    yield f"  python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(export.path))}"


def _about_model(export: "Export") -> Iterator[str]:
    size, engine = _megabytes(export.size_bytes), export.engine
    yield f"Wrote {export.path}: the {export.kind} in {export.precision}, {size}."
    if engine:
        least, most = ("×".join(map(str, x)) for x in (engine.smallest_input, engine.largest_input))
        yield f"Built by {engine.library} for images from {least} to {most}."
    yield f"On ONNX Runtime it agrees with the Python path: {export.agreement}."
    if engine and engine.agreement:
        yield f"The engine agrees on this {engine.gpu}: {engine.agreement}."
    elif engine:
        yield f"The engine itself was not run: there is no NVIDIA GPU here ({engine.why_not_run})."


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
