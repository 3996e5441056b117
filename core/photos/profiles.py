"""A photo's colour profile, also where the file only names its colours by CICP codes."""

import re
import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

_SRGB = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_D65 = (0.3127, 0.3290)
_HDR_TRANSFERS = (16, 18)  # PQ and HLG

# Pillow reports neither of these.
_NCLX_BOX = re.compile(rb"colrnclx\0(.)\0(.)", re.S)
_CICP = {"AVIF": _NCLX_BOX, "HEIC": _NCLX_BOX, "PNG": re.compile(rb"\0\0\0\x04cICP(.)(.)", re.S)}
_HEADER_LENGTH = 2**16


def profile_of(image: Image.Image, content: bytes, format: str) -> bytes | None:
    if profile := image.info.get("icc_profile"):
        return profile if isinstance(profile, bytes) else None
    codes = format in _CICP and _CICP[format].search(content, 0, _HEADER_LENGTH)
    if not codes:
        return None
    primaries, transfer = map(ord, codes.groups())
    if transfer in _HDR_TRANSFERS:
        raise ValueError("it is an HDR photo (PQ or HLG); export it with standard range first")
    return wide_gamut_profile(primaries) if primaries in _WIDE_PRIMARIES else None


def wide_gamut_profile(primaries: int) -> bytes:
    """Little CMS's sRGB profile with the primaries that a CICP code names."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    (count,) = struct.unpack_from(">I", profile, 128)
    table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
    offsets = {tag: offset for tag, offset, _ in table}
    colourants = [
        np.frombuffer(profile, ">i4", 3, offsets[tag] + 8) for tag in (b"rXYZ", b"gXYZ", b"bXYZ")
    ]
    wide_to_srgb = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(_WIDE_PRIMARIES[primaries]))
    for colourant, wide in zip(colourants, wide_to_srgb.T @ np.array(colourants), strict=True):
        colourant[:] = np.rint(wide)
    struct.pack_into(">6H", profile, 24, 2000, 1, 1, 0, 0, 0)  # a fixed date, so that runs agree
    return bytes(profile).replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> NDArray[np.float64]:
    *columns, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, _D65))
    matrix = np.column_stack(columns)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
