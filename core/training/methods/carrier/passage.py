"""A carrier's way to the encoder: painted at the photo's scale, saved, and resampled to the view.

There is no crop. It moves the disc off the encoder's patches, where no disc has kept its hold.
"""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from briarpatch.arrays import Floats
from briarpatch.encoders.encoder import Encoder
from briarpatch.ops import overpaint
from briarpatch.training.methods.carrier.recipes import recipe_for
from briarpatch.training.transit import Easel, Transit, window_around

Filter = Literal["bicubic", "bilinear", "point"]
"""Pillow's two, and OpenCV's default, which does not average what it skips."""

FILTERS: tuple[Filter, ...] = ("bicubic", "bicubic", "bicubic", "bilinear", "point")
SMALL = 1.6
"""Pixels of the photo to one of the view, below which JPEG's errors are not averaged away."""
QUALITIES = (70, 96)
HALF_PIXEL = 5 / 7
"""Of the tolerance: an odd spare pixel takes this much, and the rounding of the scale the rest."""
ODD_MARGINS, ROUNDED_SCALES = 0.5, 0.7
"""The shares of the steps that get each."""
ROUGH = 0.9
JPEG_TILE, MARGIN, GREY = 16, 3, 0.5


@dataclass(frozen=True)
class Passage(Transit):
    scale: float
    start: tuple[float, float]
    """Where the disc's window starts in JPEG's tiles, in pixels of the photo."""
    quality: int | None
    filter: Filter
    offset: tuple[float, float]
    """How far the owner's view lies from the one that was painted for, in its pixels."""
    mirror: bool

    @classmethod
    def draw(
        cls, rng: np.random.Generator, encoder: Encoder, tolerance: float, is_rough: bool = False
    ) -> Self:
        """A rough one is mostly like an upload: compressed, and half a pixel off."""
        recipe = recipe_for(encoder)
        scale = float(rng.uniform(*rng.choice([*recipe.scales], p=[*recipe.scales.values()])))
        across, down = (rng.integers(JPEG_TILE, size=2) + (scale > 1) * rng.random(2)).tolist()
        is_compressed = scale < SMALL or rng.random() < (ROUGH if is_rough else 0.5)
        shares = recipe.slipping * np.array([ROUGH if is_rough else ODD_MARGINS, ROUNDED_SCALES])
        is_odd, is_rounded = rng.random(2) < shares
        offset = rng.uniform(-1, 1, 2) * (1 - HALF_PIXEL) * is_rounded
        offset[rng.integers(2)] += HALF_PIXEL * rng.choice([-1, 1]) * is_odd
        right, lower = (tolerance * offset).tolist()
        return cls(
            scale=scale,
            start=(across, down),
            quality=int(rng.integers(*QUALITIES)) if is_compressed else None,
            filter=FILTERS[rng.integers(len(FILTERS))],
            offset=(right, lower),
            mirror=rng.random() < 0.3,
        )

    def paint(self, easel: Easel, views: Tensor, discs: Tensor, placements: Floats) -> Tensor:
        """The discs travel on grey, so that the photo itself is resampled only once."""
        size = views.shape[-1]
        top, left, bottom, right = window_around(placements, MARGIN).clipped(size, size)
        across, down = (
            self._resampling(start, count).to(discs.device)
            for start, count in zip(self.start, (right - left, bottom - top), strict=True)
        )
        x, y = (placements[0, :2] + self.offset - (left, top)) * self.scale + self.start
        place = torch.tensor([[x, y, placements[0, 2] * self.scale, 0]], dtype=torch.float32)
        grey = discs.new_full((len(discs), 3, down.shape[1], across.shape[1]), GREY)
        cover = overpaint(grey[:1] - GREY, torch.ones_like(discs[0]), place)
        photo = overpaint(
            grey, discs.flip(-1) if self.mirror else discs, place.repeat(len(discs), 1)
        )
        if self.quality:
            photo = easel.jpeg(photo, self.quality)
        paint, cover = (down @ layer @ across.T for layer in (photo - GREY, cover))

        plain = views / 255
        under = plain[..., top:bottom, left:right]
        change = (torch.lerp(under, under.new_tensor(GREY), cover) + paint).clamp(0, 1) - under
        margins = (left, size - right, top, size - bottom)
        return easel.normalise(plain + functional.pad(change, margins))

    def _resampling(self, start: float, count: int) -> Tensor:
        """How much each of `count` pixels of the view takes from each pixel of the photo."""
        pixels = JPEG_TILE * math.ceil((start + count * self.scale) / JPEG_TILE)
        centres = start + (torch.arange(count) + 0.5) * self.scale
        apart = (torch.arange(pixels) + 0.5 - centres[:, None]).abs()
        if self.filter != "point":
            apart /= self.scale
        weights = (1 - apart).clamp(min=0)
        if self.filter == "bicubic":
            near, far = (1.5 * apart - 2.5) * apart**2 + 1, (1 - apart) * (2 - apart) ** 2 / 2
            weights = torch.where(apart < 1, near, far * (apart < 2))
        return weights / weights.sum(1, keepdim=True)
