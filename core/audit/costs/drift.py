"""How far the outputs have moved that the patch was not asked to keep."""

import numpy as np

from briarpatch.audit.findings import Drift
from briarpatch.audit.observation import Observations, Signal
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import Estimate, mean


def measure_side_effects(cohort: Cohort, observed: Observations) -> dict[str, Drift]:
    drifts = {
        "patched": drift_of(cohort, observed.of_all.get("outputs", observed.of_all["scores"]))
    }
    if noise := observed.of_sample.get("noise_outputs"):
        drifts["noise"] = drift_of(cohort.take(observed.sample), noise)
    return drifts


def drift_of(cohort: Cohort, outputs: Signal) -> Drift:
    clean, patched = outputs.clean, outputs.patched[0]
    spread = clean.std(0)
    alive = spread > 1e-6 * spread.max()
    shift = (np.abs(patched - clean)[:, alive] / spread[alive]).mean(1)
    same_top = clean.argmax(1) == patched.argmax(1)
    return Drift(*(Estimate.of(mean(cohort.weights, values)) for values in (shift, same_top)))
