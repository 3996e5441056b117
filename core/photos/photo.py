"""One photo, from its file to the same file with a disc on it."""

import math
import os
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.errors import PhotoError
from briarpatch.photos import formats
from briarpatch.photos.colour import to_rgb
from briarpatch.photos.compression import DEFAULTS, compression_of, fine_enough
from briarpatch.photos.metadata import Metadata, Text
from briarpatch.photos.orientation import Orientation
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.photos.profiles import profile_of
from briarpatch.photos.reading import DECODING_ERRORS, check_size, is_deep, read_image
from briarpatch.photos.views import Views
from briarpatch.photos.writing import Display, write_image

__all__ = ["Photo"]

_OPAQUE_FORMATS = ("JPEG", "BMP")


class Photo:
    """A photo as loaders see it: upright, with the stored RGB values whatever its colour profile.

    Make one with `open`, `decode` or `from_image`. Each raises `PhotoError`.
    """

    def __init__(self, source: Image.Image, name: str, format: str, content: bytes = b"") -> None:
        self.name = name
        self.format = format
        self._source_length = len(content) or None
        self._was_cmyk = source.mode == "CMYK"
        self._deep = is_deep(source, content, format)
        self._metadata = Metadata(source)
        orientation = Orientation.from_tag(self._metadata.orientation_tag)
        self._compression = compression_of(source, content, format, orientation.is_sideways)
        try:
            image, self._space = to_rgb(source, profile_of(source, content, format))
        except DECODING_ERRORS as error:
            raise PhotoError(f"{name}: its colours cannot be read: {error}") from error
        image = orientation.to_upright(image)
        # Pillow saves an image's info along with it, and an opened TIFF's tags. A JPEG's codec is
        # so fast that a copy would show, and it carries nothing but its info.
        self._image = image.copy() if image is source and format != "JPEG" else image
        self._image.info = {}
        self._discs: list[tuple[Floats, Placement]] = []

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Photo":
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise PhotoError(f"{path}: cannot be read: {error.strerror}") from error
        return cls.decode(content, os.fspath(path))

    @classmethod
    def decode(cls, content: bytes, name: str) -> "Photo":
        format = formats.identify(content)
        if format is None:
            raise PhotoError(f"{name}: {formats.why_unknown(content)}")
        return cls(read_image(content, format, name), name, format, content)

    @classmethod
    def from_image(cls, image: Image.Image) -> "Photo":
        """A photo from a copy of `image`, which is encoded as PNG by default."""
        name = str(getattr(image, "filename", "") or "the image")
        check_size(image.size, name)
        try:
            image.load()
        except DECODING_ERRORS as error:
            raise PhotoError(f"{name}: cannot be decoded: {error}") from error
        return cls(image, name, "PNG")

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        return self._image.size

    def view(self, preprocessing: Preprocessing) -> Pixels:
        """What the encoder sees: S×S×3, with transparency ignored. It must not be changed."""
        return self._views.exact(preprocessing)

    def quick_view(self, preprocessing: Preprocessing) -> Pixels:
        """Nearly `view`, in a fraction of the time."""
        return self._views.quick(preprocessing)

    def paint(self, disc: Floats, placement: Placement) -> None:
        """Paint an opaque disc, given as 3×P×P in [0, 1]."""
        _paint(self._image, disc, placement)
        self._discs.append((disc, placement))
        vars(self).pop("_views", None)

    def to_image(self) -> Image.Image:
        """An RGB or RGBA copy, whose only metadata is its colour profile, if it has one."""
        image = self._image.copy()
        if self._space.profile:
            image.info["icc_profile"] = self._space.profile
        return image

    def suffix(self, format: str | None = None) -> str:
        """The usual suffix of what `encode` returns, such as ".jpg"."""
        return formats.SUFFIXES[formats.written_as(self.format, format)][0]

    def changes(self, format: str | None = None) -> tuple[str, ...]:
        """What `encode` changes besides the disc and the metadata, in words."""
        written = formats.written_as(self.format, format)
        changes = {
            f"converted from {self.format} to {written}": written != self.format,
            "converted from CMYK to sRGB": self._was_cmyk,
            "reduced to 8 bits a channel": self._deep,
            "flattened on white": written in _OPAQUE_FORMATS and self._image.mode == "RGBA",
        }
        return tuple(change for change, applies in changes.items() if applies)

    def encode(self, format: str | None = None, *, keep_metadata: bool = False) -> bytes:
        """The photo as a file, compressed as it was unless `format` names another."""
        format = formats.written_as(self.format, format)
        image, profile = self._image, self._space.profile
        compression, length = self._compression, self._source_length
        if format != self.format:
            compression, length = DEFAULTS[format], None
        for disc, placement in self._discs:
            compression = fine_enough(
                compression, 2 * placement.radius * min(placement.stretch, 1) / len(disc[0])
            )
        if format == "BMP" and self._space.outward:  # it has no room for a profile
            image, profile = self._space.to_srgb(image), None
            for disc, placement in self._discs:
                _paint(image, disc, placement)
        if format in _OPAQUE_FORMATS and image.mode == "RGBA":
            backdrop = Image.new("RGB", image.size, "white")
            backdrop.paste(image, mask=image)
            image = backdrop
        display = Display(profile, self._metadata.info)
        try:
            text = self._metadata.text() if keep_metadata else Text()
            return write_image(image, format, compression, display, text, length)
        except DECODING_ERRORS as error:
            raise PhotoError(f"{self.name}: cannot be written as {format}: {error}") from error

    @cached_property
    def _views(self) -> Views:
        return Views(self._image)


def _paint(image: Image.Image, disc: Floats, placement: Placement) -> None:
    x0, y0, x1, y1 = placement.bounds.edges
    left, right = max(math.floor(x0) - 2, 0), min(math.ceil(x1) + 2, image.width)
    top, bottom = max(math.floor(y0) - 2, 0), min(math.ceil(y1) + 2, image.height)
    if left >= right or top >= bottom:
        return
    window = image.crop((left, top, right, bottom))

    def painted(layer: Image.Image, colours: Floats) -> Image.Image:
        pixels = np.array(layer if layer.mode == "RGB" else layer.convert("RGB"))
        paint_disc(pixels, colours, placement._replace(x=placement.x - left, y=placement.y - top))
        return Image.fromarray(pixels)

    result = painted(window, disc)
    if window.mode == "RGBA":
        result.putalpha(painted(window.getchannel("A"), np.ones_like(disc)).getchannel(0))
    image.paste(result, (left, top))
