"""Decode a PNG whose metadata is longer than Pillow allows.

Pillow refuses a whole file when one chunk inflates past a megabyte, as Photoshop's history does.
That limit is process-wide, so such chunks are inflated here, under a limit of our own.
"""

import struct
import zlib
from collections.abc import Callable, Iterator

from PIL import Image

MOST_METADATA = 16 * 2**20
"""Bytes of text and profile in one file, inflated. Text beyond that is left behind."""

_SIGNATURE_LENGTH = 8
_FRAME_LENGTH = 12  # a chunk's length, kind and checksum
_BEST_RATIO = 1032  # of Deflate
_HEADER = struct.Struct(">IIBB")
_CHANNELS = {2: 3, 4: 2, 6: 4}  # by colour type
_PIECE = 2**15
_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"iCCP")


def chunks(content: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each whole chunk's kind, and where its body starts and ends."""
    start, kind = _SIGNATURE_LENGTH, b""
    while kind != b"IEND" and start + _FRAME_LENGTH <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        if start + _FRAME_LENGTH + length <= len(content):
            yield kind, start + 8, start + 8 + length
        start += _FRAME_LENGTH + length


def decode(content: bytes, load: Callable[[bytes], Image.Image]) -> Image.Image:
    pieces, copied, profile = [], 0, b""
    for_text, for_profile = _Allowance(), _Allowance()
    for kind, start, end in chunks(content):
        if kind in _METADATA:
            pieces.append(content[copied : start - 8])
            copied = end + 4
            if kind == b"iCCP":  # text before it must not cost the photo its colours
                profile = profile or for_profile.inflate(_after_name(content[start:end])[1:])
            else:
                pieces.append(_plain_text(kind, content[start:end], for_text))
    image = load(b"".join([*pieces, content[copied:]]))
    if _lacks_rows(content):
        raise EOFError("part of the picture is missing")
    if profile:
        image.info["icc_profile"] = profile
    return image


def _lacks_rows(content: bytes) -> bool:
    """Pillow paints the rest black if the compressed data ends in good order, but too soon."""
    owed, stream = 0, zlib.decompressobj()
    for kind, start, end in chunks(content):
        if kind == b"IHDR" and end - start >= _HEADER.size:
            width, height, depth, colours = _HEADER.unpack_from(content, start)
            owed = height * (1 + (width * depth * _CHANNELS.get(colours, 1) + 7) // 8)
        elif kind == b"IDAT":
            for at in range(start, end, _PIECE):
                if owed <= 0:
                    return False
                try:
                    owed -= len(stream.decompress(content[at : min(at + _PIECE, end)], owed))
                except zlib.error:  # in the checksum, since Pillow has read all that precedes it
                    return False
    return stream.eof and owed > 0


class _Allowance:
    """Hands back nothing for data that is damaged, or longer than what is left."""

    def __init__(self) -> None:
        self._left = MOST_METADATA

    def take(self, data: bytes) -> bytes:
        self._left -= len(data)
        return data if self._left >= 0 else b""

    def inflate(self, data: bytes) -> bytes:
        try:
            return self.take(zlib.decompressobj().decompress(data, max(self._left, 0) + 1))
        except zlib.error:
            self._left -= _BEST_RATIO * len(data)  # or damaged chunks could inflate without end
            return b""


def _after_name(body: bytes) -> bytes:
    return body.partition(b"\0")[2]


def _plain_text(kind: bytes, body: bytes, allowance: _Allowance) -> bytes:
    """The same text as a chunk without compression, or no chunk."""
    key, _, rest = body.partition(b"\0")
    if kind == b"iTXt":
        compressed, stored = rest[:1] != b"\0", _after_name(_after_name(rest[2:]))
        preamble = b"\0\0" + rest[2 : len(rest) - len(stored)]  # the language and translated key
    else:
        compressed = kind == b"zTXt"
        kind, preamble, stored = b"tEXt", b"", rest[compressed:]
    text = allowance.inflate(stored) if compressed else allowance.take(stored)
    if stored and not text:
        return b""
    plain = kind + key + b"\0" + preamble + text
    return (len(plain) - 4).to_bytes(4) + plain + zlib.crc32(plain).to_bytes(4)
