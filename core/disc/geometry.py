"""Shapes on an upright photo, in pixels: x right, y down, (0, 0) at the top left corner."""

import math
from typing import NamedTuple

__all__ = ["Box", "Placement"]

SOFT_EDGE = 1
"""How many pixels the paint reaches past the rim."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, as Pillow takes them."""
        return self.x, self.y, self.x + self.width, self.y + self.height

    @property
    def aspect(self) -> float:
        return self.width / self.height


class Placement(NamedTuple):
    """A disc's centre and radius, and its clockwise turn in radians.

    The disc is turned, and then widened by `stretch`: its half-height is `radius`. That is the
    ellipse which an encoder that squashes photos turns back into the disc.
    """

    x: float
    y: float
    radius: float
    angle: float
    stretch: float = 1.0

    @property
    def bounds(self) -> Box:
        half_width = self.radius * self.stretch
        return Box(self.x - half_width, self.y - self.radius, 2 * half_width, 2 * self.radius)

    def touches(self, box: Box) -> bool:
        left, top, right, bottom = box.edges
        across = max(left - self.x, self.x - right, 0) / (self.radius * self.stretch + SOFT_EDGE)
        down = max(top - self.y, self.y - bottom, 0) / (self.radius + SOFT_EDGE)
        return math.hypot(across, down) < 1

    def overlaps(self, other: "Placement") -> bool:
        """It may say so of two that come close along a diagonal, but misses none."""
        return self.touches(other.bounds) and other.touches(self.bounds)
