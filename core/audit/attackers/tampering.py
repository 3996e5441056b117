"""What someone who has found the disc can do with it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Box, Placement

MARGIN = 2.5
"""In pixels of the view: resizing and compression smear the disc's edge."""
INPAINT_RADIUS = 3
SAMPLES_ACROSS = 20
INSIDE = 0.9


def paint_out(view: Pixels, region: Box, disc: Placement) -> Pixels:
    """`view`, which shows `region` of a photo, with the disc filled in from around it."""
    centres = (np.arange(len(view)) + 0.5) / len(view)
    across = (region.x + centres * region.width - disc.x) / disc.stretch
    down = region.y + centres * region.height - disc.y
    reach = disc.radius + MARGIN * region.height / len(view)
    mask = (np.hypot(across, down[:, None]) <= reach).astype(np.uint8)
    return np.asarray(cv2.inpaint(view, mask, INPAINT_RADIUS, cv2.INPAINT_TELEA), np.uint8)


def pool_outside(tokens: Floats, region: Box, disc: Placement) -> Floats:
    """The mean of the rows×columns×D tokens whose part of `region` the disc does not touch."""
    gaps = distances_to_tokens(tokens.shape[:2], region, disc)
    # If the disc touches every token, the farthest is the best that there is.
    return np.asarray(tokens[gaps >= min(disc.radius, gaps.max())].mean(0))


def distances_to_tokens(grid: Sequence[int], region: Box, disc: Placement) -> Floats:
    """From the disc's centre to the nearest point of each cell of a rows×columns grid."""
    rows, columns = grid
    width, height = region.width / columns, region.height / rows
    lefts, tops = region.x + width * np.arange(columns), region.y + height * np.arange(rows)
    across = (np.clip(disc.x, lefts, lefts + width) - disc.x) / disc.stretch
    down = np.clip(disc.y, tops, tops + height) - disc.y
    return np.asarray(np.hypot(across, down[:, None]))


def cut_out(view: Pixels, region: Box, disc: Placement) -> Floats:
    """The colours on a grid inside the disc, which turns with it."""
    steps = np.linspace(-1, 1, SAMPLES_ACROSS)
    grid = steps + 1j * steps[:, None]
    turn = complex(math.cos(disc.angle), math.sin(disc.angle))
    offsets = INSIDE * disc.radius * turn * grid[None, np.abs(grid) <= 1]
    columns = (disc.x + offsets.real * disc.stretch - region.x) * len(view) / region.width - 0.5
    rows = (disc.y + offsets.imag - region.y) * len(view) / region.height - 0.5
    colours = cv2.remap(view, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR)
    return colours.ravel().astype(np.float32)
