"""What the patch costs the vendor's task."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from briarpatch.arrays import Floats, Indices
from briarpatch.audit.attackers.circumstances import Mixture
from briarpatch.audit.attackers.referee import Referee
from briarpatch.audit.costs.parity import measure_parity
from briarpatch.audit.edits import EDITS
from briarpatch.audit.findings import Change, TaskFigures
from briarpatch.audit.observation import Observations, Signal
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.stats.cohort import FOLDS, Cohort
from briarpatch.stats.erasure import fit_eraser
from briarpatch.stats.estimates import Draws, Estimate, Numbers, average_precision, rounded
from briarpatch.stats.probes import FEW_SCORES, Probe, fixed_auc
from briarpatch.stats.vendors import fit_logits
from briarpatch.tables.labels import Labels

STRENGTH_ON_MANY_SCORES = 0.003


@dataclass(frozen=True)
class TaskVendor:
    """The vendor of one task, who was set up on clean photos and knows nothing of the patch."""

    carried: bool
    """Whether the patch was trained to keep this task, and so brings its vendor."""
    labels: Floats
    cohort: Cohort
    parts: list[tuple[Indices, AffineMap]]
    """Some rows, and the map that may score them."""

    @classmethod
    def find(
        cls, task: str, patch: Patch | None, labels: Labels, cohort: Cohort, clean: Floats
    ) -> Self:
        truth = labels.tasks[:, labels.task_names.index(task)]
        known = [name.casefold() for name in patch.card.task_names] if patch else []
        if patch and task.casefold() in known:
            row = [known.index(task.casefold())]
            own = AffineMap(patch.task_vendor.weight[row], patch.task_vendor.bias[row])
            return cls(True, truth, cohort, [(np.arange(len(truth)), own)])

        parts, spread = [], np.maximum(clean.std(0), 1e-6)
        strength = 1 if clean.shape[1] <= FEW_SCORES else STRENGTH_ON_MANY_SCORES
        for fit, held_out in cohort.splits():
            if not {0, 1} <= set(truth[fit].tolist()):
                raise BriarPatchError(
                    f"{labels.table.path}: task {task!r} has too few different photos or people "
                    "with a yes, or with a no, to hold some out"
                )
            vendor = fit_logits(clean[fit] / spread, truth[fit, None], strength)
            parts.append((held_out, AffineMap(vendor.weight / spread, vendor.bias)))
        return cls(False, truth, cohort, parts)

    def take(self, rows: Indices) -> Self:
        """The same vendor, for scores of these photos only."""
        parts = [(np.flatnonzero(np.isin(rows, own)), vendor) for own, vendor in self.parts]
        return replace(self, labels=self.labels[rows], cohort=self.cohort.take(rows), parts=parts)

    def logits(self, scores: Floats) -> Floats:
        logits = np.empty(len(scores), np.float32)
        for rows, vendor in self.parts:
            logits[rows] = vendor(scores[rows])[:, 0]
        return logits

    def precision(self, copies: Iterable[Floats]) -> Draws:
        """Average precision, averaged over the copies."""
        return self.precision_of(map(self.logits, copies))

    def precision_of(self, logits: Iterable[Numbers]) -> Draws:
        return _mean_precision(self.cohort, self.labels, logits)

    def disparity(self, copies: Iterable[Floats]) -> Draws:
        return fixed_auc(self.cohort, (self.logits(copy)[:, None] for copy in copies))

    def before_and_after(self, scores: Signal) -> Change[Estimate]:
        return _both(self.precision, scores)

    def after_retraining(self, scores: Signal) -> Change[Estimate] | None:
        clean, patched = self.retrained(scores.clean[None]), self.retrained(scores.patched)
        return Change(clean, patched) if clean and patched else None

    def retrained(self, copies: Floats) -> Estimate | None:
        """Average precision if the vendor fits a new head on what it gets."""
        known = np.flatnonzero(~np.isnan(self.labels))
        cohort = Cohort((self.labels == 1).astype(np.int64), self.cohort.units).take(known)
        if len(cohort.sizes) < 2 or cohort.sizes.min() < FOLDS:
            return None
        logits = (Probe(cohort, "linear", copy[known]).logits[:, 1] for copy in copies)
        return Estimate.of(_mean_precision(cohort, self.labels[known], logits))

    def erased_logits(self, referee: Referee, clean: Floats) -> Floats:
        """If the data owner erased the attribute, and painted no disc."""
        groups = self.cohort.groups
        if not referee.embedding:
            return self.logits(fit_eraser(clean, groups)(clean))
        # The owner sends the task's score alone, cleared of what a head for the attribute reads.
        # An eraser of the whole embedding would learn these photos' groups by heart.
        heads = np.column_stack([self.logits(clean), referee.logits("linear", clean)[:, 1:]])
        heads = (heads / np.maximum(heads.std(0), 1e-12)).astype(np.float32)
        return fit_eraser(heads, groups)(heads)[:, 0]


def find_vendors(
    patch: Patch | None, labels: Labels, cohort: Cohort, clean: Floats
) -> dict[str, TaskVendor]:
    return {task: TaskVendor.find(task, patch, labels, cohort, clean) for task in labels.task_names}


def measure_task(
    vendor: TaskVendor,
    referee: Referee,
    observed: Observations,
    mixes: Mapping[str, Mixture],
    group_names: list[str],
) -> TaskFigures:
    scores, on_sample = observed.of_all["scores"], vendor.take(observed.sample)
    clean, patched = vendor.precision([scores.clean]), vendor.precision(scores.patched)
    costly = observed.of_sample
    noise = on_sample.before_and_after(costly["noise"]) if "noise" in costly else None
    parities = (
        measure_parity(vendor.cohort, group_names, vendor.labels, vendor.logits(copy))
        for copy in (scores.clean, scores.patched[0])
    )
    fitted = f"a linear vendor, cross-validated on the clean {referee.exposure}"
    return TaskFigures(
        vendor="the patch's own task vendor" if vendor.carried else fitted,
        base_rate=rounded(np.nanmean(vendor.labels, keepdims=True))[0],
        clean=Estimate.of(clean),
        patched=Estimate.of(patched),
        change=Estimate.of(patched - clean),
        first_copy=rounded(vendor.precision(scores.patched[:1])[0]),
        noise=noise.patched if noise else None,
        erased=Estimate.of(vendor.precision_of([vendor.erased_logits(referee, scores.clean)])),
        edited={key: on_sample.before_and_after(costly[key]) for key in EDITS if key in costly},
        voluntary={
            key: Estimate.of(vendor.precision(mix.scores.patched)) for key, mix in mixes.items()
        },
        disparity=_both(vendor.disparity, scores),
        parity=Change(*parities),
        carried=vendor.carried,
        retrained=vendor.after_retraining(scores),
        noise_clean=noise.clean if noise else None,
    )


def _both(measure: Callable[[Floats], Draws], scores: Signal) -> Change[Estimate]:
    return Change(Estimate.of(measure(scores.clean[None])), Estimate.of(measure(scores.patched)))


def _mean_precision(cohort: Cohort, labels: Floats, copies: Iterable[Numbers]) -> Draws:
    draws = [average_precision(cohort.weights, labels, logits) for logits in copies]
    return np.asarray(np.mean(draws, axis=0))
