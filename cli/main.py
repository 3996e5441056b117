"""Parse the command line, run a subcommand, and turn failures into sentences."""

import argparse
import os
import sys
from collections.abc import Sequence

from briarpatch.cli import audit, canary, check, demo, export, patches, protect, sweep, train
from briarpatch.cli.bars import Bars
from briarpatch.cli.outcome import ANSWER_IS_NO, BROKEN_PIPE, INTERRUPTED, WRONG_USAGE
from briarpatch.cli.terminal import plain_output
from briarpatch.cli.wording import with_flags
from briarpatch.errors import BriarPatchError, missing_extra
from briarpatch.progress import reporting
from briarpatch.training.forecast import NoGripError

SUBCOMMANDS = (protect, check, patches, train, audit, sweep, export, demo, canary)

_TRAINING = (
    "fairlearn onnx onnxscript open_clip scipy sklearn threadpoolctl timm torch transformers"
)
EXTRAS = {
    "train": _TRAINING,
    "canary": f"{_TRAINING} opacus",
    "cluster": "dask distributed fsspec s3fs",
    "demo": "fastapi gradio gradio_client",
    "export": "onnx onnxscript",
    "video": "av",
    "shards": "pyarrow",
    "tensorrt": "cuda",
}


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"briarpatch {version('briarpatch')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    with plain_output():
        return _run(_parser().parse_args(argv))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="briarpatch",
        description="Paint a small disc on photos so that an image model's output stops revealing "
        "a sensitive attribute while staying useful for its task.",
        epilog="Exit status: 0 done, 1 some inputs failed, 2 wrong usage, 3 the answer is no: "
        "a disc does not hold, a patch failed or a leak was found.",
    )
    if sys.version_info >= (3, 14):
        parser.color = False  # `plain_output` would show the colour codes
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", dest="command", required=True
    )
    for subcommand in SUBCOMMANDS:
        subcommand.register(commands)
    return parser


def _run(args: argparse.Namespace) -> int:
    try:
        with Bars() as bars, reporting(bars):
            return int(args.run(args))
    except NoGripError as error:
        return _fail(str(error), ANSWER_IS_NO)
    except BriarPatchError as error:
        return _fail(with_flags(str(error)), WRONG_USAGE)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit
        return BROKEN_PIPE
    except OSError as error:
        if error.strerror is None:  # not the system's own refusal, so a fault of ours
            raise
        place = "" if error.filename is None else f"{error.filename}: "
        return _fail(f"{place}{error.strerror}", WRONG_USAGE)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        for extra in args.command, *EXTRAS:
            if package in EXTRAS.get(extra, "").split():
                return _fail(missing_extra("This", package, extra), WRONG_USAGE)
        raise


def _fail(message: str, status: int) -> int:
    print(f"briarpatch: {message}", file=sys.stderr)
    return status
