"""Controls: made-up scores and embeddings whose leak is known."""

import numpy as np
import pytest

from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import Estimate
from briarpatch.stats.probes import CANDIDATES, Probe
from briarpatch.stats.vendors import retrained_auc

COUNT, WIDTH = 600, 48
GROUPS = np.arange(COUNT) % 2
COHORT = Cohort.of_strangers(GROUPS)


def collapsed(gap):
    """Eight loud directions of noise, and the groups `gap` apart in a very faint one."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(COUNT, WIDTH))
    latent[:, -1] += gap * GROUPS
    latent[:, 8:] *= 1e-4
    return (latent @ np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0]).astype(np.float32)


def test_a_signal_that_is_merely_small_is_found():
    assert Probe(COHORT, "shrunk", collapsed(2)).auc[0] < 0.6
    assert retrained_auc(collapsed(2), GROUPS) > 0.85
    assert retrained_auc(collapsed(0), GROUPS) < 0.58


def test_the_figure_is_that_of_the_group_that_is_easiest_to_tell():
    groups = np.arange(COUNT) % 6
    scores = np.random.default_rng(0).normal(size=(COUNT, 3)) + np.outer(groups == 4, [4, 0, 0])
    assert retrained_auc(scores, groups) > 0.95


def test_a_group_of_two_and_a_missing_group_are_enough():
    groups = np.array([0] * 8 + [2] * 2)
    assert retrained_auc(np.float32(groups[:, None]), groups) == 1


@pytest.mark.parametrize("name", ["trees", "kernel", "network"])
def test_a_non_linear_probe_sees_what_no_line_separates(name):
    scores = np.random.default_rng(0).normal(size=(COUNT, 3)) * (1 + 2 * GROUPS[:, None])
    assert Probe(COHORT, name, scores).auc[0] > 0.85
    assert retrained_auc(scores, GROUPS) < 0.6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CANDIDATES)
def test_a_constant_gives_chance(name):
    cohort = Cohort.of_strangers(np.arange(60) % 3)
    assert Probe(cohort, name, np.ones((60, 20), np.float32)).auc[0] == pytest.approx(0.5, abs=0.06)


def test_a_retrained_vendors_interval_holds_chance_as_often_as_it_claims():
    rng, cohort = np.random.default_rng(0), Cohort.of_strangers(np.arange(200) % 2)
    samples = rng.normal(size=(200, 200, 8))
    estimates = [Estimate.of(Probe(cohort, "linear", scores).auc) for scores in samples]
    assert 0.92 < np.mean([each.low < 0.5 < each.high for each in estimates]) < 0.99
