"""From HLG or PQ, as ITU-R BT.2100 defines them, to the standard range that patches know."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray

from briarpatch.arrays import Pixels
from briarpatch.photos.profiles import wide_to_srgb

CURVES: dict[int, str] = {ColorTrc.SMPTE2084: "PQ", ColorTrc.ARIB_STD_B67: "HLG"}
WHITE, PEAK = 203, 1000
"""In nits: a sheet of paper, and the brightest light that is told apart."""
KNEE = 0.4
"""Up to this share of white, light stays as it is. The rest is eased into what room is left."""

_LEVELS = np.linspace(0, 1, 2**16)


def to_standard_range(rgb: NDArray[np.uint16], transfer: int, primaries: int) -> Pixels:
    light: Any = cv2.transform(_to_light(CURVES[transfer]).take(rgb), wide_to_srgb(primaries))
    return np.asarray(_to_srgb().take(light))


@cache
def _to_light(curve: str) -> NDArray[np.uint16]:
    """For each 16-bit sample, its light as a 16-bit share of `PEAK`."""
    if curve == "PQ":
        root = _LEVELS ** (32 / 2523)
        ratio = (root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)
        light = 10_000 / PEAK * ratio ** (8192 / 1305)
    else:
        bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright) ** 1.2
    return np.asarray(np.rint(light.clip(0, 1) * 65535), np.uint16)


@cache
def _to_srgb() -> Pixels:
    light = _LEVELS * PEAK / WHITE
    eased = np.minimum(light, 1 - (1 - KNEE) * np.exp(-(light - KNEE).clip(0) / (1 - KNEE)))
    encoded = np.where(eased <= 0.0031308, 12.92 * eased, 1.055 * eased ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), np.uint8)
