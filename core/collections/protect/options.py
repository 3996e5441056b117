"""How the files of a batch are protected."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import get_args

from briarpatch.disc.geometry import Box
from briarpatch.errors import BriarPatchError
from briarpatch.patch.backends import Backend
from briarpatch.photos import formats
from briarpatch.protecting.boxes import BoxFile


@dataclass(frozen=True)
class ProtectOptions:
    """`protect_files` describes each."""

    seed: int | None = None
    keep_clear: tuple[Box, ...] = ()
    avoid_faces: bool = False
    second_disc: bool = False
    format: str | None = None
    keep_metadata: bool = False
    videos: bool = False
    copy_others: bool = False
    leave_fields: tuple[str, ...] = ()
    backend: Backend = "onnxruntime"

    def __post_init__(self) -> None:
        if self.backend not in get_args(Backend):
            choices = " or ".join(get_args(Backend))
            raise BriarPatchError(f"`backend=...` must be {choices}, not {self.backend!r}")

    def describe(self, patch_digest: str, boxes: BoxFile | None = None) -> str:
        """All that decides an output's bytes, besides the input.

        Resume records hold the hash of this text, so its wording is part of their format. A new
        option may only add to it, and only when it is used.
        """
        return (
            f"{patch_digest} Settings(seed={self.seed}, keep_clear={self.keep_clear}, "
            f"format={self.format!r}, keep_metadata={self.keep_metadata}, "
            f"second_disc={self.second_disc}, overwrite=False, backend={self.backend!r})"
            + (" avoid_faces" if self.avoid_faces else "")
            + (f" leave_fields={self.leave_fields}" if self.leave_fields else "")
            + (f" boxes={boxes.boxes}" if boxes else "")
        )


def checked_whole_number(option: str, number: int | None, least: int) -> int | None:
    if number is None:
        return None
    if not isinstance(number, Integral) or int(number) < least:
        raise BriarPatchError(
            f"`{option}=...` must be a whole number of at least {least}, not {number!r}"
        )
    return int(number)


def checked_boxes(boxes: Iterable[Sequence[float]]) -> tuple[Box, ...]:
    try:
        checked = tuple(Box(*map(float, box)) for box in boxes)
    except (TypeError, ValueError):
        raise BriarPatchError(
            f"`keep_clear=...` needs boxes of four numbers, (x, y, width, height), not {boxes!r}"
        ) from None
    for box in checked:
        if not all(map(math.isfinite, box)) or min(box.width, box.height) <= 0:
            raise BriarPatchError(
                f"`keep_clear=...` needs finite boxes with a width and height above 0, not {box}"
            )
    return checked


def checked_fields(fields: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({fields} if isinstance(fields, str) else set(fields)))


def checked_format(format: str | None) -> str | None:
    """Takes a format's name or its suffix, in either case."""
    if format is None:
        return None
    for name in formats.WRITABLE:
        if f".{format}".lower() in formats.SUFFIXES[name]:
            return name.lower()
    choices = ", ".join(formats.WRITABLE).lower()
    raise BriarPatchError(f"`format=...` must be one of {choices}, not {format!r}")
