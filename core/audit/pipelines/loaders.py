"""The ways in which data owners make a view of a photo.

They share no code with `Photo.view`, so that a fault in it shows here.
"""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from briarpatch.arrays import Pixels
from briarpatch.photos.preprocessing import Preprocessing

UPLOAD_SIDE, UPLOAD_QUALITY = 1080, 80
CROP = 0.03


class Pipeline(NamedTuple):
    title: str
    method: str


PIPELINES = {
    "transformers": Pipeline("Transformers", "Pillow's resize. An odd margin is rounded down."),
    "torchvision": Pipeline("torchvision", "The same. An odd margin is rounded to even."),
    "opencv": Pipeline("OpenCV", "Bilinear with no antialiasing, and a rounded long side."),
    "no-exif": Pipeline("Orientation ignored", "As ImageFolder, timm and WebDataset do."),
    "mirrored": Pipeline("Mirrored", "Flipped from left to right."),
    "uploaded": Pipeline(
        "Uploaded", f"Shrunk to {UPLOAD_SIDE:,} pixels, and saved at quality {UPLOAD_QUALITY}."
    ),
    "cropped": Pipeline("Cropped", f"{CROP:.0%} cut from the left and from the top."),
}


def views_through_pipelines(content: bytes, preprocessing: Preprocessing) -> dict[str, Pixels]:
    """The view that each of `PIPELINES` makes of a photo's file."""
    file = Image.open(io.BytesIO(content))
    upright = ImageOps.exif_transpose(file).convert("RGB")
    width, height = upright.size
    changed = {
        "no-exif": file.convert("RGB"),
        "mirrored": ImageOps.mirror(upright),
        "uploaded": _uploaded(upright),
        "cropped": upright.crop((round(CROP * width), round(CROP * height), width, height)),
    }
    scaled = _scaled_by_pillow(upright, preprocessing)
    return {
        "transformers": _middle(scaled, preprocessing.size, rounds_down=True),
        "torchvision": _middle(scaled, preprocessing.size, rounds_down=False),
        "opencv": _middle(
            _scaled_by_opencv(upright, preprocessing), preprocessing.size, rounds_down=True
        ),
        **{key: own_loader(image, preprocessing) for key, image in changed.items()},
    }


def own_loader(image: Image.Image, preprocessing: Preprocessing) -> Pixels:
    """The one that the encoder was published with."""
    scaled = _scaled_by_pillow(image, preprocessing)
    return _middle(scaled, preprocessing.size, rounds_down=preprocessing.margin_rounds_down)


def _scaled_size(image: Image.Image, preprocessing: Preprocessing) -> list[float]:
    short, resize = min(image.size), preprocessing.resize
    return [resize if preprocessing.squash else resize * side / short for side in image.size]


def _scaled_by_pillow(image: Image.Image, preprocessing: Preprocessing) -> Pixels:
    width, height = map(int, _scaled_size(image, preprocessing))
    resampling = Image.Resampling[preprocessing.interpolation.upper()]
    return np.asarray(image.resize((width, height), resampling))


def _scaled_by_opencv(image: Image.Image, preprocessing: Preprocessing) -> Pixels:
    size = [round(side) for side in _scaled_size(image, preprocessing)]
    return np.asarray(cv2.resize(np.asarray(image), size))


def _middle(scaled: Pixels, size: int, *, rounds_down: bool) -> Pixels:
    margins = ((side - size) / 2 for side in scaled.shape[:2])
    top, left = (int(margin) if rounds_down else round(margin) for margin in margins)
    return scaled[top : top + size, left : left + size].copy()


def _uploaded(image: Image.Image) -> Image.Image:
    small, content = image.copy(), io.BytesIO()
    small.thumbnail((UPLOAD_SIDE, UPLOAD_SIDE), Image.Resampling.LANCZOS)
    small.save(content, "JPEG", quality=UPLOAD_QUALITY)
    return Image.open(content)
