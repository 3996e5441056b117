"""The options of `protect_files` and `check_files`, and so of their commands."""

from pathlib import Path
from typing import Any, Literal

from briarpatch.arguments import MOST_SEED, refusal
from briarpatch.options import option
from briarpatch.options.shared import SeveralPatchesOptions
from briarpatch.protecting.options import DiscOptions

_INPUTS, _DISC, _OUTPUT, _WORKERS = "the inputs", "the disc", "the output", "the workers"


def _checked_format(name: str, given: object) -> str:
    """Takes a format's name or its suffix, in either case."""
    from briarpatch.photos import formats

    for format in formats.WRITABLE:
        if f".{given}".lower() in formats.SUFFIXES[format]:
            return format.lower()
    raise refusal(name, f"one of {', '.join(formats.WRITABLE).lower()}", given)


class BatchOptions(SeveralPatchesOptions):
    include_hidden: bool = option(
        False,
        "take hidden and system files and folders too, such as .thumbnails and @eaDir",
        group=_INPUTS,
    )
    images: str | None = option(
        None,
        "the folder that a labels file's names start from (default: that of the file)",
        metavar="DIR",
        group=_INPUTS,
    )
    leave_fields: tuple[str, ...] = option(
        (),
        "a column, member suffix or key to leave as it is, such as mask; may repeat",
        flag="--leave-field",
        group=_INPUTS,
    )
    workers: int | None = option(
        None, "how many (default: one for each core)", low=1, group=_WORKERS
    )
    cluster: str | None = option(
        None, "start a Dask cluster here, or join one", metavar="local|ADDRESS", group=_WORKERS
    )


class ProtectOptions(DiscOptions, BatchOptions):
    drop_fields: tuple[str, ...] = option(
        (),
        "a column, member suffix or key to remove, such as npy; may repeat",
        flag="--drop-field",
        group=_INPUTS,
    )
    videos: bool = option(False, "protect the videos in folders too", group=_INPUTS)
    copy_others: bool = option(False, "copy captions and other text or sound", group=_INPUTS)
    boxes: Path | None = option(
        None, "boxes to avoid in each photo, from a CSV or COCO JSON", group=_DISC
    )
    format: str | None = option(
        None,
        "convert every photo to jpeg, png, webp, avif, tiff or bmp",
        check=_checked_format,
        group=_OUTPUT,
    )
    keep_metadata: bool = option(
        False,
        "keep text such as dates, captions and the GPS position, but no embedded picture",
        group=_OUTPUT,
    )
    overwrite: bool = option(
        False,
        "redo finished photos, and replace files in OUT that came from elsewhere",
        group=_OUTPUT,
    )
    keep_both: bool = option(
        False,
        "where OUT has another file of the same name, keep it and rename the new one",
        group=_OUTPUT,
    )
    backend: Literal["onnxruntime", "tensorrt"] = option(
        "onnxruntime", "what runs the networks; tensorrt needs an NVIDIA GPU", group=_WORKERS
    )


class CheckOptions(BatchOptions):
    patch: tuple[Any, ...] | None = option(
        None,
        "a patch whose disc must be there; may repeat (default: any shipped patch will do)",
        metavar="NAME",
    )
    require_disc: bool = option(
        False,
        "exit with 3 unless the disc holds on every photo and frame, hidden ones too, "
        "and with 1 if any file could hide a picture",
    )
    readings: bool = option(True)
    seed: int | None = option(None, "place the disc as protect does with this seed", high=MOST_SEED)
    picture: Path | None = option(
        None, "also draw one photo's result, side by side", metavar="FILE.png"
    )
    overwrite: bool = option(False, "replace an existing picture")
