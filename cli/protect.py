"""`briarpatch protect`: paint a disc on each photo."""

import argparse
import math
import sys
import warnings

from briarpatch.cli.batch_options import add_listing, add_workers
from briarpatch.cli.options import Commands, add_patch, seed
from briarpatch.disc.geometry import Box
from briarpatch.errors import BriarPatchError

# Spelt out, so that --help loads neither Pillow nor NumPy.
FORMATS = ("jpeg", "png", "webp", "avif", "tiff", "bmp")
BACKENDS = ("onnxruntime", "tensorrt")
SOME_FAILED = 1


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "protect",
        help="paint a disc on photos",
        description="Write a copy of each photo, clip or shard with a disc on it, in its own "
        "format and under its own name. If a run stops, the same command continues it.",
    )
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="*",
        help="a photo, a video, a .tar or .parquet shard, a labels file, a folder, or a URL",
    )
    parser.add_argument("-o", "--out", required=True, help="the folder or URL to write to")
    parser.add_argument("--example", action="store_true", help="use a public-domain portrait")
    add_patch(parser)

    inputs = parser.add_argument_group("the inputs")
    inputs.add_argument("--videos", action="store_true", help="protect the videos in folders too")
    inputs.add_argument(
        "--copy-others", action="store_true", help="copy captions and other sidecars unchanged"
    )
    add_listing(inputs)

    disc = parser.add_argument_group("the disc")
    disc.add_argument("--seed", metavar="N", type=seed, help="give the same bytes on every run")
    disc.add_argument(
        "--keep-clear",
        metavar="X,Y,W,H",
        type=_box,
        action="append",
        default=[],
        help="never paint on this box, in pixels of the upright photo; may repeat",
    )
    disc.add_argument(
        "--avoid-faces", action="store_true", help="keep the disc off faces, as far as it can be"
    )
    disc.add_argument(
        "--boxes", metavar="FILE", help="boxes to avoid in each photo, from a CSV or COCO JSON"
    )
    disc.add_argument(
        "--second-disc", action="store_true", help="paint even on a photo that has a disc"
    )

    output = parser.add_argument_group("the output")
    output.add_argument("--format", type=_format, choices=FORMATS, help="convert every photo")
    output.add_argument(
        "--keep-metadata",
        action="store_true",
        help="keep text such as dates, captions and the GPS position, but no embedded picture",
    )
    output.add_argument(
        "--overwrite",
        action="store_true",
        help="redo finished photos, and replace files in OUT that came from elsewhere",
    )
    output.add_argument(
        "--keep-both",
        action="store_true",
        help="where OUT has another file of the same name, keep it and rename the new one",
    )
    output.add_argument("--json", action="store_true", help="print a line of JSON for each photo")

    pool = parser.add_argument_group("the workers")
    add_workers(pool)
    pool.add_argument(
        "--backend",
        choices=BACKENDS,
        default="onnxruntime",
        help="what runs the encoder (default: %(default)s); tensorrt needs an NVIDIA GPU",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if not args.inputs and not args.example:
        raise BriarPatchError("protect needs a photo or a folder, or --example")

    from briarpatch.cli.bars import warn
    from briarpatch.cli.tally import BatchTally
    from briarpatch.collections.folders import BatchStoppedError
    from briarpatch.collections.protect.api import protect_files
    from briarpatch.collections.results import Status
    from briarpatch.patch import Patch
    from briarpatch.photos import example_path
    from briarpatch.protecting.evidence import what_was_measured

    warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata, and they name no file
    patch = Patch.load(args.patch)
    print(patch.notice, file=sys.stderr)
    with BatchTally(args.out, as_json=args.json) as tally:
        try:
            report = protect_files(
                [*args.inputs, *([example_path()] if args.example else [])],
                args.out,
                patch=patch,
                seed=args.seed,
                keep_clear=args.keep_clear,
                avoid_faces=args.avoid_faces,
                boxes=args.boxes,
                second_disc=args.second_disc,
                videos=args.videos,
                copy_others=args.copy_others,
                include_hidden=args.include_hidden,
                images=args.images,
                leave_fields=args.leave_field,
                format=args.format,
                keep_metadata=args.keep_metadata,
                overwrite=args.overwrite,
                keep_both=args.keep_both,
                workers=args.workers,
                cluster=args.cluster,
                backend=args.backend,
                progress=tally.show,
                on_result=tally.add,
            )
        except BatchStoppedError as error:
            warn(f"Stopped: {error}")
            return SOME_FAILED
    if report.counts[Status.WRITTEN] or report.counts[Status.ALREADY_DONE]:
        print(what_was_measured(patch.card), file=sys.stderr)
    return SOME_FAILED if report.failed else 0


def _box(text: str) -> Box:
    try:
        box = Box(*map(float, text.split(",")))
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"needs four numbers, X,Y,W,H, not {text!r}") from None
    if not all(map(math.isfinite, box)) or min(box.width, box.height) <= 0:
        raise argparse.ArgumentTypeError(f"needs a finite box with W and H above 0, not {text!r}")
    return box


def _format(text: str) -> str:
    return {"jpg": "jpeg", "tif": "tiff"}.get(text.lower(), text.lower())
