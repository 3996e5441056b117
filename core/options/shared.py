"""Options that several functions have. Inherit them, and declare again any that differs."""

from pathlib import Path
from typing import Any

from briarpatch.options.declaring import REQUIRED, Options, option

_PATCH = "a patch file, hf:ORG/NAME, or a name from `briarpatch patches` (default: carrier)"


class ViewOptions(Options):
    view: str | None = option(
        None,
        "how the data owner prepares a photo: scales its short side to N and crops the middle, "
        "or squashes it (default: as the patch's encoder does)",
        metavar="crop:N|squash",
    )


class PatchOptions(ViewOptions):
    patch: Any = option(None, _PATCH, metavar="NAME")


class SeveralPatchesOptions(ViewOptions):
    patch: tuple[Any, ...] | None = option(None, f"{_PATCH}; may repeat", metavar="NAME")


class LabelOptions(Options):
    """What to read from a labels file."""

    sensitive: tuple[str, ...] = option(
        REQUIRED, "the attribute to hide; for a carrier it may repeat", metavar="COLUMN"
    )
    tasks: tuple[str, ...] = option(
        REQUIRED,
        "a yes/no column for the scores to predict, or COLUMN=VALUE,VALUE; may repeat",
        flag="--task",
        metavar="COLUMN",
    )
    images: Path | None = option(
        None,
        "the folder that the file names start from (default: that of the labels file)",
        metavar="DIR",
    )
