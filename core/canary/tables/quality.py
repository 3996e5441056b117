"""How like the real table a synthetic one is. docs/canaries.md names its three parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from briarpatch.arrays import Indices
from briarpatch.canary.tables.cells import meaning, number, shape
from briarpatch.canary.tables.columns import are_categories
from briarpatch.stats.estimates import Numbers
from briarpatch.tables.reading import Cells, columns_of

MOST_ROWS = 50_000
COMMON, MOST_COMMON = 10, 1000
"""A value in this many real rows has a bin to itself, for at most that many values."""
QUANTILES = 20
FAINT_ASSOCIATION = 0.1
COMPONENTS, COMPONENT_BINS = 5, 20


@dataclass(frozen=True)
class Quality:
    """Each from 0 to 100. The score is the mean of the rest."""

    score: float
    distributions: float
    correlations: float
    components: float


class ColumnYardstick:
    """What a real column's values are like."""

    def __init__(self, cells: Sequence[str]) -> None:
        counts = Counter(map(meaning, cells))
        common = [value for value, count in counts.most_common(MOST_COMMON) if count >= COMMON]
        self._own_bins = {value: index for index, value in enumerate(common)}
        self.numbers = np.array([n for n in map(number, cells) if n is not None])
        self.is_numeric = 2 * len(self.numbers) > sum(map(bool, cells))
        inner = np.linspace(0, 1, QUANTILES + 1)[1:-1]
        self._edges = np.quantile(self.numbers, inner) if self.is_numeric else np.empty(0)
        self.size = len(common) + len(self._edges) + 2

        self._values = set(cells)
        self._is_category = not self.is_numeric and are_categories(len(self._values), len(cells))
        self._shortest = min(map(len, self._values))

    def bins(self, cells: Sequence[str]) -> Indices:
        found = {cell: self._bin(cell) for cell in set(cells)}
        return np.array([found[cell] for cell in cells])

    def admits(self, cell: str) -> bool:
        if self._is_category:
            return cell in self._values
        return len(cell) >= self._shortest and shape(cell) in self._shapes

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(shape, self._values))

    def _bin(self, cell: str) -> int:
        if (own := self._own_bins.get(meaning(cell))) is not None:
            return own
        if not self.is_numeric or (value := number(cell)) is None:
            return self.size - 1
        return len(self._own_bins) + int(self._edges.searchsorted(value))


class Yardstick:
    """The real table, as synthetic rows are compared with it."""

    def __init__(self, rows: Sequence[Cells]) -> None:
        self.columns = [ColumnYardstick(cells) for cells in columns_of(rows)]
        self._real = self._bins(rows)
        self._associations = _associations(self._real)
        self._commonest = [np.argsort(-np.bincount(bins))[:COMPONENT_BINS] for bins in self._real]
        indicators = self._indicators(self._real)
        self._axes = np.linalg.eigh(np.atleast_2d(np.cov(indicators.T)))[1][:, -COMPONENTS:]
        self._projections = self._project(self._real)

    def is_valid(self, row: Cells) -> bool:
        return all(map(ColumnYardstick.admits, self.columns, row))

    def quality(self, rows: Sequence[Cells]) -> Quality:
        bins = self._bins(rows)
        ours, theirs = self._associations, _associations(bins)
        strength = max(np.maximum(ours, theirs).sum(), FAINT_ASSOCIATION * max(1, len(ours)))
        parts = 100 * np.array(
            [
                np.mean(list(map(overlap, self._real, bins))),
                1 - np.abs(ours - theirs).sum() / strength,
                1 - np.mean(list(map(_kolmogorov, self._projections, self._project(bins)))),
            ]
        )
        return Quality(*np.round([parts.mean(), *parts], 1).tolist())

    def _bins(self, rows: Sequence[Cells]) -> list[Indices]:
        spread = rows[:: -(-len(rows) // MOST_ROWS)]
        return list(map(ColumnYardstick.bins, self.columns, columns_of(spread)))

    def _indicators(self, bins: list[Indices]) -> Numbers:
        pairs = zip(bins, self._commonest, strict=True)
        return np.hstack([column[:, None] == kept for column, kept in pairs], dtype=np.float32)

    def _project(self, bins: list[Indices]) -> Numbers:
        # Rounded, since most rows tie and a last bit of difference would part them.
        return np.asarray(np.round(self._indicators(bins) @ self._axes, 6).T)


def overlap(ours: Indices, theirs: Indices) -> float:
    """One less the total variation distance between two samples of bins."""
    size = max(ours.max(), theirs.max()) + 1
    shares = [np.bincount(bins, minlength=size) / len(bins) for bins in (ours, theirs)]
    return float(np.minimum(*shares).sum())


def _associations(bins: list[Indices]) -> Numbers:
    return np.array([_cramers_v(first, second) for first, second in combinations(bins, 2)])


def _cramers_v(first: Indices, second: Indices) -> float:
    """With the part that chance alone gives taken away, so that sample sizes may differ."""
    width = second.max() + 1
    cells, together = np.unique(first * width + second, return_counts=True)
    down, across = np.bincount(first), np.bincount(second)
    phi_squared = (together**2 / (down[cells // width] * across[cells % width])).sum() - 1
    freedoms = np.count_nonzero(down) - 1, np.count_nonzero(across) - 1
    if not min(freedoms):
        return 0.0
    excess = phi_squared - freedoms[0] * freedoms[1] / (len(first) - 1)
    return float(np.sqrt(max(excess, 0) / min(freedoms)))


def _kolmogorov(ours: Numbers, theirs: Numbers) -> float:
    points = np.union1d(ours, theirs)
    below = [
        np.sort(sample).searchsorted(points, "right") / len(sample) for sample in (ours, theirs)
    ]
    return float(np.abs(below[0] - below[1]).max())
