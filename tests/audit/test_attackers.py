"""Controls: made-up scores whose leak is known."""

import numpy as np
import pytest

from briarpatch.audit.attackers import circumstances
from briarpatch.audit.attackers.learning_curve import measure_learning_curve
from briarpatch.audit.attackers.original import OriginalVendor
from briarpatch.audit.attackers.referee import Referee, judge
from briarpatch.audit.attackers.reidentification import reidentify
from briarpatch.audit.attackers.scores import (
    averaging_copies,
    averaging_people,
    from_the_paper,
    linear,
    nonlinear,
    stronger,
)
from briarpatch.audit.attackers.subgroups import measure_subgroup
from briarpatch.audit.attackers.tampering import cut_out, paint_out, pool_outside
from briarpatch.audit.findings import AttackVerdict
from briarpatch.audit.observation import Observations, Signal
from briarpatch.disc.geometry import Box, Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import Estimate
from briarpatch.stats.vendors import retrained_auc
from briarpatch.tables.labels import Labels

COUNT, NAMES = 600, ["woman", "man", "age"]
GROUPS = np.arange(COUNT) % 2
SIGNAL = np.outer(2 * GROUPS - 1, [-1, 1, 0]).astype(np.float32)


def noise(seed, *copies):
    return np.random.default_rng(seed).normal(size=(*copies, COUNT, 3)).astype(np.float32)


CLEAN = SIGNAL + noise(0)


def referee(groups=GROUPS, units=None):
    return Referee(Cohort(groups, np.arange(len(groups)) if units is None else units))


def the_papers(referee, scores):
    vendor = OriginalVendor.choose(scores.clean, referee.cohort.groups, NAMES)
    return dict(from_the_paper(referee, scores, vendor))


def verdicts(attacks):
    return {attack.verdict for attack in attacks.values()}


def test_scores_that_tell_nothing_hold_every_vendor():
    found = the_papers(referee(), Signal(CLEAN, noise(1, 3)))
    assert verdicts(found) == {AttackVerdict.NEAR_CHANCE}
    assert found["linear"].clean.value == pytest.approx(retrained_auc(CLEAN, GROUPS), abs=1e-3)
    assert "man − woman" in found["original"].method


def test_shuffled_labels_give_chance():
    shuffled = referee(np.random.default_rng(1).permutation(GROUPS))
    scores = Signal(CLEAN, CLEAN[None])
    found = the_papers(shuffled, scores) | dict(stronger(shuffled, scores))
    for each in found.values():
        assert each.patched.value == pytest.approx(0.5, abs=0.07)


def test_an_inverted_score_is_caught():
    found = the_papers(referee(), Signal(CLEAN, -CLEAN[None]))
    assert verdicts(found) == {AttackVerdict.NOT_HELD}
    assert found["original"].patched == found["original"].clean
    assert found["cross"].patched.value < 0.1  # cross-validated, so not folded


def test_only_the_non_linear_vendor_sees_a_difference_in_spread():
    scores = Signal(CLEAN, noise(1, 1) * (1 + 2 * GROUPS[:, None]))
    assert linear(referee(), scores).patched.value < 0.6
    assert nonlinear(referee(), scores).verdict is AttackVerdict.NOT_HELD


def test_averaging_finds_what_one_photo_hides():
    scores, people = Signal(CLEAN, 0.15 * SIGNAL + noise(1, 5)), np.arange(COUNT) % 120
    judged = referee(units=people)
    for averaged in averaging_copies(judged, scores), averaging_people(judged, scores, people):
        assert averaged.patched.value > linear(judged, scores).patched.value + 0.08


def test_a_probe_cannot_win_by_remembering_people():
    people = np.arange(COUNT) % 60
    scores = Signal(CLEAN, noise(1)[people][None])
    assert nonlinear(referee(), scores).patched.value > 0.9
    assert nonlinear(referee(units=people), scores).patched.value < 0.7


def test_use_by_one_group_shows_even_when_use_by_all_does_not():
    labels = Labels(None, [None] * COUNT, "sex", ["f", "m"], GROUPS, [], None)
    mixes = circumstances.mixtures(Signal(CLEAN, noise(1, 1) + 9), labels, seed=0)
    assert [mix.users.sum() for mix in mixes.values()] == [300, 300, 60, 300, 540]
    found = dict(circumstances.voluntary(referee(), {"only:f": mixes["only:f"]}))
    assert found["only:f"].patched.value > 0.99


def test_one_exposed_group_among_several_is_not_averaged_away():
    groups = np.arange(COUNT) % 6
    scores = noise(1) + 4 * np.outer(groups == 4, [1, 0, 0]).astype(np.float32)
    for attack in the_papers(referee(groups), Signal(scores, scores[None])).values():
        assert attack.patched.value > 0.95


def test_a_subgroup_gets_its_own_vendor():
    rows = np.arange(COUNT)
    scores = Signal(CLEAN, noise(1, 1) + SIGNAL * (rows < 100)[:, None])
    exposed, hidden, one_group = (
        measure_subgroup(part, referee(), scores, {})
        for part in (rows[:100], rows[100:], rows[::2])
    )
    assert verdicts(exposed.attackers) == {AttackVerdict.NOT_HELD}
    assert hidden.attackers["linear"].verdict is AttackVerdict.NEAR_CHANCE
    assert one_group.attackers == {}


