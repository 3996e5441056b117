"""Encode pixels with exactly the metadata that is handed over, and nothing inherited."""

import copy
import os
import struct
import tempfile
from dataclasses import dataclass
from typing import IO, Any

from PIL import ExifTags, Image, PngImagePlugin

from briarpatch.photos.compression import Options
from briarpatch.photos.metadata import Text

JPEG_GROWTH = 1.2
_LONGEST_JPEG_SEGMENT = 65_500
_SMALL_JPEG = 100_000
_PROGRESSIVE_AT_BEST = 0.9
"""The length of a progressive file, as a share of a tuned sequential one."""


@dataclass(frozen=True)
class Display:
    """What a viewer needs besides the pixels."""

    profile: bytes | None
    source_info: dict[Any, Any]


def write_image(
    image: Image.Image,
    format: str,
    compression: Options,
    display: Display,
    text: Text,
    source_length: int | None,
) -> bytes:
    """`source_length` is the size of the file that a JPEG should not outgrow."""
    options = compression | _metadata_options(format, display, text)
    if format != "JPEG":
        return _save(image, format, options)
    if source_length is None:
        return _save(image, format, options)
    # Tuning the entropy coding leaves the pixels alone but takes time, so it comes second. A small
    # photo is the exception, since its disc nearly always makes it outgrow its source.
    longest = JPEG_GROWTH * source_length
    if source_length > _SMALL_JPEG and len(plain := _save(image, format, options)) <= longest:
        return plain
    tuned = _save(image, format, options | {"optimize": True})
    if longest < len(tuned) <= longest / _PROGRESSIVE_AT_BEST:
        return min(tuned, _save(image, format, options | {"progressive": True}), key=len)
    return tuned


def _save(image: Image.Image, format: str, options: Options) -> bytes:
    with _scratch_file() as file:
        image.save(file, format, **options)
        file.seek(0)
        return file.read()


def _scratch_file() -> IO[bytes]:
    """Pillow lets go of the GIL while it encodes a JPEG to a file descriptor, not to BytesIO."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("photo"), "w+b")
    return tempfile.TemporaryFile()


def _metadata_options(format: str, display: Display, text: Text) -> Options:
    exif = _exif_of(_fitting_a_segment(text.exif) if format == "JPEG" else text.exif)
    if format == "TIFF" and text.xmp:
        exif[ExifTags.Base.XMLPacket] = text.xmp
    options: Options = {"icc_profile": display.profile, "xmp": text.xmp}
    if exif:
        options["exif"] = exif.tobytes()
    if all(1 <= float(dots) < 2**16 for dots in display.source_info.get("dpi", [0])):
        options["dpi"] = tuple(float(dots) for dots in display.source_info["dpi"])
    if format == "JPEG":
        options |= {"comment": text.comment, "extra": _iptc_segment(text.iptc)}
        if len(text.xmp) > _LONGEST_JPEG_SEGMENT:
            del options["xmp"]
    if format == "TIFF" and text.exif.keys() & {ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo}:
        options["compression"] = "raw"  # Pillow cannot write these two into a compressed TIFF
    if format == "PNG":
        options["pnginfo"] = _png_chunks(display, text)
    return options


def _fitting_a_segment(fields: dict[int, Any]) -> dict[int, Any]:
    """A JPEG holds less EXIF than the other formats, so the longest fields may have to go."""
    kept = copy.deepcopy(fields)
    directories = [kept, *(value for value in kept.values() if isinstance(value, dict))]
    places = [
        (each, tag) for each in directories for tag in each if not isinstance(each[tag], dict)
    ]
    places.sort(key=lambda place: len(str(place[0][place[1]])))
    while len(_exif_of(kept).tobytes()) > _LONGEST_JPEG_SEGMENT:
        directory, tag = places.pop()
        del directory[tag]
    return kept


def _exif_of(fields: dict[int, Any]) -> Image.Exif:
    exif = Image.Exif()
    exif.update(fields)
    return exif


def _iptc_segment(iptc: bytes) -> bytes:
    if not 0 < len(iptc) <= _LONGEST_JPEG_SEGMENT:
        return b""
    body = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc
    body += bytes(len(iptc) % 2)
    return b"\xff\xed" + struct.pack(">H", len(body) + 2) + body


def _png_chunks(display: Display, text: Text) -> PngImagePlugin.PngInfo:
    chunks, info = PngImagePlugin.PngInfo(), display.source_info
    if "icc_profile" in info:  # it overruled the next three
        info = {}
    if "srgb" in info:
        chunks.add(b"sRGB", bytes([info["srgb"]]))
    if "gamma" in info:
        chunks.add(b"gAMA", struct.pack(">I", round(info["gamma"] * 1e5)))
    if "chromaticity" in info:
        chunks.add(b"cHRM", b"".join(round(x * 1e5).to_bytes(4) for x in info["chromaticity"]))
    for key, value in text.png.items():
        chunks.add_text(key, value)
    if text.xmp:
        chunks.add_itxt("XML:com.adobe.xmp", text.xmp)
    return chunks
