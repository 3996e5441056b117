"""The photos that an export is calibrated on, and those that it is checked on."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from briarpatch.arrays import Pixels
from briarpatch.collections.outputs.naming import has_photo_suffix
from briarpatch.errors import BriarPatchError
from briarpatch.photos import Photo, example_path
from briarpatch.photos.preprocessing import Preprocessing

MIN_CALIBRATION, MAX_CALIBRATION = 16, 128
CHECKED_PHOTOS = 6
CHECKED_SIZES = ((256, 256), (333, 501), (1600, 1200))
GRAIN = 24


class Calibration(NamedTuple):
    views: Pixels
    held_out: list[Image.Image]
    """Photos of the same kind for the check, which the calibration never saw."""


def read_calibration(folder: Path, preprocessing: Preprocessing) -> Calibration:
    if not folder.is_dir():
        raise BriarPatchError(f"{folder}: is not a folder of photos")
    paths = sorted(path for path in folder.rglob("[!.]*") if has_photo_suffix(path.name))
    if len(paths) < MIN_CALIBRATION:
        raise BriarPatchError(
            f"{folder}: has {len(paths)} photos, and calibrating takes at least {MIN_CALIBRATION}"
        )
    order = np.random.default_rng(0).permutation(len(paths))[: CHECKED_PHOTOS + MAX_CALIBRATION]
    photos = (Photo.open(paths[index]) for index in order)
    held_out = [next(photos).to_image().convert("RGB") for _ in range(CHECKED_PHOTOS)]
    return Calibration(np.stack([photo.view(preprocessing) for photo in photos]), held_out)


def example_photos() -> list[Image.Image]:
    """The example portrait, changed enough for its scores to spread."""
    whole = Photo.open(example_path()).to_image().convert("RGB")
    close = ImageOps.crop(whole, min(whole.size) // 4)
    grey = ImageOps.grayscale(whole).convert("RGB")
    dark = close.point(lambda level: level // 2)
    return [whole, close, ImageOps.flip(whole), grey, dark, ImageOps.mirror(close)]


def checked_sizes(least: int, most: int) -> list[tuple[int, int]]:
    return [(width, height) for width, height in np.clip(CHECKED_SIZES, least, most).tolist()]


def batches(
    photos: Sequence[Image.Image],
    sizes: Sequence[tuple[int, int]],
    batch_size: int,
    preprocessing: Preprocessing,
) -> Iterator[Pixels]:
    """The photos at each size in turn. Large ones get grain, which only antialiasing removes."""
    rng = np.random.default_rng(0)
    for start, size in zip(range(0, len(photos), batch_size), cycle(sizes)):
        batch = np.array([ImageOps.fit(each, size) for each in photos[start : start + batch_size]])
        if min(size) > 4 * preprocessing.resize:
            grain = rng.integers(-GRAIN, GRAIN + 1, batch.shape, np.int16)
            batch = (batch + grain).clip(0, 255).astype(np.uint8)
        yield batch
