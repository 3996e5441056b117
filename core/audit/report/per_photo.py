"""The numbers behind the charts and the example photos."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from briarpatch.arrays import Indices
from briarpatch.audit.attackers.original import OriginalVendor
from briarpatch.audit.attackers.referee import Referee
from briarpatch.audit.costs.tasks import TaskVendor
from briarpatch.audit.findings import AuditSetup, Change, Example, Histograms, PerPhoto
from briarpatch.audit.observation import Signal
from briarpatch.stats.estimates import rounded
from briarpatch.tables.labels import Labels

SCORES_PER_EXAMPLE = 6
MOST_BINS = 20
DEVIATIONS_SHOWN = 3.5


def trace(
    labels: Labels,
    referee: Referee,
    scores: Signal,
    original: OriginalVendor,
    vendors: Mapping[str, TaskVendor],
) -> PerPhoto:
    both = scores.clean, scores.patched[0]
    adversary = [referee.logits("linear", each) for each in both]
    group = 1
    if len(labels.group_names) > 2:  # the one that the clean scores tell best
        aucs = [roc_auc_score(labels.groups == g, own) for g, own in enumerate(adversary[0].T)]
        group = int(np.argmax(aucs))
    return PerPhoto(
        group=labels.group_names[group],
        groups=labels.groups.tolist(),
        original_formula=original.formulas[group],
        original=Change(*(rounded(original(each)[:, group]) for each in both)),
        adversary=Change(*(rounded(logits[:, group]) for logits in adversary)),
        cross=rounded(referee.fit("linear", both[0]).read(both[1])[:, group]),
        tasks={
            task: Change(*(rounded(vendor.logits(each)) for each in both))
            for task, vendor in vendors.items()
        },
    )


def count_population(traced: PerPhoto, labels: Labels) -> Histograms:
    """Of the traced group against the rest, and of the first task."""
    bins = min(MOST_BINS, math.isqrt(len(labels)))
    edges = np.linspace(-DEVIATIONS_SHOWN, DEVIATIONS_SHOWN, bins + 1)

    def shares(
        logits: list[float], kinds: Mapping[str, NDArray[np.bool_]]
    ) -> dict[str, list[float]]:
        standard = (np.array(logits) - np.mean(logits)) / (np.std(logits) or 1)
        inside = standard.clip(edges[0], edges[-1])
        return {
            name: rounded(np.histogram(inside[rows], edges)[0] / max(rows.sum(), 1))
            for name, rows in kinds.items()
        }

    members = labels.groups == labels.group_names.index(traced.group)
    rest = labels.group_names[0] if len(labels.group_names) == 2 else f"Not {traced.group}"
    groups = {rest: ~members, traced.group: members}
    task, logits = next(iter(traced.tasks.items()))
    answers = {"no": labels.tasks[:, 0] == 0, "yes": labels.tasks[:, 0] == 1}
    return Histograms(
        rounded(edges),
        Change(shares(traced.adversary.clean, groups), shares(traced.adversary.patched, groups)),
        task,
        Change(shares(logits.clean, answers), shares(logits.patched, answers)),
    )


def pick_examples(groups: Indices, candidates: Indices, count: int, seed: int) -> Indices:
    """At random, with the groups taking turns, so that no flattering photo is preferred."""
    rows = np.random.default_rng(seed).permutation(candidates)
    turn = np.empty(len(rows), np.int64)
    for group in np.unique(groups):
        members = groups[rows] == group
        turn[members] = np.arange(members.sum())
    return rows[np.lexsort((groups[rows], turn))][:count]


def describe_examples(
    rows: Indices, labels: Labels, scores: Signal, setup: AuditSetup, traced: PerPhoto, named: bool
) -> list[Example]:
    """An embedding's numbers mean nothing to a reader, so it gets what the vendors read in them."""
    if setup.embedding:
        shown = {**traced.tasks, f"{labels.sensitive}={traced.group}": traced.original}
    else:
        columns = map(Change, rounded(scores.clean.T), rounded(scores.patched[0].T))
        shown = dict(zip(setup.scores[:SCORES_PER_EXAMPLE], columns, strict=False))
    return [
        Example(
            labels.photos[row].name if named else None,
            labels.group_names[labels.groups[row]],
            {name: Change(each.clean[row], each.patched[row]) for name, each in shown.items()},
        )
        for row in rows
    ]
