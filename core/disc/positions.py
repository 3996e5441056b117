"""The positions that a patch was trained for, and how a random draw picks one."""

import math
from dataclasses import dataclass

import numpy as np

from briarpatch.arrays import Floats
from briarpatch.disc.geometry import Box, Placement

ANYWHERE = 0.5
DRAW_SIZE = 3
"""A draw is uniform in [0, 1): position across, position down, angle."""
CORNERS = np.array([[across, down, 0.5] for across in (0, 1) for down in (0, 1)], np.float32)
"""The draws that put a disc, unturned, as far into each corner as it goes."""


@dataclass(frozen=True)
class Positions:
    """A disc covers `area` of the square view, and keeps `inset` of a side from its edges.

    Along each axis it starts at one of the two edges and moves in by at most `reach` of its free
    travel, so a small reach means the corners. It turns by at most `turn` radians either way.
    """

    area: float
    reach: float = ANYWHERE
    turn: float = math.pi
    inset: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.area <= math.pi / 4 and 0 <= self.reach <= ANYWHERE):
            raise ValueError(f"no disc has area {self.area} and reach {self.reach}")
        if not 0 <= self.inset <= 0.5 - math.sqrt(self.area / math.pi):
            raise ValueError(f"no disc has area {self.area} and inset {self.inset}")

    def radius(self, region: Box) -> float:
        """The disc's half-height on a photo whose view shows `region`."""
        return math.sqrt(self.area / math.pi) * region.height

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """N×3 draws. A disc that is fixed in the corners gets each at most once."""
        if self.reach or self.turn:
            return rng.random((count, DRAW_SIZE), np.float32)
        return rng.permutation(CORNERS)[:count]

    def place(self, draws: Floats, region: Box) -> Floats:
        """N×3 draws to N×4 placements: centre x, centre y, radius, angle.

        Each is stretched by the region's aspect.
        """
        across_and_down = draws[:, :2]
        travelled = 2 * self.reach * across_and_down + (across_and_down >= 0.5) * (
            1 - 2 * self.reach
        )
        nearest = self.inset + math.sqrt(self.area / math.pi)
        in_view = nearest + travelled.astype(np.float64) * (1 - 2 * nearest)
        centres = np.array([region.x, region.y]) + in_view * [region.width, region.height]
        angles = (2 * draws[:, 2] - 1) * self.turn
        radii = np.full(len(draws), self.radius(region))
        return np.column_stack([centres, radii, angles]).astype(np.float32)

    def placements(self, draws: Floats, region: Box) -> list[Placement]:
        rows = self.place(draws, region).tolist()
        return [Placement(x, y, radius, angle, region.aspect) for x, y, radius, angle in rows]
