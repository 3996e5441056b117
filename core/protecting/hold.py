"""Whether a carrier's disc still holds, from the pixels alone.

It holds while it lies on the encoder's grid as it was trained to, and enough of its fine pattern
is left. benchmarks/hold.py calibrates the limits below against the real encoder.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Box, Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.disc.positions import CORNERS
from briarpatch.patch import Card
from briarpatch.protecting.sighting import Cause

RIM = 3
"""Pixels of the view at the disc's edge, in which the photo shows through the filters."""
MOST_SHIFT, MOST_GROWTH, MOST_TURN = 0.22, 0.4, 0.2
"""In pixels of the view. The disc's own tolerance is kept for the owner's loader."""
LEAST_LIKENESS = 0.5
LEAST_STRENGTH = {0.875: 0.4, 1.5: 0.55}
"""By the photo's pixels for each of the view's: a small photo's disc is fainter from the start."""
PHOTO_SCALE = 3
FAR = 2.0
"""Pixels of the view, past which the finder's rough answer is enough."""


class Fit(NamedTuple):
    """How a window of the view compares with a known disc. Lengths are in pixels of the view."""

    right: float
    down: float
    wider: float
    taller: float
    turn: float
    """The last three are how far they move the rim."""
    likeness: float
    """The correlation of the fine patterns."""
    strength: float
    """The share of the fine pattern's contrast that is left."""


class HoldTest:
    def __init__(self, card: Card, discs: Sequence[Floats]) -> None:
        """The pattern changes with the scores that it carries, so `discs` should span those."""
        self._card, side = card, card.preprocessing.size
        self._corners = card.positions.placements(CORNERS, Box(0, 0, side, side))
        self._patterns = cache(lambda corner: [_Pattern(disc, corner, side) for disc in discs])

    def judge(self, view: Pixels, size: tuple[int, int], found: Placement) -> Cause | None:
        """What ails a disc that was `found` on a photo of `size`."""
        card, region = self._card, self._card.region(*size)
        if min(size) < card.least_side:
            return "too small"
        centre = (np.array(found[:2]) - region[:2]) / region[2:] * card.preprocessing.size
        distances = [math.dist(centre, corner[:2]) for corner in self._corners]
        if min(distances) > FAR:
            return "cropped"
        patterns = self._patterns(self._corners[int(np.argmin(distances))])
        bands = patterns[0].bands_of(view)
        fit = max((pattern.fit(*bands) for pattern in patterns), key=lambda each: each.likeness)
        if abs(fit.turn) > MOST_TURN:
            return "turned"
        most_shift = min(MOST_SHIFT, card.tolerance or MOST_SHIFT)
        if math.hypot(*fit[:2]) > most_shift or max(map(abs, fit[2:4])) > MOST_GROWTH:
            return "cropped"
        scale = min(size) / card.preprocessing.resize
        faintest = np.interp(scale, [*LEAST_STRENGTH], [*LEAST_STRENGTH.values()])
        return None if fit.likeness >= LEAST_LIKENESS and fit.strength >= faintest else "degraded"


class _Pattern:
    """A disc as it shows in one corner of the view."""

    def __init__(self, disc: Floats, corner: Placement, side: int) -> None:
        left, top, right, bottom = np.rint(corner.bounds.edges).astype(int)
        self._window = np.s_[top:bottom, left:right]
        photo = np.full((PHOTO_SCALE * side, PHOTO_SCALE * side, 3), 128, np.uint8)
        across, down, radius = (PHOTO_SCALE * length for length in corner[:3])
        paint_disc(photo, disc, Placement(across, down, radius, 0))
        view = Image.fromarray(photo).resize((side, side), Image.Resampling.BICUBIC)
        picture = np.asarray(view, np.float32)[self._window]
        rows, columns = np.mgrid[top:bottom, left:right][..., None] + 0.5
        x, y = (columns - corner.x) / corner.radius, (rows - corner.y) / corner.radius
        self._inside = np.asarray(np.hypot(x, y))[..., 0] < 1 - RIM / corner.radius
        shapes, self._fine = self._bands(picture)
        dy, dx = np.array(np.gradient(_shapes(picture), axis=(0, 1)))
        moves = [-dx, -dy, -x * dx, -y * dy, y * dx - x * dy]
        changes = [shapes, *(move[self._inside].ravel() for move in moves)]
        self._solver = np.linalg.pinv(np.stack(changes, 1)).astype(np.float32)

    def bands_of(self, view: Pixels) -> tuple[Floats, Floats]:
        """The shapes and the fine pattern in its corner."""
        return self._bands(view[self._window].astype(np.float32))

    def fit(self, shapes: Floats, fine: Floats) -> Fit:
        gain, *moves = np.einsum("ij,j", self._solver, shapes).tolist()
        shared, own, seen = (
            float(np.einsum("i,i", *pair)) + 1
            for pair in ((fine, self._fine), (self._fine, self._fine), (fine, fine))
        )
        right, down, wider, taller, turn = (move / max(gain, 1e-3) for move in moves)
        return Fit(right, down, wider, taller, turn, shared / math.sqrt(own * seen), shared / own)

    def _bands(self, picture: Floats) -> tuple[Floats, Floats]:
        fine = picture - cv2.GaussianBlur(picture, (0, 0), 1)
        return _shapes(picture)[self._inside].ravel(), fine[self._inside].ravel()


def _shapes(picture: Floats) -> Floats:
    """Smooth enough for a small move to change it in proportion."""
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 1) - cv2.GaussianBlur(picture, (0, 0), 2))
