"""`Positions.place` and `paint_disc` as ONNX operators."""

import math

import numpy as np

from briarpatch.disc.positions import Positions
from briarpatch.export.onnx.builder import Value
from briarpatch.export.onnx.view import Region, Span

FIXED_POINT = 1024
SOFT_EDGE_ONE_IN = 32
"""The soft edge widens with the disc: to this share of a region that is 16 pixels high."""


def place(draws: Value, region: Region, positions: Positions) -> Value:
    """N×3 draws to N×4 placements, each of which is stretched by the region's aspect."""
    share = math.sqrt(positions.area / math.pi)
    nearest, radius = positions.inset + share, region.down.length * share
    across, down, turn = (draws.pick(column, axis=1).reshape(-1, 1) for column in range(3))

    def centre(draw: Value, span: Span) -> Value:
        middle = 1 - 2 * positions.reach
        travelled = draw * (2 * positions.reach) + middle - (draw < 0.5) * middle
        return span.start + (travelled * (1 - 2 * nearest) + nearest) * span.length

    x, y = centre(across, region.across), centre(down, region.down)
    return x.apply("Concat", y, turn * 0 + radius, (turn * 2 - 1) * positions.turn, axis=1)


def paint(
    pixels: Value, discs: Value, placements: Value, region: Region, positions: Positions
) -> Value:
    """Paint N×3×P×P discs on N×H×W×3 floats, ready for a cast that truncates.

    Only a window around each disc is sampled and blended, so a large photo costs a few copies.
    """
    x, y, radius, angle = (placements.pick(part, axis=1).reshape(-1, 1, 1, 1) for part in range(4))
    columns = _window(x - radius * region.aspect, region.across, positions)
    rows = _window(y - radius, region.down, positions).transpose(0, 2, 1, 3)

    across = (columns.cast(np.float32) + 0.5 - x) / region.aspect
    down = rows.cast(np.float32) + 0.5 - y
    cos, sin = angle.apply("Cos") / radius, angle.apply("Sin") / radius
    grid = (across * cos + down * sin).apply("Concat", down * cos - across * sin, axis=3)
    colours = (discs * 255).apply("GridSample", grid, padding_mode="border").transpose(0, 2, 3, 1)
    coverage = (radius + 0.5 - (across * across + down * down).apply("Sqrt")).clip(0, 1)

    photos = pixels.side(0).arange().reshape(-1, 1, 1, 1)
    indices = (photos * region.down.side + rows) * region.across.side + columns
    flat = pixels.reshape(-1, 3)
    behind = flat.apply("Gather", indices.apply("Squeeze", [3]))
    painted = flat.apply("ScatterND", indices, behind + (colours - behind) * coverage + 0.5)
    return painted.apply("Reshape", pixels.apply("Shape"))


def _window(edge: Value, span: Span, positions: Positions) -> Value:
    """N×1×D×1 pixel indices that hold a disc which starts at `edge`, all inside the photo."""
    share = math.ceil(2 * FIXED_POINT * math.sqrt(positions.area / math.pi))
    margin = span.whole_length / SOFT_EDGE_ONE_IN + 2
    length = (span.whole_length * share / FIXED_POINT + margin * 2).apply("Min", span.side)
    first = (edge.cast(np.int64) - margin + 1).clip(0, span.side - length)
    return first + length.arange().reshape(-1, 1)
