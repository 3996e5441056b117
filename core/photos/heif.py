"""What the container of an AVIF or HEIC file says about its main picture, and Pillow does not."""

import io
import struct
from collections.abc import Callable, Iterator

from PIL import Image

Property = tuple[bytes, bytes]
"""A box's kind and body."""

_VERSION_AND_FLAGS = 4


def decode_avif(content: bytes, load: Callable[[bytes], Image.Image]) -> Image.Image:
    """Viewers show only the clean aperture: the rest is what the owner cropped away."""
    image = load(content)
    aperture = dict(_properties(content)[0]).get(b"clap")
    return image if aperture is None else image.crop(clean_aperture(aperture, image.size))


def clean_aperture(body: bytes, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The edges that a `clap` box gives, in a photo or a clip."""
    numbers = struct.unpack(">IIIIiIiI", body[:32].ljust(32, b"\0"))
    if 0 in numbers[1::2]:
        raise ValueError("its crop makes no sense")
    width, height, across, down = (numbers[i] / numbers[i + 1] for i in range(0, 8, 2))
    if size == (width, height):
        return 0, 0, *size
    left, top = across + (size[0] - width) / 2, down + (size[1] - height) / 2
    if not (0 <= left <= size[0] - width and 0 <= top <= size[1] - height):
        raise ValueError("its crop lies outside the picture")
    return int(left), int(top), int(left) + int(width), int(top) + int(height)


def colour_codes(content: bytes) -> tuple[int, int] | None:
    """The CICP codes of the main picture's primaries and transfer. A gain map has others."""
    own, every = _properties(content)
    # A picture that is a grid may leave its colours to its tiles.
    for kind, body in own if b"colr" in dict(own) else every:
        if kind == b"colr" and body.startswith(b"nclx"):
            return int.from_bytes(body[4:6]), int.from_bytes(body[6:8])
    return None


def _properties(content: bytes) -> tuple[list[Property], list[Property]]:
    """The main picture's properties, and those of all the file's items."""
    meta = _body(memoryview(content), b"meta")[_VERSION_AND_FLAGS:]
    main, table = int.from_bytes(_body(meta, b"pitm")[_VERSION_AND_FLAGS:]), _body(meta, b"iprp")
    every = [(kind, bytes(body)) for kind, body in _boxes(_body(table, b"ipco"))]
    numbers = [
        number
        for kind, body in _boxes(table)
        if kind == b"ipma"
        for item, number in _associations(bytes(body))
        if item == main
    ]
    return [every[number - 1] for number in numbers if 1 <= number <= len(every)], every


def _associations(body: bytes) -> Iterator[tuple[int, int]]:
    """Pairs of an item and the number of one of its properties."""
    read = io.BytesIO(body).read
    version, flags, entries = struct.unpack(">B2xBI", read(8))
    item_length, number_length = 4 if version else 2, 2 if flags & 1 else 1
    for _ in range(entries):
        item, (count,) = int.from_bytes(read(item_length)), read(1)
        for _ in range(count):
            # The highest bit says whether the property is essential.
            yield item, int.from_bytes(read(number_length)) % 2 ** (8 * number_length - 1)


def _body(boxes: memoryview, wanted: bytes) -> memoryview:
    return next((body for kind, body in _boxes(boxes) if kind == wanted), boxes[:0])


def _boxes(content: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(content) >= 8:
        length, kind = struct.unpack_from(">I4s", content)
        header = 16 if length == 1 else 8
        length = int.from_bytes(content[8:16]) if length == 1 else length or len(content)
        yield kind, content[header:length]
        content = content[max(length, header) :]
