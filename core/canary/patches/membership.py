"""Does a patch file tell which photos it was trained on?"""

import numpy as np
from numpy.typing import NDArray

from briarpatch.canary.patches.attacks import rank_photos
from briarpatch.canary.patches.findings import Membership, PatchAttack
from briarpatch.canary.patches.options import FEWEST_CANARIES, MOST_CANARIES
from briarpatch.canary.verdict import Verdict, as_judged, interval_as_judged
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import FEW_PHOTOS, Estimate, auc, rounded
from briarpatch.stats.one_run_audit import (
    CONFIDENCE,
    DELTA,
    FALSE_ALARM,
    Guessing,
    chance_of_ranking_so_high,
    guesses_for,
)
from briarpatch.tables.labels import Labels


def flip_coins(labels: Labels, count: int | None, seed: int) -> tuple[Labels, NDArray[np.bool_]]:
    """The canary photos, and which of them are trained on."""
    rows = list({photo: row for row, photo in enumerate(labels.photos)}.values())
    count = count or max(FEWEST_CANARIES, min(MOST_CANARIES, len(rows) // 3))
    if count > len(rows):
        raise BriarPatchError(
            f"{labels.table.path}: has {len(rows):,} photos, too few for {count:,} canaries"
        )
    rng = np.random.default_rng(seed)
    return labels.take(rng.choice(rows, count, replace=False)), rng.random(count) < 0.5


def without_tails(labels: Labels, canaries: Labels, included: NDArray[np.bool_]) -> Labels:
    left_out = {photo for photo, heads in zip(canaries.photos, included, strict=True) if not heads}
    return labels.take(np.flatnonzero([photo not in left_out for photo in labels.photos]))


def examine(
    patch: Patch, canaries: Labels, included: NDArray[np.bool_], *, head_was_fitted: bool
) -> Membership:
    attacks = attack(patch, canaries, included)
    strongest = max(attacks, key=lambda name: attacks[name].auc.value)
    leaks = any(attack.verdict is Verdict.LEAK for attack in attacks.values())
    opening = "Leak: the patch file tells" if leaks else "No leak found: three attacks did not tell"
    few = f"With only {len(canaries)} canaries, all but a large leak would be missed."
    return Membership(
        headline=f"{opening} which photos were used (AUC {attacks[strongest].auc.value:.2f})",
        verdict=Verdict.LEAK if leaks else Verdict.NO_LEAK_FOUND,
        strongest=strongest,
        epsilon_at_least=max(attack.guessing.epsilon_at_least for attack in attacks.values()),
        warnings=[few] if len(canaries) < FEW_PHOTOS else [],
        labels=canaries.table.path.name,
        encoder=patch.card.encoder,
        head_was_fitted=head_was_fitted,
        training=patch.card.training,
        false_alarm=FALSE_ALARM,
        delta=DELTA,
        attacks=attacks,
        included=included.tolist(),
    )


def attack(patch: Patch, canaries: Labels, included: NDArray[np.bool_]) -> dict[str, PatchAttack]:
    """`included` only marks the guesses. The attacks share out the chance of a false alarm."""
    rankings = rank_photos(patch, canaries)
    weights = Cohort(included.astype(np.int64), np.arange(len(included))).weights
    confidence = 1 - (1 - CONFIDENCE) / len(rankings)
    attacks = {}
    for name, (title, method, scores) in rankings.items():
        p_value = chance_of_ranking_so_high(scores[included], scores[~included])
        verdict = Verdict.LEAK if p_value <= FALSE_ALARM / len(rankings) else Verdict.NO_LEAK_FOUND
        guessing = Guessing.of(scores, included, guesses_for(len(scores)), confidence)
        attacks[name] = PatchAttack(
            title,
            method,
            auc=interval_as_judged(Estimate.of(auc(weights, included, scores)), verdict, 0.5),
            p_value=p_value,
            verdict=verdict,
            guessing=as_judged(guessing, verdict),
            scores=rounded(scores),
        )
    return attacks
