"""AUC and average precision for a sample and all of its bootstrap resamples at once.

Each function takes a cohort's N×(1+R) weights and returns `Draws`. Draws from one cohort can be
averaged or subtracted, which gives a paired interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from briarpatch.arrays import Floats, Indices

Numbers = NDArray[np.floating[Any]]
Draws = Numbers
"""A figure on the sample itself, then on each resample: NaN where a class is missing."""

CHANCE = 0.5
FEW_PHOTOS = 200
"""With fewer, an attacker may be near chance only because it had too little to learn from."""
DECIMALS = 4


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Draws) -> Self:
        # Folding and taking the worst group can leave the figure outside its percentiles.
        ends = np.sort([draws[0], *np.nanpercentile(draws[1:], [2.5, 97.5])])
        return cls(*rounded([draws[0], ends[0], ends[-1]]))


def rounded(numbers: Numbers | Sequence[Any]) -> Any:
    """As plain floats, in lists as deep as `numbers`."""
    return np.round(np.asarray(numbers, np.float64), DECIMALS).tolist()


def auc(
    weights: Floats, members: NDArray[np.bool_], scores: Numbers, folds: Sequence[Indices] = ()
) -> Draws:
    """The chance that a member outranks another photo.

    With `folds`, only photos of one fold are compared: each fold was scored by its own vendor.
    """
    wins = pairs = np.zeros(weights.shape[1])
    for rows in folds or [np.arange(len(scores))]:
        yes, no = _tally(weights[rows], members[rows], scores[rows])
        wins = wins + (no * (yes.cumsum(0) - yes / 2)).sum(0, np.float64)
        pairs = pairs + yes.sum(0, np.float64) * no.sum(0)
    return ratio(wins, pairs)


def widened(draws: Draws) -> Draws:
    """For a cross-validated AUC, whose resamples alone give too narrow an interval.

    A photo is scored in one fold and teaches the vendors of the others. Resampling sees only the
    first of those parts, and near chance the second adds as much variance again.
    """
    return np.asarray(draws[0] + np.sqrt(2) * (draws - draws[0])).clip(0, 1)


def folded(draws: Draws) -> Draws:
    """An inverted score tells as much as an upright one."""
    return np.asarray(CHANCE + np.abs(draws - CHANCE))


def average_precision(weights: Floats, labels: Floats, logits: Numbers) -> Draws:
    """Over the photos whose label is not NaN."""
    known = ~np.isnan(labels)
    yes, no = _tally(weights[known], labels[known] == 1, logits[known])
    precision = yes.cumsum(0) / np.maximum((yes + no).cumsum(0), 1)
    return ratio((yes * precision).sum(0, np.float64), yes.sum(0))


def mean(weights: Floats, values: Numbers | NDArray[np.bool_]) -> Draws:
    return ratio(values.astype(np.float32) @ weights, weights.sum(0))


def ratio(above: Numbers, below: Numbers) -> Draws:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _tally(weights: Floats, members: NDArray[np.bool_], scores: Numbers) -> tuple[Floats, Floats]:
    """The weight of members and of others at each distinct score, from the highest down."""
    order = np.argsort(-scores)
    starts = np.unique(-scores[order], return_index=True)[1]
    yes = weights[order] * members[order, None]
    no = weights[order] - yes
    if len(starts) == len(scores):
        return yes, no
    return np.add.reduceat(yes, starts), np.add.reduceat(no, starts)
