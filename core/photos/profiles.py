"""A photo's colour profile, also where the file only names its colours by CICP codes."""

import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from briarpatch.photos import heif, png

_SRGB = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_D65 = (0.3127, 0.3290)
_HDR_TRANSFERS = (16, 18)  # PQ and HLG


def profile_of(image: Image.Image, content: bytes, format: str) -> bytes | None:
    primaries, transfer = _colour_codes(content, format) or (None, None)
    if transfer in _HDR_TRANSFERS:  # a profile beside these is only for viewers that lack HDR
        raise ValueError("it is an HDR photo (PQ or HLG); export it with standard range first")
    if profile := image.info.get("icc_profile"):
        return profile if isinstance(profile, bytes) else None
    return wide_gamut_profile(primaries) if primaries in _WIDE_PRIMARIES else None


def _colour_codes(content: bytes, format: str) -> tuple[int, int] | None:
    """The CICP codes of the primaries and the transfer function, which Pillow does not report."""
    if format in ("AVIF", "HEIC"):
        return heif.colour_codes(content)
    if format == "PNG":
        for kind, start, _ in png.chunks(content):
            if kind == b"cICP":
                return content[start], content[start + 1]
    return None


def wide_gamut_profile(primaries: int) -> bytes:
    """Little CMS's sRGB profile with the primaries that a CICP code names."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    (count,) = struct.unpack_from(">I", profile, 128)
    table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
    offsets = {tag: offset for tag, offset, _ in table}
    colourants = [
        np.frombuffer(profile, ">i4", 3, offsets[tag] + 8) for tag in (b"rXYZ", b"gXYZ", b"bXYZ")
    ]
    widened = wide_to_srgb(primaries).T @ np.array(colourants)
    for colourant, wide in zip(colourants, widened, strict=True):
        colourant[:] = np.rint(wide)
    struct.pack_into(">6H", profile, 24, 2000, 1, 1, 0, 0, 0)  # a fixed date, so that runs agree
    return bytes(profile).replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))


def wide_to_srgb(primaries: int) -> NDArray[np.float64]:
    """The matrix for linear light. Primaries that are not known count as sRGB's."""
    wide = _to_xyz(_WIDE_PRIMARIES.get(primaries, _SRGB))
    return np.asarray(np.linalg.solve(_to_xyz(_SRGB), wide), np.float64)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> NDArray[np.float64]:
    *columns, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, _D65))
    matrix = np.column_stack(columns)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
