"""Decode a JPEG if, and only if, all of its picture is there.

The end marker does not tell. Some phones leave it out and append a clip. Recovery tools add one to
half a file, and libjpeg then paints the rest grey, with a warning that Pillow does not pass on.
"""

import re
from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

from PIL import Image, ImageChops

MOST_SCANS = 500
"""Each is a pass over the whole picture, however short it is. Encoders write about ten."""

_SCAN, _END, _PROGRESSIVE = 0xDA, 0xD9, 0xC2
_HUFFMAN_FRAMES = (0xC0, 0xC1, _PROGRESSIVE, 0xC3)
_COEFFICIENTS = range(64)
_MOST_COMPONENTS = 4
# Not a stuffed zero, a fill byte, or a marker without a length, such as a restart within a scan.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")

_END_MARKER = b"\xff\xd9"
_READ_AHEAD = bytes(8)  # libjpeg wants this much past the last bit that it uses
_FILLER = bytes(range(0, 255, 3))  # from zero, which makes data of a 0xFF before it


class _Scans(NamedTuple):
    ends: list[int]
    """Where the coded data of each scan stops."""
    finished: bool
    """Whether every coefficient has a last scan, or the file says that no more will come."""
    single: bool
    """Whether one sequential scan holds the picture, as in a camera's files."""


def decode(content: bytes, load: Callable[[bytes], Image.Image]) -> Image.Image:
    scans = _find_scans(content)
    if not scans.ends:
        return load(content)
    coded = memoryview(content)[: scans.ends[-1]]
    if scans.single:
        # With no marker in sight, libjpeg asks for the missing data instead of making it up.
        return load(b"".join([coded, _READ_AHEAD]))

    # Several scans need the marker. What follows a whole scan is skipped, so filler changes the
    # picture only if a scan was short.
    image = load(b"".join([coded, _READ_AHEAD, _END_MARKER]))
    pieces = [coded[start:end] for start, end in pairwise([0, *scans.ends])]
    filled = _FILLER.join([*pieces, _END_MARKER])
    if not scans.finished or ImageChops.difference(image, load(filled)).getbbox():
        raise EOFError("part of the picture is missing")
    return image


def _find_scans(content: bytes) -> _Scans:
    """None are found in a file with arithmetic coding, whose scans may rightly stop short."""
    ends: list[int] = []
    owed: set[tuple[int, int]] = set()  # component and coefficient
    progressive = False
    found = _MARKER.search(content)
    while found and (marker := found[0][1]) != _END:
        end = found.end() + int.from_bytes(content[found.end() : found.end() + 2])
        header = content[found.end() + 2 : end]
        found = _MARKER.search(content, end)
        if marker in _HUFFMAN_FRAMES:
            owed = set(product(header[6::3][:_MOST_COMPONENTS], _COEFFICIENTS))
            progressive = marker == _PROGRESSIVE
        elif marker == _SCAN and owed:
            # A download that broke off may be followed by the zeros that were reserved for it.
            ends.append(found.start() if found else len(content.rstrip(b"\0")))
            if len(ends) > MOST_SCANS:
                raise ValueError(f"it has more than {MOST_SCANS} scans")
            owed -= _settled_by(header, progressive)
            if not owed:
                return _Scans(ends, finished=True, single=len(ends) == 1 and not progressive)
    return _Scans(ends, finished=found is not None, single=False)


def _settled_by(scan: bytes, progressive: bool) -> set[tuple[int, int]]:
    components, coefficients = scan[1:-3:2][:_MOST_COMPONENTS], _COEFFICIENTS
    if progressive:
        first, last, bits = scan[-3:].rjust(3, b"\xff")
        coefficients = range(0) if bits & 0x0F else range(first, last + 1)  # low bits come later
    return set(product(components, coefficients))
