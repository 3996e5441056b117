"""The edits that a disc for a few scores is trained through: mirrors, crops, shrinking and JPEG."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from briarpatch.arrays import Floats, Pixels
from briarpatch.training.jpeg import Jpeg
from briarpatch.training.transit import Easel, Transit

ZOOMS = (1.03, 1.11)
SHRINKS = (0.65, 0.9)
RECOMPRESSED_QUALITIES = (60, 85)
SAVED_QUALITIES = (80, 100)


@dataclass(frozen=True)
class Edits(Transit):
    """The view and the disc are edited apart, and then painted together."""

    mirror: bool
    zoom: float
    shrink: float
    recompress: bool
    quality: int
    """The disc's JPEG quality, and the view's too if it is recompressed."""
    large: bool = False
    """Whether the photo is so large that JPEG's losses vanish when it is shrunk to the view."""

    @classmethod
    def draw(cls, rng: np.random.Generator, may_be_large: bool) -> Self:
        mirror, crop, shrink, recompress = (rng.random(4) < [0.3, 0.25, 0.2, 0.25]).tolist()
        return cls(
            mirror=mirror,
            zoom=rng.uniform(*ZOOMS) if crop else 1,
            shrink=rng.uniform(*SHRINKS) if shrink else 1,
            recompress=recompress,
            quality=int(rng.integers(*(RECOMPRESSED_QUALITIES if recompress else SAVED_QUALITIES))),
            large=may_be_large and not recompress and rng.random() < 0.6,
        )

    def move(self, placements: Floats, size: int) -> Floats:
        sign = -1 if self.mirror else 1
        centre = np.array([size / 2, size / 2, 0, 0], np.float32)
        scale = np.array([sign * self.zoom, self.zoom, self.zoom, sign], np.float32)
        return (placements - centre) * scale + centre

    def edit_view(self, view: Pixels) -> Pixels:
        size = len(view)
        image = cv2.cvtColor(view, cv2.COLOR_RGB2BGR)
        if self.zoom != 1:
            shift = (1 - self.zoom) * (size - 1) / 2
            matrix = np.array([[self.zoom, 0, shift], [0, self.zoom, shift]])
            image = cv2.warpAffine(image, matrix, (size, size), flags=cv2.INTER_CUBIC)
        if self.mirror:
            image = cv2.flip(image, 1)
        if self.recompress:
            _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.quality])
            image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        if self.shrink != 1:
            small = round(size * self.shrink)
            image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
            image = cv2.resize(image, (size, size), interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))

    def paint(self, easel: Easel, views: Tensor, discs: Tensor, placements: Floats) -> Tensor:
        edited = self.edit_discs(discs, 2 * float(placements[0, 2]), easel.jpeg)
        return easel.paint(views, edited, placements)

    def edit_discs(self, discs: Tensor, diameter: float, jpeg: Jpeg) -> Tensor:
        """`diameter` is in pixels of the view, which is about where JPEG's blocks fall."""
        if self.mirror:
            discs = discs.flip(-1)
        if not self.large:
            size = 16 * max(1, int(np.ceil(diameter / 16)))
            discs = jpeg(functional.interpolate(discs, size, mode="bilinear"), self.quality)
        if self.large or self.shrink != 1:
            small = round(diameter * self.shrink) + 1
            discs = functional.interpolate(discs, small, mode="bicubic", antialias=True).clamp(0, 1)
        return discs