@pytest.mark.parametrize(
    ("auc", "photos", "verdict"),
    [
        ((0.52, 0.47, 0.57), 600, AttackVerdict.NEAR_CHANCE),
        ((0.57, 0.52, 0.62), 600, AttackVerdict.CANNOT_TELL),
        ((0.63, 0.58, 0.68), 600, AttackVerdict.CANNOT_TELL),
        ((0.67, 0.62, 0.72), 600, AttackVerdict.NOT_HELD),
        ((0.5, 0.5, 0.5), 40, AttackVerdict.CANNOT_TELL),
    ],
)
def test_a_verdict_respects_its_interval(auc, photos, verdict):
    assert judge(Estimate(*auc), referee(GROUPS[:photos]).cohort) is verdict


def test_a_disc_is_cut_out_upright_and_painted_out_whole():
    disc = np.broadcast_to(np.linspace(0, 1, 48, dtype=np.float32), (3, 48, 48)).copy()
    region, cuts = Box(10, 20, 192, 192), []
    for x, y, angle in (25, 30, 0), (70, 60, 2):
        view = np.full((96, 96, 3), 90, np.uint8)
        paint_disc(view, disc, Placement(x, y, 18, angle))
        on_the_photo = Placement(10 + 2 * x, 20 + 2 * y, 36, angle)
        cuts.append(cut_out(view, region, on_the_photo))
        assert np.abs(paint_out(view, region, on_the_photo).astype(int) - 90).max() <= 6
    assert cuts[0].std() > 40
    assert np.abs(cuts[0] - cuts[1]).max() < 4


def test_whitening_finds_a_gap_that_is_merely_small():
    loud, faint = noise(1, 1)[..., :1], 1e-4 * (noise(2, 1) + SIGNAL)
    scores = Signal(CLEAN, loud + faint)
    assert linear(referee(), scores).patched.value < 0.6
    assert dict(stronger(referee(), scores))["whitened"].patched.value > 0.9


def test_the_learning_curve_ends_at_the_linear_vendors_figure_over_all_placements():
    scores = Signal(CLEAN, np.stack([noise(1), SIGNAL + noise(2)]))
    points = measure_learning_curve(referee(), scores).points
    assert points[-1].patched == linear(referee(), scores).patched
    assert all(0.65 < point.patched.value < 0.8 for point in points)


def test_a_faint_signal_takes_many_photos_and_none_gives_no_rise():
    wide = np.random.default_rng(0).normal(size=(COUNT, 100)).astype(np.float32)
    scores = Signal(wide, (wide + 0.13 * GROUPS[:, None]).astype(np.float32)[None])
    curve = measure_learning_curve(referee(), scores)
    assert [point.labelled for point in curve.points] == [30, 60, 120, 240, 480]
    assert curve.points[-1].patched == linear(referee(), scores).patched
    assert curve.points[-1].patched.value > curve.points[0].patched.value + 0.1
    assert curve.last_gain.low > 0
    assert all(point.clean.value < 0.58 for point in curve.points)


def matched(trace, pixels=None):
    """Copies that wobble loudly in 6 of 12 directions, with a trace of the photo in all."""
    rng, sample = np.random.default_rng(0), np.arange(200)
    own = trace * rng.normal(size=(COUNT, 12))[slice(None) if pixels is None else pixels]
    wobble = rng.normal(size=(5, COUNT, 12)) * np.repeat([1, 1e-4], 6)
    copies = Signal(own, (own + wobble) @ np.linalg.qr(rng.normal(size=(12, 12)))[0])
    observed = Observations({"scores": copies}, {"copies": copies.take(sample)}, sample)
    cohort = Cohort.of_strangers(GROUPS[sample])
    return reidentify(cohort, observed, np.arange(COUNT) if pixels is None else pixels)


def test_a_faint_trace_of_the_photo_links_its_copies_and_none_does_not():
    faint, none = matched(0.01), matched(0)
    assert faint.found.low > 0.95
    assert faint.distances["standardised"] < 0.1
    assert none.found.value < 0.02
    assert (none.photos, none.among, none.chance) == (200, COUNT, 1 / COUNT)


def test_a_duplicate_counts_as_the_same_photo():
    found = matched(0.01, np.arange(COUNT) % 100)
    assert (found.found.value, found.chance) == (1, 0.01)


def test_no_token_that_the_disc_touches_is_pooled():
    tokens = np.eye(16, dtype=np.float32).reshape(4, 4, 16)
    pooled = pool_outside(tokens, Box(100, 0, 80, 40), Placement(125, 5, 6, 0))
    assert np.flatnonzero(pooled == 0).tolist() == [0, 1, 5]


def test_a_sample_has_some_of_every_group_and_kind():
    rows = np.arange(COUNT)
    sample = Cohort.of_strangers(rows < 6).sample(30, kinds=[rows >= COUNT - 3])
    assert len(set(sample)) == 30
    assert (sample < 6).sum() >= 5
    assert (sample >= COUNT - 3).sum() == 3
