"""Choose trained positions on a photo, for one disc or several."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from briarpatch.disc.geometry import SOFT_EDGE, Box, Placement
from briarpatch.disc.positions import DRAW_SIZE, Positions
from briarpatch.errors import PhotoError

QUARTERS = 4
DRAWS_TO_TRY = 4096
ROOM = 0.25
"""How much of a box's size the disc stays away from it, if it can: ears and hair lie there."""

Point = tuple[float, float]
Numbers = NDArray[np.float64]

# Along each axis, the lower half of the draws starts from one edge and the upper from the other.
_ENDS_OF_THE_HALVES = np.array([0, 0.5 - 1e-7, 0.5, 1], np.float32)


class Site(NamedTuple):
    """Where one disc may lie on a photo."""

    positions: Positions
    region: Box


class _Candidate(NamedTuple):
    quarter: int
    placement: Placement
    costs: list[float]
    """In order of weight."""


def choose_placements(
    name: str,
    sites: Sequence[Site],
    rng: np.random.Generator,
    keep_clear: Sequence[Box] = (),
    avoid: Sequence[Box] = (),
    aim: Point | None = None,
) -> list[Placement]:
    """Random positions, each in a quarter of its own, that cover least of `avoid` together.

    Each box counts by the share of it that is covered, so a small face matters as a large one does.
    Of choices that are equally good, those that leave room around the boxes come first. The first
    disc goes as near to `aim` as it can, even onto a box to avoid.
    """
    count = DRAWS_TO_TRY if keep_clear or avoid or aim or len(sites) > 1 else 1
    options = [
        _best_of_each_quarter(site, rng, count, keep_clear, avoid, None if index else aim)
        for index, site in enumerate(sites)
    ]
    if not all(options):
        raise PhotoError(
            f"{name}: no position is left for the disc: "
            "each one that the patch was trained for touches a keep-clear box"
        )
    if len(sites) <= QUARTERS:
        for choice in sorted(filter(_in_different_quarters, product(*options)), key=_total_costs):
            placements = [each.placement for each in choice]
            if not any(one.overlaps(other) for one, other in combinations(placements, 2)):
                return placements
    clear = ", clear of the others and of the keep-clear boxes" if keep_clear else ""
    raise PhotoError(
        f"{name}: has no room for {len(sites)} discs: each needs a corner of its own{clear}"
    )


def _best_of_each_quarter(
    site: Site,
    rng: np.random.Generator,
    count: int,
    keep_clear: Sequence[Box],
    avoid: Sequence[Box],
    aim: Point | None,
) -> list[_Candidate]:
    positions, region = site
    draws = positions.draw(rng, count)
    discs = np.column_stack([positions.place(draws, region), np.full(len(draws), region.aspect)])
    quarters = (draws[:, :2] >= 0.5) @ np.array([2, 1])
    costs = np.zeros((len(discs), 4))
    if aim:
        nearest = [moved_towards(Placement(*discs[0]), aim, [zone]) for zone in centre_zones(*site)]
        discs[:, :2] = np.array(nearest)[quarters, :2]
        costs[:, 0] = np.linalg.norm(discs[:, :2] - aim, axis=1)
    for box in avoid:
        costs[:, 1] += _shares(discs, box)
        costs[:, 2] += _shares(discs, _with_room(box))
    costs[:, 3] = rng.random(len(discs))
    order = np.lexsort(costs.T[::-1])
    for box in keep_clear:
        order = order[~_touching(discs[order], box)]
    _, firsts = np.unique(quarters[order], return_index=True)
    return [
        _Candidate(int(quarters[i]), Placement(*discs[i].tolist()), costs[i].tolist())
        for i in order[firsts]
    ]


def _in_different_quarters(choice: Sequence[_Candidate]) -> bool:
    return len({each.quarter for each in choice}) == len(choice)


def _total_costs(choice: Sequence[_Candidate]) -> list[float]:
    return list(map(sum, zip(*(each.costs for each in choice), strict=True)))


def largest_share(placement: Placement, boxes: Sequence[Box]) -> float:
    """How much of a box the disc covers at worst, from 0 to 1."""
    return max((_shares(np.array([placement]), box).item() for box in boxes), default=0.0)


def centre_zones(positions: Positions, region: Box) -> list[Box]:
    """The four boxes, which may touch, in which the disc's centre was trained to lie."""
    stops = positions.place(np.tile(_ENDS_OF_THE_HALVES[:, None], DRAW_SIZE), region)
    across, down = (stops[:, axis].reshape(2, 2).tolist() for axis in (0, 1))
    return [
        Box(left, top, right - left, bottom - top)
        for (left, right), (top, bottom) in product(across, down)
    ]


def moved_towards(disc: Placement, point: Point, zones: list[Box]) -> Placement:
    nearest = np.array([np.clip(point, zone.edges[:2], zone.edges[2:]) for zone in zones])
    x, y = nearest[np.linalg.norm(nearest - point, axis=1).argmin()].tolist()
    return disc._replace(x=x, y=y)


def _with_room(box: Box) -> Box:
    across, down = ROOM * box.width, ROOM * box.height
    return Box(box.x - across, box.y - down, box.width + 2 * across, box.height + 2 * down)


def _as_unit_discs(discs: Numbers, box: Box) -> Numbers:
    """The box's four edges, for each of N×5 placements, where its paint is the unit disc."""
    x, y, radius, _, stretch = discs.T
    centre, reach = np.array([x, y, x, y]), np.array([radius * stretch, radius] * 2) + SOFT_EDGE
    return np.asarray((np.array(box.edges)[:, None] - centre) / reach)


def _touching(discs: Numbers, box: Box) -> NDArray[np.bool_]:
    """`Placement.touches` for N×5 placements."""
    left, top, right, bottom = _as_unit_discs(discs, box)
    return np.asarray(np.hypot(np.clip(0, left, right), np.clip(0, top, bottom)) < 1)


def _shares(discs: Numbers, box: Box) -> Numbers:
    """The share of `box` under each of N×5 discs. A box with no area is covered or it is not."""
    touching = _touching(discs, box)
    shares = touching.astype(np.float64)
    if box.width * box.height > 0 and touching.any():
        left, top, right, bottom = _as_unit_discs(discs[touching], box)
        corners = np.array([left, right, right, left]), np.array([top, top, bottom, bottom])
        area = np.einsum("k,kn", [1, -1, 1, -1], _area_to_corner(*corners))
        shares[touching] = np.clip(area / ((right - left) * (bottom - top)), 0, 1)
    return shares


def _area_to_corner(x: Numbers, y: Numbers) -> Numbers:
    """The signed area of the unit disc that lies in the rectangle from its centre to (x, y)."""
    width, height = np.minimum(np.abs([x, y]), 1)
    level = np.minimum(width, np.sqrt(1 - height**2))  # where the rim comes below the rectangle

    def under_rim(end: Numbers) -> Numbers:
        return np.asarray(end * np.sqrt(1 - end**2) + np.arcsin(end)) / 2

    area = level * height + under_rim(width) - under_rim(level)
    return np.asarray(np.sign(x * y) * area)
