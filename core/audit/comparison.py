"""The protected photos beside what people do today, all on the same photos."""

from collections.abc import Mapping

import numpy as np

from briarpatch.arrays import Floats
from briarpatch.audit.attackers.referee import Referee
from briarpatch.audit.baselines import CELLS_ACROSS, FACE_FILTERS
from briarpatch.audit.costs.tasks import TaskVendor
from briarpatch.audit.findings import Comparison, Remedy
from briarpatch.audit.observation import Signal
from briarpatch.stats.estimates import Estimate
from briarpatch.stats.probes import fixed_auc

BASELINES = {
    "blurred": ("Blurred face", f"A Gaussian as wide as 1/{CELLS_ACROSS} of the face."),
    "pixelated": ("Pixelated face", f"{CELLS_ACROSS} cells across."),
    "grey": ("Grey disc", "Of the same size, in the same place."),
    "noise": ("Noise disc", "Of the same size, in the same place."),
}
ERASED = "Erasure by the data owner"


def compare(
    referee: Referee, vendors: Mapping[str, TaskVendor], seen: Mapping[str, Signal], title: str
) -> Comparison:
    """`seen` holds the "scores" of what is called `title`, and those of any of `BASELINES`."""

    def remedy(title: str, method: str, copies: Floats) -> Remedy:
        return Remedy(
            title,
            method,
            auc=Estimate.of(referee.auc("linear", copies)),
            tasks={task: Estimate.of(vendor.precision(copies)) for task, vendor in vendors.items()},
            retrained={task: vendor.retrained(copies) for task, vendor in vendors.items()},
        )

    clean, patched = seen["scores"]
    remedies = {"clean": remedy("Unprotected", "", clean[None])}
    for key, (name, method) in BASELINES.items():
        if key in seen and (changed := count_changed(seen[key])):
            found = f" A face was found in {changed:,} photos." if key in FACE_FILTERS else ""
            remedies[key] = remedy(name, method + found, seen[key].patched)
    remedies["erased"] = _erasure(referee, vendors, clean)
    remedies["patched"] = remedy(title, "", patched)
    return Comparison(len(clean), remedies)


def count_changed(scores: Signal) -> int:
    return int((scores.patched[0] != scores.clean).any(1).sum())


def _erasure(referee: Referee, vendors: Mapping[str, TaskVendor], clean: Floats) -> Remedy:
    """The eraser has seen these photos, which would make a cross-validated probe reliably wrong.

    So the AUC is that of the task's score itself, which is all that the owner sends.
    """
    logits = {task: vendor.erased_logits(referee, clean) for task, vendor in vendors.items()}
    aucs = [fixed_auc(referee.cohort, [each[:, None]]) for each in logits.values()]
    tasks = {task: Estimate.of(vendors[task].precision_of([logits[task]])) for task in logits}
    method = "No photo is changed. The owner sends only the task's score, cleared of the attribute."
    return Remedy(ERASED, method, Estimate.of(np.fmax.reduce(aucs)), tasks, dict(tasks))
