"""Find a patch's disc from pixels alone, at the positions that it was trained for.

A match is the share of a spot's fine detail that the patch's templates explain, as a correlation:
near 1 for a disc and much lower for anything else. A coarse search tries every position and angle
at once, and its best spot is then fitted more finely.
"""

import math
from functools import cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from briarpatch import _native
from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Box, Placement
from briarpatch.disc.positions import CORNERS, Positions

COARSE_RADIUS, FINE_RADIUS = 10, 16
INNER = 0.75
"""The part of the radius that is compared. A small crop may cut off the rest."""
ZOOMS = (0.98, 1.11)
"""How much larger the disc and its distance from the centre may have become by cropping."""
MAX_MOVES = 24
MAX_TEMPLATES = 4
"""Many more would explain most of any spot."""
WORTH_A_LOOK, FOUND = 0.62, 0.8
NOISY_WORTH_A_LOOK, NOISY_FOUND = 0.55, 0.7
"""Lower for a carrier, since no template explains its noise."""


class Match(NamedTuple):
    placement: Placement
    match: float


class _Scale:
    """The photo and the templates as they are compared when a disc has this radius."""

    def __init__(self, templates: Floats, radius: int) -> None:
        self.radius, self.reach = radius, int(INNER * radius)
        down, across = np.mgrid[-self.reach : self.reach + 1, -self.reach : self.reach + 1]
        self.inside = np.hypot(down, across) <= INNER * radius
        self.offsets = down[self.inside], across[self.inside]
        self._templates = [
            self.detail(t.transpose(1, 2, 0), 2 * radius, 2 * radius) for t in templates
        ]

    def detail(self, picture: Floats, width: int, height: int) -> Floats:
        """Broad shading is dropped, since any two smooth things correlate."""
        small = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 2))

    def spot(self, picture: Floats, placement: Placement, mirrored: bool) -> Floats:
        """The inside of a disc, turned back and flattened."""
        x, y, radius, angle, _ = placement
        cos, sin = (radius / self.radius * f(angle) for f in (math.cos, math.sin))
        turn = np.array([[cos, -sin], [sin, cos]]) * [-1 if mirrored else 1, 1]
        matrix = np.column_stack([turn, [x - 0.5, y - 0.5] - turn.sum(1) * self.reach])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(picture, matrix, self.inside.shape, flags=flags)
        return np.asarray(warped[self.inside].ravel())

    def basis(self, angle: float = 0, mirrored: bool = False) -> Floats:
        """Orthonormal columns that span the discs which are painted this way."""
        undo = Placement(self.radius, self.radius, self.radius, angle if mirrored else -angle)
        spots = [self.spot(template, undo, mirrored) for template in self._templates]
        return np.asarray(np.linalg.qr(np.stack(spots, axis=1)).Q, np.float32)


