"""How much more the retrained linear vendor finds as it gets more labelled photos."""

import numpy as np

from briarpatch.arrays import Floats, Indices
from briarpatch.audit.attackers.referee import Referee
from briarpatch.audit.findings import CurvePoint, LearningCurve
from briarpatch.audit.observation import Signal
from briarpatch.stats.cohort import FOLDS, Cohort
from briarpatch.stats.estimates import Draws, Estimate, Numbers, widened
from briarpatch.stats.probes import Probe, paired_probe_auc

FEWEST_LABELLED = 25
MOST_HALVINGS = 5


def measure_learning_curve(referee: Referee, scores: Signal) -> LearningCurve:
    """Every vendor is scored on all the photos. The last one is the audit's own."""
    cohort = referee.cohort
    most = round(np.mean([len(rows) for rows, _ in cohort.splits()]))
    fewest = max(FEWEST_LABELLED, FOLDS * len(cohort.sizes))
    counts = [most >> times for times in range(MOST_HALVINGS, 0, -1) if most >> times >= fewest]

    def aucs(copies: Floats) -> list[Draws]:
        vendors = [[_logits_from(count, cohort, copy) for copy in copies] for count in counts]
        vendors.append([referee.logits("linear", copy) for copy in copies])
        return [paired_probe_auc(cohort, logits) for logits in vendors]

    clean, patched = aucs(scores.clean[None]), aucs(scores.patched)
    points = [
        CurvePoint(count, Estimate.of(widened(before)), Estimate.of(widened(after)))
        for count, before, after in zip((*counts, most), clean, patched, strict=True)
    ]
    return LearningCurve(points, Estimate.of(patched[-1] - patched[-2]) if counts else None)


def _logits_from(count: int, cohort: Cohort, scores: Floats) -> Numbers:
    def labelled(rows: Indices) -> Indices:
        return rows[cohort.take(rows).sample(count)]

    return Probe(cohort, "linear", scores, labelled).logits
