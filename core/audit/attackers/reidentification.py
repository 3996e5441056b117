"""Whether a vendor can tell that two protected copies come from the same photo."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from briarpatch.arrays import Indices
from briarpatch.audit.findings import Reidentification
from briarpatch.audit.observation import Observations
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import Estimate, Numbers, mean, rounded

FAINTEST = 1e-10
"""A direction with less than this share of the greatest variance is taken for rounding."""


def reidentify(sample: Cohort, observed: Observations, pixels: Indices) -> Reidentification | None:
    """Look up each sampled photo's second copy among everybody's first.

    `pixels` numbers the photos, with one number for duplicates. The vendor tries three measures
    of distance, and keeps the best.
    """
    if "copies" not in observed.of_sample:
        return None
    firsts, copies = observed.of_all["scores"].patched[0], observed.of_sample["copies"].patched
    centre, spread = firsts.mean(0, np.float64), np.maximum(firsts.std(0), 1e-12)
    known, copies = (firsts - centre) / spread, (copies - centre) / spread

    learnt = np.empty(len(observed.sample), np.int64)
    for fit, held_out in sample.splits():
        # Other photos' copies show what changes between copies, and so should count for little.
        wobble = np.concatenate(copies[:, fit] - copies[:, fit].mean(0))
        learnt[held_out] = _nearest(copies[1, held_out], known, _whitener(wobble))
    nearest = {
        "standardised": _nearest(copies[1], known, np.eye(len(centre))),
        "whitened": _nearest(copies[1], known, _whitener(known)),
        "learnt": learnt,
    }
    own = pixels[observed.sample]
    found = {name: mean(sample.weights, pixels[rows] == own) for name, rows in nearest.items()}
    return Reidentification(
        found=Estimate.of(max(found.values(), key=lambda draws: draws[0])),
        chance=float(np.bincount(pixels)[own].mean() / len(pixels)),
        photos=len(own),
        among=len(pixels),
        distances={name: rounded(draws[0]) for name, draws in found.items()},
    )


def _nearest(queries: Numbers, known: Numbers, axes: Numbers) -> Indices:
    return np.asarray(pairwise_distances_argmin(queries @ axes, known @ axes))


def _whitener(centred: Numbers) -> Numbers:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.asarray(axes / np.sqrt(np.maximum(variances, FAINTEST * (variances.max() or 1))))
