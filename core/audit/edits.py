"""What may happen to a photo between its owner and the encoder."""

import io
from collections.abc import Callable
from typing import NamedTuple

from PIL import Image, ImageOps

JPEG_QUALITY = 70
CROP_ONE_IN = 25
SHRUNK_SIDE = 180


class Edit(NamedTuple):
    title: str
    method: str
    apply: Callable[[Image.Image], Image.Image]


def _recompress(image: Image.Image) -> Image.Image:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=JPEG_QUALITY, icc_profile=image.info.get("icc_profile"))
    return Image.open(content)


EDITS = {
    "jpeg": Edit("After JPEG", f"Saved again at quality {JPEG_QUALITY}.", _recompress),
    "flip": Edit("After mirroring", "Flipped from left to right.", ImageOps.mirror),
    "crop": Edit(
        "After cropping",
        f"{1 / CROP_ONE_IN:.0%} of the short side cut from every edge.",
        lambda image: ImageOps.crop(image, min(image.size) // CROP_ONE_IN),
    ),
    "shrink": Edit(
        "After shrinking",
        f"Scaled to {SHRUNK_SIDE} pixels on the long side.",
        lambda image: ImageOps.contain(image, (SHRUNK_SIDE, SHRUNK_SIDE)),
    ),
}
