"""The crop that a container asks players for. FFmpeg reads it, but PyAV does not pass it on."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import BinaryIO

from briarpatch.photos.heif import clean_aperture

Edges = tuple[int, int, int, int]
Part = tuple[bytes, int, int]
"""A box or an element: its kind, and where its body starts and ends."""
Header = Callable[[BinaryIO], tuple[bytes, int | None]]
"""Reads a part's kind, and its body's length unless it runs to the end."""

_SEGMENT, _TRACKS, _TRACK, _VIDEO = map(bytes.fromhex, ("18538067", "1654ae6b", "ae", "e0"))
_MARGINS = b"\x54\xcc", b"\x54\xbb", b"\x54\xdd", b"\x54\xaa"  # left, top, right and bottom
_BEFORE_ENTRIES, _BEFORE_EXTENSIONS = 8, 78


def shown_part(source: BinaryIO, format: str, track: int, size: tuple[int, int]) -> Edges:
    """Of the frames of a video track, counted from 0. Raises ValueError if it makes no sense."""
    whole = b"", 0, source.seek(0, os.SEEK_END)
    read = _in_quicktime if format in ("mp4", "mov") else _in_matroska
    left, top, right, bottom = read(source, whole, track, size) or (0, 0, *size)
    if not (0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]):
        raise ValueError("its crop lies outside the picture")
    return left, top, right, bottom


def _in_quicktime(source: BinaryIO, whole: Part, track: int, size: tuple[int, int]) -> Edges | None:
    videos = (
        media
        for media in _below(source, whole, _box, b"moov", b"trak", b"mdia", b"minf")
        if any(_below(source, media, _box, b"vmhd"))
    )
    for media in islice(videos, track, track + 1):
        for kind, start, end in _below(source, media, _box, b"stbl", b"stsd"):
            for entry, begin, stop in _parts(source, (kind, start + _BEFORE_ENTRIES, end), _box):
                for _ in _below(source, (entry, begin + _BEFORE_EXTENSIONS, stop), _box, b"clap"):
                    return clean_aperture(source.read(32), size)
    return None


def _in_matroska(source: BinaryIO, whole: Part, track: int, size: tuple[int, int]) -> Edges | None:
    videos = _below(source, whole, _element, _SEGMENT, _TRACKS, _TRACK, _VIDEO)
    for video in islice(videos, track, track + 1):
        numbers = {
            kind: int.from_bytes(source.read(min(end - start, 8)))
            for kind, start, end in _parts(source, video, _element)
        }
        left, top, right, bottom = (numbers.get(margin, 0) for margin in _MARGINS)
        return left, top, size[0] - right, size[1] - bottom
    return None


def _below(source: BinaryIO, parent: Part, header: Header, *path: bytes) -> Iterator[Part]:
    for part in _parts(source, parent, header):
        if part[0] == path[0]:
            yield from _below(source, part, header, *path[1:]) if path[1:] else [part]


def _parts(source: BinaryIO, parent: Part, header: Header) -> Iterator[Part]:
    """As each is handed over, `source` stands at its body."""
    _, position, limit = parent
    while source.seek(position) < limit:
        kind, length = header(source)
        start = source.tell()
        position = limit if length is None else min(start + length, limit)
        yield kind, start, position


def _box(source: BinaryIO) -> tuple[bytes, int | None]:
    length, kind = int.from_bytes(source.read(4)), source.read(4)
    length = int.from_bytes(source.read(8)) - 16 if length == 1 else length - 8
    return kind, length if length >= 0 else None


def _element(source: BinaryIO) -> tuple[bytes, int | None]:
    kind, length = _varint(source), _varint(source)
    return kind, int.from_bytes(length) % 2 ** (7 * len(length)) if any(kind[:1]) else None


def _varint(source: BinaryIO) -> bytes:
    """Its leading zeros say how many more bytes it has."""
    first = source.read(1)
    return first + source.read(8 - int.from_bytes(first).bit_length())
