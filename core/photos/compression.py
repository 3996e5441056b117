"""How a file was compressed, as the options that make Pillow compress it alike."""

import io
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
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

LEAST_QUALITY = 75
"""Of a JPEG that has one pixel for each of its disc's."""
NEAR_ENOUGH = 0.1
"""Tables that are coarser by less than this share, on average, are kept as they are."""

_LOSSLESS_TIFF = ("raw", "packbits", "tiff_lzw", "tiff_adobe_deflate")
_SUBSAMPLINGS = {(2, 1): "4:2:2", (2, 2): "4:2:0", (4, 1): "4:2:2", (4, 2): "4:2:0"}


def compression_of(image: Image.Image, content: bytes, format: str, sideways: bool) -> Options:
    """`sideways` says that rows and columns change places before it is written."""
    if format == "JPEG" and isinstance(image, JpegImagePlugin.JpegImageFile):
        return _jpeg_compression(image, sideways)
    if format == "WEBP" and b"VP8L" in _riff_chunks(content):
        return {"lossless": True, "exact": True}
    if format == "TIFF" and image.info.get("compression") in _LOSSLESS_TIFF:
        return {"compression": image.info["compression"]}
    return DEFAULTS.get(format, {})


def fine_enough(compression: Options, texel: float) -> Options:
    """A JPEG's options, refined until they spare a disc with `texel` pixels to each of its own.

    Shrinking a photo to the view averages its errors away, so a large one may stay coarse.
    """
    if not (tables := compression.get("qtables")):
        return compression
    luma, chroma = np.rint(_coarsest_tables() * max(texel, 1))
    own = np.maximum(tables * 2 if len(tables) == 1 else tables, 1)  # one may serve the colours too
    finer = np.minimum(own, [luma, *[chroma] * (len(own) - 1)])
    if np.log(own / finer).mean() < NEAR_ENOUGH:
        return compression
    return compression | {"qtables": finer.astype(int).tolist()}


@cache
def _coarsest_tables() -> NDArray[np.int64]:
    Image.new("RGB", (1, 1)).save(file := io.BytesIO(), "JPEG", quality=LEAST_QUALITY)
    return np.array(
        list(JpegImagePlugin.JpegImageFile(io.BytesIO(file.getvalue())).quantization.values())
    )


def _jpeg_compression(image: JpegImagePlugin.JpegImageFile, sideways: bool) -> Options:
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
    steps = np.array([image.quantization[table] for table in tables]).reshape(-1, 8, 8)
    return {
        "qtables": (steps.transpose(0, 2, 1) if sideways else steps).reshape(-1, 64).tolist(),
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
