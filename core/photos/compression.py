"""How a file was compressed, as the options that make Pillow compress it alike."""

from collections.abc import Iterator
from typing import Any

from PIL import Image, JpegImagePlugin

Options = dict[str, Any]

DEFAULTS: dict[str, Options] = {
    "JPEG": {"quality": 92, "subsampling": "4:2:0"},
    "PNG": {},
    # Without `exact`, WebP changes the colours under transparent pixels, which encoders do see.
    "WEBP": {"quality": 90, "exact": True},
    "AVIF": {"quality": 85, "speed": 8, "max_threads": 1},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "BMP": {},
}
"""For a photo that changes format, and for what a file does not tell."""

_LOSSLESS_TIFF = ("raw", "packbits", "tiff_lzw", "tiff_adobe_deflate")
_SUBSAMPLINGS = {(2, 1): "4:2:2", (2, 2): "4:2:0", (4, 1): "4:2:2", (4, 2): "4:2:0"}


def compression_of(image: Image.Image, content: bytes, format: str) -> Options:
    if format == "JPEG" and isinstance(image, JpegImagePlugin.JpegImageFile):
        return _jpeg_compression(image)
    if format == "WEBP" and b"VP8L" in _riff_chunks(content):
        return {"lossless": True, "exact": True}
    if format == "TIFF" and image.info.get("compression") in _LOSSLESS_TIFF:
        return {"compression": image.info["compression"]}
    return DEFAULTS.get(format, {})


def _jpeg_compression(image: JpegImagePlugin.JpegImageFile) -> Options:
    components = image.layer[:3]
    tables = [table for *_, table in components]
    if not set(tables) <= image.quantization.keys():  # lossless JPEG has none
        return {"quality": 100, "subsampling": "4:4:4"}
    while len(tables) > 1 and tables[-1] == tables[-2]:  # Pillow repeats the last one itself
        tables.pop()
    (_, across, down, _), (_, chroma_across, chroma_down, _) = components[0], components[-1]
    ratio = (across // chroma_across, down // chroma_down) if len(components) > 1 else (2, 2)
    subsampling = _SUBSAMPLINGS.get(ratio, "4:4:4")
    stored_as_rgb = image.mode == "RGB" and image.info.get("adobe_transform") == 0
    return {
        "qtables": [image.quantization[table] for table in tables],
        "subsampling": subsampling,
        "progressive": "progressive" in image.info,
        "keep_rgb": stored_as_rgb and subsampling == "4:4:4",
    }


def _riff_chunks(content: bytes) -> Iterator[bytes]:
    start = 12
    while start + 8 <= len(content):
        yield content[start : start + 4]
        length = int.from_bytes(content[start + 4 : start + 8], "little")
        start += 8 + length + length % 2
