"""Boxes that the disc should keep off, for each photo, from a CSV table or from COCO JSON."""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath

import msgspec
import numpy as np

from briarpatch.disc.boxes import box_from
from briarpatch.disc.geometry import Box
from briarpatch.errors import BriarPatchError
from briarpatch.json_text import parse_json
from briarpatch.tables.reading import read_table

COLUMNS = ("file", *Box._fields)
BANDS = 16
"""How many upright boxes stand for a rotated one."""
DEEPEST_ALIAS = 8

Parts = tuple[str, ...]

_checked = partial(box_from, may_be_empty=True)
_ELSEWHERE = re.compile(r"\.\.[/\\]|[/\\]|\w+:[/\\]")  # a step up, a root, a drive or a URL
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio gives one to each file


@dataclass(frozen=True)
class BoxFile:
    name: str
    boxes: dict[Parts, tuple[Box, ...]]

    def of(self, address: str) -> tuple[Box, ...] | None:
        """The boxes under the longest name that `address` ends with. None if it is not listed."""
        return next(iter(self.only(address).boxes.values()), None)

    def only(self, address: str) -> "BoxFile":
        """As much as one photo needs, to send to its worker."""
        listed = [ending for ending in _endings(_parts(address)) if ending in self.boxes]
        return replace(self, boxes={ending: self.boxes[ending] for ending in listed[:1]})

    def unmatched(self) -> BriarPatchError:
        """For a batch in which no photo is listed."""
        return BriarPatchError(
            f"{self.name}: lists none of these photos. A photo's path must end with one of its "
            f"names, such as {'/'.join(next(iter(self.boxes)))!r}"
        )


class _Image(msgspec.Struct):
    id: int | str
    file_name: str


class _Attributes(msgspec.Struct, frozen=True):
    rotation: float = 0
    """CVAT's, in degrees clockwise about the box's centre."""


class _Annotation(msgspec.Struct):
    image_id: int | str
    bbox: tuple[float, float, float, float]
    attributes: _Attributes | list[object] | None = None


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]


def read_boxes(path: Path) -> BoxFile:
    """A file whose name ends in .json is read as COCO, and any other as a table."""
    named: dict[str, list[Box]] = {}
    for name, boxes in (_from_coco if path.suffix.lower() == ".json" else _from_table)(path):
        named.setdefault(name, []).extend(boxes)
    if not named:
        raise BriarPatchError(f"{path}: lists no photos")
    if 0 < max((max(box) for boxes in named.values() for box in boxes), default=0) <= 1:
        raise BriarPatchError(f"{path}: its boxes are fractions of a photo. Give them in pixels")
    listed: dict[Parts, tuple[Box, ...]] = {}
    for name, boxes in named.items():
        listed[_parts(name)] = (*listed.get(_parts(name), ()), *boxes)
    aliases = {alias: listed[parts] for alias, parts in _aliases(named) if alias not in listed}
    return BoxFile(str(path), listed | aliases)


def _from_table(path: Path) -> Iterator[tuple[str, list[Box]]]:
    table = read_table(path)
    for row, name, *cells in zip(table.rows, *map(table.column, COLUMNS), strict=True):
        where = f"{path}, line {row.line}"
        if not name.strip():
            raise BriarPatchError(f"{where}: names no file")
        yield name.strip(), [_checked(where, cells)] if any(map(str.strip, cells)) else []


def _from_coco(path: Path) -> Iterator[tuple[str, list[Box]]]:
    try:
        coco = parse_json(path.read_bytes(), type=_Coco)
    except OSError as error:
        raise BriarPatchError(f"{path}: cannot be read: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise BriarPatchError(f"{path}: is not COCO JSON: {error}") from error
    names = {image.id: image.file_name for image in coco.images}
    if len(names) < len(coco.images):
        raise BriarPatchError(f"{path}: two of its images have the same id")
    yield from ((name, []) for name in names.values())
    for index, annotation in enumerate(coco.annotations):
        where = f"{path}, annotations[{index}]"
        if annotation.image_id not in names:
            raise BriarPatchError(f"{where}: there is no image with id {annotation.image_id!r}")
        box, attributes = _checked(where, annotation.bbox), annotation.attributes
        degrees = attributes.rotation if isinstance(attributes, _Attributes) else 0
        bands = _bands(box, math.radians(degrees)) if degrees % 180 else [box]
        yield names[annotation.image_id], [_checked(where, band) for band in bands]


@np.errstate(all="ignore")  # a box too large for floats is refused afterwards
def _bands(box: Box, angle: float) -> list[Box]:
    """Upright boxes that cover a rotated one. One box around it would take free corners too."""
    centre = complex(box.x + box.width / 2, box.y + box.height / 2)
    signs = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    offsets = signs.real * box.width + 1j * signs.imag * box.height
    corners = centre + offsets / 2 * np.exp(1j * angle)
    top, *between, bottom = corners[corners.imag.argsort()]
    levels = np.linspace(top.imag, bottom.imag, BANDS + 1)
    # The outline runs from the top corner to the bottom one twice, by way of each of the others.
    outlines = [np.array([top, corner, bottom]) for corner in between]
    bands = []
    for upper, lower in pairwise(levels):
        across = [np.interp([upper, lower], side.imag, side.real) for side in outlines]
        reach = np.hstack(
            [*across, corners.real[(upper <= corners.imag) & (corners.imag <= lower)]]
        )
        bands.append(Box(reach.min(), upper, np.ptp(reach), lower - upper))
    return bands


def _parts(name: str) -> Parts:
    """Without the steps up that a relative name may start with, however it is spelt.

    Windows has its own slash, and macOS stores an accent apart from its letter.
    """
    path = PurePosixPath(unicodedata.normalize("NFKC", name).replace("\\", "/"))
    return tuple(part for part in path.parts if part != "..")


def _endings(parts: Parts) -> Iterator[Parts]:
    """The longest first."""
    return (parts[start:] for start in range(len(parts)))


def _aliases(names: Iterable[str]) -> Iterator[tuple[Parts, Parts]]:
    """Shorter names for files that are listed where an annotation tool kept its own copies.

    Each is an ending that no other listed name has, so it cannot give a photo another's boxes.
    """
    listed = {_parts(name): name for name in names if _parts(name)}
    owners: Counter[Parts] = Counter()
    wanted: dict[Parts, Parts] = {}
    for parts, name in listed.items():
        endings, uploaded_as = (
            list(_endings(parts[-DEEPEST_ALIAS:])),
            _UPLOAD_PREFIX.sub("", parts[-1]),
        )
        owners.update({*endings, (uploaded_as,)})
        if _ELSEWHERE.match(name) and not os.path.lexists(name):
            wanted |= dict.fromkeys(endings, parts)
        if uploaded_as != parts[-1]:
            wanted[uploaded_as,] = parts
    return ((alias, parts) for alias, parts in wanted.items() if owners[alias] == 1)
