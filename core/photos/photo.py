"""One photo, from its file to the same file with a disc on it."""

import math
import os
from pathlib import Path

import numpy as np
from PIL import Image

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.errors import PhotoError
from briarpatch.photos import formats
from briarpatch.photos.colour import SRGB, to_rgb
from briarpatch.photos.compression import DEFAULTS, compression_of
from briarpatch.photos.metadata import Metadata, Text
from briarpatch.photos.orientation import UPRIGHT, Orientation
from briarpatch.photos.preprocessing import REDUCING_GAP, Preprocessing
from briarpatch.photos.profiles import profile_of
from briarpatch.photos.reading import DECODING_ERRORS, check_size, is_deep, read_image
from briarpatch.photos.writing import Display, write_image

__all__ = ["Photo"]

_OPAQUE_FORMATS = ("JPEG", "BMP")


class Photo:
    """A photo that is seen upright and in sRGB, but keeps its pixels as the file stored them.

    Make one with `open`, `decode` or `from_image`. Each raises `PhotoError`.
    """

    def __init__(self, source: Image.Image, name: str, format: str, content: bytes = b"") -> None:
        self.name = name
        self.format = format
        self._source_length = len(content) or None
        self._was_cmyk = source.mode == "CMYK"
        self._deep = is_deep(source, content, format)
        self._compression = compression_of(source, content, format)
        self._metadata = Metadata(source)
        self._orientation = Orientation.from_tag(self._metadata.orientation_tag)
        try:
            image, self._space = to_rgb(source, profile_of(source, content, format))
        except DECODING_ERRORS as error:
            raise PhotoError(f"{name}: its colours cannot be read: {error}") from error
        # Pillow saves an image's info along with it, and an opened TIFF's tags. A JPEG's codec is
        # so fast that a copy would show, and it carries nothing but its info.
        self._image = image.copy() if image is source and format != "JPEG" else image
        self._image.info = {}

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
        return self._orientation.upright_size(self._image.size)

    def view(self, preprocessing: Preprocessing) -> Pixels:
        """What the encoder sees: S×S×3, upright, in sRGB, with transparency ignored."""
        colours = self._image if self._image.mode == "RGB" else self._image.convert("RGB")
        stored = colours.resize(
            (preprocessing.size, preprocessing.size),
            Image.Resampling[preprocessing.interpolation.upper()],
            self._orientation.stored_edges(preprocessing.region(*self.size).edges, self.size),
            REDUCING_GAP,
        )
        return np.array(self._space.to_srgb(self._orientation.to_upright(stored)))

    def paint(self, disc: Floats, placement: Placement) -> None:
        """Paint an opaque disc, given as 3×P×P sRGB in [0, 1], on the upright photo."""
        (x0, y0, x1, y1), (width, height) = placement.bounds.edges, self.size
        left, right = max(math.floor(x0) - 2, 0), min(math.ceil(x1) + 2, width)
        top, bottom = max(math.floor(y0) - 2, 0), min(math.ceil(y1) + 2, height)
        if left >= right or top >= bottom:
            return
        edges = self._orientation.stored_edges((left, top, right, bottom), self.size)
        window = self._orientation.to_upright(self._image.crop(edges))

        def painted(layer: Image.Image, colours: Floats) -> Image.Image:
            pixels = np.array(layer if layer.mode == "RGB" else layer.convert("RGB"))
            paint_disc(
                pixels, colours, placement._replace(x=placement.x - left, y=placement.y - top)
            )
            return Image.fromarray(pixels)

        result = painted(window, self._space.from_srgb(disc))
        if window.mode == "RGBA":
            result.putalpha(painted(window.getchannel("A"), np.ones_like(disc)).getchannel(0))
        self._image.paste(self._orientation.to_stored(result), (int(edges[0]), int(edges[1])))

    def to_image(self) -> Image.Image:
        """An upright RGB or RGBA copy, whose only metadata is its colour profile, if it has one."""
        image = self._orientation.to_upright(self._image).copy()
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
        image, orientation, space = self._image, self._orientation, self._space
        compression, length = self._compression, self._source_length
        if format != self.format:
            # Viewers honour an orientation tag in some formats only.
            image, orientation = orientation.to_upright(image), UPRIGHT
            compression, length = DEFAULTS[format], None
        if format == "BMP":
            image, space = space.to_srgb(image), SRGB
        if format in _OPAQUE_FORMATS and image.mode == "RGBA":
            backdrop = Image.new("RGB", image.size, "white")
            backdrop.paste(image, mask=image)
            image = backdrop
        display = Display(orientation.tag, space.profile, self._metadata.info)
        try:
            text = self._metadata.text() if keep_metadata else Text()
            return write_image(image, format, compression, display, text, length)
        except DECODING_ERRORS as error:
            raise PhotoError(f"{self.name}: cannot be written as {format}: {error}") from error
