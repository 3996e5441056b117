import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from sklearn.metrics import average_precision_score, roc_auc_score

from briarpatch.audit.costs.drift import drift_of
from briarpatch.audit.costs.parity import measure_parity
from briarpatch.audit.observation import Signal
from briarpatch.stats.cohort import Cohort, link
from briarpatch.stats.estimates import Estimate, auc, average_precision

GROUPS = np.arange(300) % 2
COHORT = Cohort(GROUPS, np.arange(300))


@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_each_resample_agrees_with_scikit_learn(decimals):
    scores = (np.random.default_rng(0).normal(size=300) + GROUPS).round(decimals)
    labels = np.where(np.arange(300) < 20, np.nan, GROUPS)
    aucs = auc(COHORT.weights, GROUPS == 1, scores)
    precisions = average_precision(COHORT.weights, labels, scores)
    for draw, weights in enumerate(COHORT.weights.T[:4]):
        assert aucs[draw] == pytest.approx(roc_auc_score(GROUPS, scores, sample_weight=weights))
        expected = average_precision_score(GROUPS[20:], scores[20:], sample_weight=weights[20:])
        assert precisions[draw] == pytest.approx(expected, abs=1e-5)


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    rng, truth = np.random.default_rng(0), 0.7602  # of two unit normals that lie 1 apart
    samples = (rng.normal(size=300) + GROUPS for _ in range(150))
    estimates = [Estimate.of(auc(COHORT.weights, GROUPS == 1, scores)) for scores in samples]
    assert 0.89 < np.mean([each.low < truth < each.high for each in estimates]) < 0.99


def test_repeating_photos_does_not_narrow_an_interval():
    scores = np.random.default_rng(0).normal(size=300)
    fourfold = Cohort(GROUPS.repeat(4), np.arange(300).repeat(4))
    once = Estimate.of(auc(COHORT.weights, GROUPS == 1, scores))
    assert Estimate.of(auc(fourfold.weights, fourfold.groups == 1, scores.repeat(4))) == once


def test_units_join_through_any_identity():
    assert link("aabcd", [1, 2, 2, 3, 4]).tolist() == [0, 0, 0, 1, 2]


def test_parity_gaps_and_their_intervals_follow_fairlearn():
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.3
    logits = rng.normal(size=300) + truth + GROUPS
    parity = measure_parity(COHORT, ["a", "b"], truth.astype(np.float32), logits)
    decision = logits >= np.sort(logits)[-truth.sum()]
    for gap, metric in (
        (parity.demographic_parity, demographic_parity_difference),
        (parity.equalised_odds, equalized_odds_difference),
    ):
        expected = metric(truth, decision, sensitive_features=GROUPS)
        assert gap.value == pytest.approx(expected, abs=1e-4)
        assert 0 < gap.low < gap.value < gap.high
        assert (gap.low + gap.high) / 2 == pytest.approx(expected, abs=0.04)
    assert parity.selected["b"] > parity.selected["a"]


def test_drift_is_in_standard_deviations():
    clean = np.random.default_rng(0).normal(size=(300, 5)) * [1, 2, 3, 4, 0]
    drift = drift_of(COHORT, Signal(clean, (clean + 0.5 * clean.std(0))[None]))
    assert drift.shift.value == pytest.approx(0.5)
    assert 0.5 < drift.same_top.value < 1