class Detector:
    def __init__(self, templates: Floats, positions: Positions, *, noisy: bool = False) -> None:
        self._positions = positions
        self._worth_a_look = NOISY_WORTH_A_LOOK if noisy else WORTH_A_LOOK
        self._found = NOISY_FOUND if noisy else FOUND
        templates = templates[:MAX_TEMPLATES]
        self._coarse, self._fine = _Scale(templates, COARSE_RADIUS), _Scale(templates, FINE_RADIUS)
        turns = np.linspace(-1, 1, 1 + math.ceil(1.2 * positions.turn * COARSE_RADIUS))
        self._poses = list(product((positions.turn * turns).tolist(), (False, True)))
        self._bank = np.hstack([self._coarse.basis(*pose) for pose in self._poses])
        self._upright = self._fine.basis()

    def find(self, view: Pixels, region: Box) -> Match | None:
        """`region` is where `view` lies on its photo, and the answer is in the photo's pixels."""
        sighting = self.best(view, region)
        return sighting if sighting and sighting.match >= self._found else None

    def find_in_a_corner(self, view: Pixels, region: Box) -> Match | None:
        """A disc that lies exactly where it was painted. This is quicker and surer than `find`."""
        matches = self._in_the_corners(view)
        best = int(matches.argmax())
        if matches[best] < self._found:
            return None
        return Match(self._positions.placements(CORNERS, region)[best], float(matches[best]))

    @property
    def thumbnail_side(self) -> int:
        """That of a view on the fine scale."""
        return round(self._fine.radius / self._positions.radius(Box(0, 0, 1, 1)))

    def suspects_a_corner(self, thumbnail: Pixels) -> bool:
        """False only if `find_in_a_corner` would find nothing on the view itself."""
        return bool(self._in_the_corners(thumbnail).max() >= self._worth_a_look)

    def _in_the_corners(self, view: Pixels) -> Floats:
        side, (across, down) = self.thumbnail_side, self._corner_spots
        detail = self._fine.detail(view.astype(np.float32), side, side)
        sampled = cv2.remap(detail, across, down, cv2.INTER_LINEAR)
        spots = np.asarray(sampled, np.float32).reshape(len(CORNERS), -1)
        explained = np.square(np.einsum("ni,ik->nk", spots, self._upright)).sum(1)
        return np.asarray(np.sqrt(explained / _energy(spots)))

    @cached_property
    def _corner_spots(self) -> tuple[Floats, Floats]:
        """Where each corner's pixels lie in a thumbnail."""
        side = self.thumbnail_side
        x, y, radius, _ = self._positions.place(CORNERS, Box(0, 0, side, side)).T[..., None]
        down, across = (
            np.array(self._fine.offsets, np.float32)[:, None] * radius / self._fine.radius
        )
        return x - 0.5 + across, y - 0.5 + down

    def find_turned(self, view: Pixels, region: Box) -> Placement | None:
        """A disc that lies on its side or upside down."""
        for turns in 1, 2, 3:
            if match := self.find(np.ascontiguousarray(np.rot90(view, turns)), Box(0, 0, 1, 1)):
                x, y, radius = match.placement[:3]
                for _ in range(turns):
                    x, y = 1 - y, x
                centre = region.x + x * region.width, region.y + y * region.height
                return Placement(
                    *centre, radius * region.height, turns * math.pi / 2, region.aspect
                )
        return None

    def best(self, view: Pixels, region: Box) -> Match | None:
        side = len(view)
        radius = self._positions.radius(Box(0, 0, side, side)) * sum(ZOOMS) / 2
        if radius == 0:
            return None
        picture = view.astype(np.float32)
        (start, match), mirrored = self._search(picture, radius)
        if match < self._worth_a_look:
            return None
        (x, y, radius, angle, _), match = self._refine(picture, start, mirrored)
        across, down = region.width / side, region.height / side
        x, y = region.x + x * across, region.y + y * down
        return Match(Placement(x, y, radius * down, angle, region.aspect), match)

    def _search(self, picture: Floats, radius: float) -> tuple[Match, bool]:
        scale = self._coarse
        side = round(len(picture) * scale.radius / radius)
        detail = scale.detail(picture, side, side)
        rows, columns = np.meshgrid(self._stops(side), self._stops(side))
        down, across = scale.offsets
        indices = (rows.reshape(-1, 1) + down) * side + columns.reshape(-1, 1) + across
        spots = detail.reshape(-1, 3).take(indices, axis=0).reshape(rows.size, -1)
        # NumPy's and OpenCV's products wake threads that then spin beside a batch's workers.
        parts = _native.product(spots, self._bank)
        explained = np.square(parts).reshape(rows.size, len(self._poses), -1).sum(2)
        matches = np.sqrt(explained / _energy(spots)[:, None])
        spot, pose = np.unravel_index(matches.argmax(), matches.shape)
        angle, mirrored = self._poses[pose]
        x, y = ((at.flat[spot] + 0.5) * len(picture) / side for at in (columns, rows))
        return Match(Placement(x, y, radius, angle), matches[spot, pose]), mirrored

    def _stops(self, length: int) -> list[int]:
        """The pixels along one axis where a disc's centre can be."""
        radius, reach = self._coarse.radius, self._coarse.reach
        nearest = radius + self._positions.inset * length
        deepest = nearest + self._positions.reach * (length - 2 * nearest) + 0.5
        stops = range(reach, length - reach)
        return [stop for stop in stops if min(stop, length - 1 - stop) <= deepest]

    def _refine(self, picture: Floats, start: Placement, mirrored: bool) -> Match:
        scale = self._fine
        side = round(len(picture) * scale.radius / start.radius)
        detail = scale.detail(picture, side, side)
        to_view = np.array([len(picture) / side] * 3 + [1])

        def match(guess: Floats) -> float:
            spot = scale.spot(detail, Placement(*guess.tolist()), mirrored)
            return math.sqrt(np.square(spot @ self._upright).sum() / _energy(spot))

        best = np.array(start[:4]) / to_view
        moves = np.vstack([np.eye(4), -np.eye(4)]) * [1, 1, 1, 1 / scale.radius]
        for stride in (0.6, 0.2):
            for _ in range(MAX_MOVES):
                nearby = max([best, *(best + stride * moves)], key=match)
                if nearby is best:
                    break
                best = nearby
        return Match(Placement(*(best * to_view).tolist()), match(best))


def _energy(spots: Floats) -> Floats:
    """With a floor of about one grey level, so that a flat area matches nothing."""
    return np.asarray(np.einsum("...i,...i", spots, spots) + 0.25 * spots.shape[-1])
