"""Whether a carrier's disc still holds, from the pixels alone.

It holds while it lies on the encoder's grid as it was trained to, and enough of its fine pattern
is left. benchmarks/hold.py calibrates the limits below against the real encoders.
"""

import math
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Box, Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.patch import Card
from briarpatch.protecting.sighting import Cause

RIM = 3
"""Pixels of the view at the disc's edge, in which the photo shows through the filters."""
SLACK = 0.3
"""Pixels of the view that a disc may lie beyond its tolerance, along either axis."""
LEAST_LIKENESS, LEAST_STRENGTH = 0.4, 0.2
MOST_TURN = 0.01
FAR = 2.0
"""Pixels of the view, past which the finder's rough answer is enough."""


class Fit(NamedTuple):
    """How a window of the view compares with the mean disc. Lengths are in pixels of the view."""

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
    def __init__(self, card: Card, mean_disc: Floats) -> None:
        self._card, side = card, card.preprocessing.size
        corners = np.array([[*corner, 0.5] for corner in product((0, 1), repeat=2)], np.float32)
        self._corners = card.positions.placements(corners, Box(0, 0, side, side))
        self._patterns = [_Pattern(mean_disc, corner, side) for corner in self._corners]

    def judge(
        self, view: Pixels, size: tuple[int, int], found: Placement
    ) -> tuple[Placement, Cause | None]:
        """For a disc that was `found` on a photo of `size`: where it is, and what ails it."""
        card, region = self._card, self._card.region(*size)
        scale = np.array(region[2:]) / card.preprocessing.size
        centre = (np.array(found[:2]) - region[:2]) / scale
        distances = [math.dist(centre, corner[:2]) for corner in self._corners]
        nearest = int(np.argmin(distances))
        fit = self._patterns[nearest].fit(view)
        if min(size) < card.least_side:
            return found, "too small"
        if distances[nearest] > FAR or not self._is_on_the_grid(fit, self._corners[nearest], size):
            return found, "cropped"
        if abs(fit.turn) > MOST_TURN * self._corners[nearest].radius:
            return found, "turned"
        if fit.likeness < LEAST_LIKENESS or fit.strength < LEAST_STRENGTH:
            return found, "degraded"
        return found, None

    def _is_on_the_grid(self, fit: Fit, corner: Placement, size: tuple[int, int]) -> bool:
        return max(map(abs, fit[:4])) <= SLACK


class _Pattern:
    """The mean disc as it shows in one corner of the view."""

    def __init__(self, mean_disc: Floats, corner: Placement, side: int) -> None:
        left, top, right, bottom = np.rint(corner.bounds.edges).astype(int)
        self._window = np.s_[top:bottom, left:right]
        view = np.full((side, side, 3), 128, np.uint8)
        paint_disc(view, mean_disc, corner)
        picture = view[self._window].astype(np.float32)
        down, across = np.mgrid[top:bottom, left:right][..., None] + 0.5
        x, y = (across - corner.x) / corner.radius, (down - corner.y) / corner.radius
        self._inside = np.hypot(x, y)[..., 0] < 1 - RIM / corner.radius
        shapes, self._fine = self._bands(picture)
        dy, dx = np.gradient(_shapes(picture), axis=(0, 1))
        moves = [-dx, -dy, -x * dx, -y * dy, y * dx - x * dy]
        columns = [shapes, *(move[self._inside].ravel() for move in moves)]
        self._solver = np.linalg.pinv(np.stack(columns, 1)).astype(np.float32)

    def fit(self, view: Pixels) -> Fit:
        shapes, fine = self._bands(view[self._window].astype(np.float32))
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
