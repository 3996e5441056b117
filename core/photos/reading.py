"""Decode a file's one still picture, or say why there is none."""

import io
import struct
from functools import partial
from importlib import import_module

from PIL import ExifTags, Image, ImageFile, TiffImagePlugin

from briarpatch.errors import PhotoError
from briarpatch.photos import heif, jpeg, png

MIN_SIDE = 32
MAX_PIXELS = 250_000_000
# Past this, Pillow's readers for these formats refuse some files and take others.
_LOWER_LIMITS = dict.fromkeys(("GIF", "TIFF", "WEBP"), 178_000_000)

DECODING_ERRORS = (
    *(OSError, SyntaxError, ValueError, EOFError, RuntimeError),
    *(LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, struct.error),
)
"""What Pillow and its codecs raise on damaged input."""

# Image.open would refuse the photos of 200-megapixel phones, by a limit that is process-wide.
_READERS = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "WEBP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "HEIC": ("pi_heif.as_plugin", "HeifImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
}

# What Pillow alone would get wrong in these formats.
_DECODERS = {"JPEG": jpeg.decode, "PNG": png.decode, "AVIF": heif.decode_avif}


def read_image(content: bytes, format: str, name: str) -> Image.Image:
    if format == "PNG" and content[12:16] == b"CgBI":
        raise PhotoError(
            f"{name}: is in Apple's own variant of PNG (CgBI), which only Apple's programs read; "
            "export it as an ordinary PNG first"
        )
    load = partial(_load, format=format, name=name)
    try:
        image = _DECODERS[format](content, load) if format in _DECODERS else load(content)
    except Image.DecompressionBombError as error:
        raise PhotoError(f"{name}: is too large for a {format} file: {error}") from error
    except DECODING_ERRORS as error:
        cause = " ".join(str(error).split())
        raise PhotoError(f"{name}: is a damaged or truncated {format} file: {cause}") from error
    check_size(image.size, name)
    return image


def _load(content: bytes, format: str, name: str) -> Image.Image:
    module, reader = _READERS[format]
    image: ImageFile.ImageFile = getattr(import_module(module), reader)(io.BytesIO(content))
    check_size(image.size, name, _LOWER_LIMITS.get(format, MAX_PIXELS))
    if refusal := _why_not_one_still(image, content):
        raise PhotoError(f"{name}: {refusal}")
    image.load()
    return image


def check_size(size: tuple[int, int], name: str, most: int = MAX_PIXELS) -> None:
    width, height = size
    if min(size) < MIN_SIDE:
        raise PhotoError(
            f"{name}: is too small at {width}×{height}: each side needs {MIN_SIDE} pixels"
        )
    if width * height > most:
        raise PhotoError(
            f"{name}: is too large at {width}×{height}: the limit is {most // 10**6} megapixels"
        )


def is_deep(image: Image.Image, content: bytes, format: str) -> bool:
    """Whether the file has more than the 8 bits a channel that are kept."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return bool(max(image.tag_v2.get(ExifTags.Base.BitsPerSample, [1])) > 8)
    if format == "AVIF":
        _, _, configuration = content.partition(b"av1C")
        return bool(int.from_bytes(configuration[2:3]) & 0x40)
    return content[24:25] == b"\x10" if format == "PNG" else image.info.get("bit_depth", 8) > 8


def _why_not_one_still(image: Image.Image, content: bytes) -> str | None:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        if _is_preview(image) or ExifTags.Base.DNGVersion in image.tag_v2 or content[8:10] == b"CR":
            return "is a camera raw file; export it as JPEG or TIFF first"
        pages = 0
        for page in reversed(range(image.n_frames)):
            image.seek(page)
            pages += not _is_preview(image)
        return f"has {pages} pages, and only single photos can be protected" if pages > 1 else None
    if image.format == "HEIF":  # further stills are dropped, like the second frame of an MPO
        animated = content[8:12].startswith((b"hev", b"msf1"))
    else:
        animated = getattr(image, "is_animated", False)
    return "is an animation, and only still photos can be protected" if animated else None


def _is_preview(page: TiffImagePlugin.TiffImageFile) -> bool:
    return bool(page.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1)
