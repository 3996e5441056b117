"""Bring any image to 8-bit RGB that looks the same."""

import io
import itertools
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_INTENT = ImageCms.Intent.RELATIVE_COLORIMETRIC
_GREY_MODES = ("1", "L", "LA")


@dataclass(frozen=True)
class ColourSpace:
    """An RGB profile with its way to sRGB, which is None where it is sRGB already."""

    profile: bytes | None = None
    outward: ImageCms.ImageCmsTransform | None = None

    def to_srgb(self, image: Image.Image) -> Image.Image:
        if self.outward is None:
            return image
        return _with_alpha_of(image, self.outward.apply(image.convert("RGB")))


SRGB = ColourSpace()


def to_rgb(image: Image.Image, profile: bytes | None) -> tuple[Image.Image, ColourSpace]:
    """An RGB or RGBA image with its colour space. One that is so already is not copied."""
    if image.mode.startswith(("I", "F")):
        image = _grey_to_8_bits(image)
    native = "L" if image.mode in _GREY_MODES else "CMYK" if image.mode == "CMYK" else "RGB"
    mode = "RGBA" if image.has_transparency_data else "RGB"
    rgb = image if image.mode == mode else image.convert(mode)
    if not profile:
        return rgb, SRGB
    if native == "RGB" and (space := _rgb_space(profile)):
        return rgb, space
    # Grey and press profiles cannot hold the disc's colours, so the photo moves to sRGB instead.
    if outward := _to_srgb(profile, native):
        return _with_alpha_of(rgb, outward.apply(image.convert(native))), SRGB
    return rgb, SRGB  # viewers ignore a broken profile too


def _grey_to_8_bits(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    white = 1.0 if image.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"its values lie outside 0 to {white}, so black and white are unknown")
    grey = Image.fromarray(np.rint(values * np.float32(255 / white)).astype(np.uint8))
    if (key := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(values != key))
    return grey


def _with_alpha_of(source: Image.Image, colours: Image.Image) -> Image.Image:
    if source.mode == "RGBA":
        colours.putalpha(source.getchannel("A"))
    return colours


@lru_cache(maxsize=16)
def _rgb_space(profile: bytes) -> ColourSpace | None:
    if (outward := _to_srgb(profile, "RGB")) is None:
        return None
    probe = np.array([list(itertools.product(range(0, 256, 51), repeat=3))], np.uint8)
    shown = np.asarray(outward.apply(Image.fromarray(probe)), np.int16)
    is_srgb = np.abs(shown - probe).max() <= 1
    return ColourSpace(profile) if is_srgb else ColourSpace(profile, outward)


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is broken, or is not for `mode`."""
    start, end = io.BytesIO(profile), ImageCms.createProfile("sRGB")
    try:
        flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
        return ImageCms.buildTransform(start, end, mode, "RGB", _INTENT, flags)
    except ImageCms.PyCMSError:
        return None
