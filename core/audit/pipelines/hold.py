"""On how many photos the disc does nothing, and what a vendor then finds."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.preprocessing import normalize

from briarpatch.arrays import Floats
from briarpatch.audit.attackers.referee import Attacker, Referee
from briarpatch.audit.costs.tasks import TaskVendor
from briarpatch.audit.findings import PipelineFigures
from briarpatch.audit.observation import Signal
from briarpatch.audit.pipelines.loaders import PIPELINES
from briarpatch.stats.estimates import Estimate, rounded

FAMILY = "The data owner's pipeline"
STILL_ALIKE = 0.3
"""A correlation with the clean embedding, over which a disc has lost its hold."""


def measure_pipelines(
    referee: Referee, vendors: Mapping[str, TaskVendor], seen: Mapping[str, Signal]
) -> dict[str, PipelineFigures]:
    return {
        key: PipelineFigures(
            lost=_share(is_lost(scores.clean, scores.patched[0])),
            linear=referee.retrained(Attacker(FAMILY, *PIPELINES[key]), scores, "linear"),
            tasks={task: vendor.before_and_after(scores) for task, vendor in vendors.items()},
        )
        for key, scores in seen.items()
    }


def is_lost(clean: Floats, patched: Floats, usual: Floats | None = None) -> NDArray[np.bool_]:
    """Whether each embedding stands out from the `usual` in the way that its clean self does."""
    spread = np.maximum(clean.std(0), 1e-12)
    usual = np.median(patched, 0) if usual is None else usual
    before, after = (
        normalize(off / spread) for off in (clean - np.median(clean, 0), patched - usual)
    )
    return np.asarray(np.einsum("nd,nd->n", before, after) > STILL_ALIKE)


def _share(flags: NDArray[np.bool_]) -> Estimate:
    """With Wilson's interval: resampling would say that none of 200 means none at all."""
    test = binomtest(int(flags.sum()), len(flags))
    return Estimate(*rounded([test.statistic, *test.proportion_ci(method="wilson")]))
