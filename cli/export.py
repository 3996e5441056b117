"""`briarpatch export`: convert a patch for another runtime."""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from briarpatch.cli.options import Commands, add_patch, between
from briarpatch.errors import BriarPatchError

if TYPE_CHECKING:
    from briarpatch.patch import Patch

MIN_SIDE, MAX_SIDE, MAX_BATCH = 16, 8192, 256
MODELS = ("onnx", "tensorrt")
FORMATS_OF_OPTION = {
    "encoder_only": MODELS,
    "erase": MODELS,
    "precision": MODELS,
    "calibration": MODELS,
    "size": MODELS,
    "for_tensorrt": ("onnx",),
    "max_batch": ("tensorrt",),
    "max_side": ("tensorrt",),
    "runtime": ("web",),
}


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "export",
        help="convert a patch to ONNX, a TensorRT engine or a web page",
        description="Write a patch as one model that takes a photo and returns it with its disc. "
        "The model is checked against the Python path before it is written.",
    )
    parser.add_argument("--format", choices=(*MODELS, "web"), required=True)
    parser.add_argument(
        "-o", "--out", type=Path, required=True, help="the file to write; for web, a folder"
    )
    add_patch(parser)

    model = parser.add_argument_group("onnx and tensorrt")
    model.add_argument(
        "--encoder-only", action="store_true", help="the data owner's model: photo to scores"
    )
    model.add_argument(
        "--erase",
        action="store_true",
        help="with --encoder-only: erase the sensitive attribute from the scores, with no disc",
    )
    model.add_argument(
        "--precision", choices=("fp32", "fp16", "int8"), help="of the encoder (default: fp32)"
    )
    model.add_argument(
        "--calibration",
        metavar="DIR",
        type=Path,
        help="typical photos for int8 (default: the calibration from the patch's training)",
    )
    model.add_argument(
        "--size", metavar="WxH", type=_size, help="fix every shape, at one photo of this size"
    )

    other = parser.add_argument_group("one format only")
    other.add_argument(
        "--for-tensorrt",
        action="store_true",
        help="onnx: write int8 as TensorRT takes it, to build an engine with trtexec",
    )
    other.add_argument(
        "--max-batch",
        metavar="N",
        type=between(int, 1, MAX_BATCH),
        help="tensorrt: the most photos in one call (default: 4)",
    )
    other.add_argument(
        "--max-side",
        metavar="N",
        type=between(int, MIN_SIDE, MAX_SIDE),
        help="tensorrt: the greatest width and height (default: 2048)",
    )
    other.add_argument(
        "--runtime",
        metavar="DIR",
        type=Path,
        help="web: a local copy of the onnxruntime-web package",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    _check_options(args)

    from briarpatch.patch import Patch, find_patch

    patch = Patch.load(args.patch)
    if args.out.exists() and args.out.samefile(find_patch(args.patch)):
        raise BriarPatchError(f"{args.out}: is the patch file, which is never overwritten")
    if args.format == "web":
        from briarpatch.export.web import export_web

        lines = export_web(patch, args.out, runtime=args.runtime)
    else:
        lines = _export_model(patch, args)
    print(*lines, sep="\n")
    if args.erase:
        print(
            f"Erasure removes the linear trace of {patch.card.sensitive} from the scores of photos "
            "like those that the patch was trained on. A non-linear attacker may still find it.",
            file=sys.stderr,
        )
    elif not args.encoder_only:
        print(patch.notice, file=sys.stderr)
    return 0


def _export_model(patch: "Patch", args: argparse.Namespace) -> list[str]:
    from briarpatch.export.writing import Profile, Recipe, export_engine, export_onnx

    recipe = Recipe(
        kind="erased encoder" if args.erase else "encoder" if args.encoder_only else "protector",
        precision=args.precision or Recipe.precision,
        calibration=args.calibration,
        size=args.size,
        for_tensorrt=args.for_tensorrt or args.format == "tensorrt",
    )
    if args.format == "onnx":
        return export_onnx(patch, args.out, recipe)
    profile = Profile(args.max_batch or Profile.max_batch, args.max_side or Profile.max_side)
    return export_engine(patch, args.out, recipe, profile)


def _check_options(args: argparse.Namespace) -> None:
    for option, formats in FORMATS_OF_OPTION.items():
        if getattr(args, option) and args.format not in formats:
            flag = option.replace("_", "-")
            raise BriarPatchError(f"--{flag} is for --format {' or '.join(formats)}")
    if args.erase and not args.encoder_only:
        raise BriarPatchError("--erase takes the place of the disc, so it needs --encoder-only")
    if args.calibration and args.precision != "int8":
        raise BriarPatchError("--calibration is for --precision int8")
    if args.size and (args.max_batch or args.max_side):
        raise BriarPatchError("--size fixes the shape, so --max-batch and --max-side do not apply")
    if args.format in MODELS and args.out.is_dir():
        raise BriarPatchError(f"{args.out}: is a folder, and --format {args.format} writes a file")


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", text.lower())
    if not match or not all(MIN_SIDE <= int(side) <= MAX_SIDE for side in match.groups()):
        raise argparse.ArgumentTypeError(
            f"needs a width and a height from {MIN_SIDE} to {MAX_SIDE}, as in 640x480, not {text!r}"
        )
    return int(match[1]), int(match[2])
