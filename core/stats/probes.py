"""Vendors who learn to tell the groups, and are scored on photos that they were not fitted on."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier, RidgeClassifierCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from briarpatch.arrays import Floats, Indices
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import Draws, Numbers, auc, folded, widened

FEW_SCORES = 16
"""Up to this many inputs, the penalty of a linear vendor hardly matters."""

ProbeName = Literal["linear", "whitened", "trees", "kernel", "network", "shrunk", "ridge"]
Model = Any
"""A classifier of scikit-learn."""


def _scaled(*steps: Model) -> Model:
    return make_pipeline(StandardScaler(), *steps)


def _logistic(strength: float) -> Model:
    return LogisticRegression(C=strength, max_iter=1000)


def _whitening(_: int) -> list[Model]:
    """They read the directions that a disc has only made small: most of those, or all."""
    most = PCA(0.9999, whiten=True, svd_solver="covariance_eigh")
    return [_scaled(most, _logistic(0.001)), _scaled(RidgeClassifier(1e-6))]


def _linear(width: int) -> list[Model]:
    if width <= FEW_SCORES:
        return [_scaled(_logistic(1))]
    return [_scaled(_logistic(0.003)), _scaled(_logistic(0.1)), *_whitening(width)]


def _network(width: int) -> list[Model]:
    # A heavier decay keeps hundreds of inputs from being learnt by heart.
    decay = 0.01 if width <= FEW_SCORES else 1
    network = MLPClassifier((64,), alpha=decay, learning_rate_init=0.01, max_iter=40)
    return [_scaled(network.set_params(random_state=0))]


CANDIDATES: dict[ProbeName, Callable[[int], list[Model]]] = {
    "linear": _linear,
    "whitened": _whitening,
    "trees": lambda _: [HistGradientBoostingClassifier(max_iter=60, max_depth=3, random_state=0)],
    "kernel": lambda _: [_scaled(SVC(kernel=rbf_kernel))],  # as a function, it runs on BLAS
    "network": _network,
    "shrunk": lambda _: [_logistic(0.03)],
    "ridge": lambda _: [_scaled(RidgeClassifierCV(np.logspace(-1, 5, 7)))],
}
"""The models that each probe tries on inputs of a given width."""


class Probe:
    """Fits each candidate once for every fold, and keeps the one that tells each group best.

    With `known`, it learns only from the rows that this returns, out of those that it may use.
    """

    def __init__(
        self,
        cohort: Cohort,
        name: ProbeName,
        inputs: Floats,
        known: Callable[[Indices], Indices] = lambda rows: rows,
    ) -> None:
        self._cohort = cohort
        self._dtype = np.float32 if name == "network" else np.float64
        lessons = [known(rows) for rows, _ in cohort.splits()]
        self._models = [
            [self._fit(model, inputs[rows], cohort.groups[rows]) for rows in lessons]
            for model in CANDIDATES[name](inputs.shape[1])
        ]
        guesses = self._read_with_each(inputs)
        sample = cohort.weights[:, :1]
        aucs = [
            [auc(sample, cohort.groups == g, own, cohort.folds)[0] for g, own in enumerate(each.T)]
            for each in guesses
        ]
        self._best = np.argmax(aucs, axis=0)[None, None]
        self.logits: Numbers = np.take_along_axis(guesses, self._best, 0)[0]
        """N×G, each row from a model that was fitted on the other folds."""

    def read(self, inputs: Floats) -> Numbers:
        """The logits for another version of the same photos."""
        return np.asarray(np.take_along_axis(self._read_with_each(inputs), self._best, 0)[0])

    @cached_property
    def auc(self) -> Draws:
        return probe_auc(self._cohort, [self.logits])

    def _fit(self, model: Model, inputs: Floats, groups: Indices) -> Model:
        # The network is stopped early on purpose, and PCA divides by the variance of a constant.
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            np.errstate(invalid="ignore"),
        ):
            return clone(model).fit(inputs.astype(self._dtype), groups)

    def _read_with_each(self, inputs: Floats) -> Numbers:
        logits = np.zeros((len(self._models), len(inputs), len(self._cohort.sizes)))
        for own, models in zip(logits, self._models, strict=True):
            for held_out, model in zip(self._cohort.folds, models, strict=True):
                guesses = _logits(model, inputs[held_out].astype(self._dtype))
                own[np.ix_(held_out, model.classes_)] = guesses
        return logits


def _logits(model: Model, inputs: Numbers) -> Any:
    is_binary = len(model.classes_) == 2
    if hasattr(model, "decision_function") and (is_binary or not hasattr(model, "predict_proba")):
        margins = model.decision_function(inputs)
        return np.outer(margins, [-1, 1]) if is_binary else margins
    return logit(model.predict_proba(inputs).astype(np.float64).clip(1e-12, 1 - 1e-12))


def probe_auc(cohort: Cohort, copies: Iterable[Numbers]) -> Draws:
    """Of cross-validated logits, for the group that is easiest to tell from the rest.

    It is not folded: under chance, such a probe learnt only noise.
    """
    return widened(paired_probe_auc(cohort, copies))


def paired_probe_auc(cohort: Cohort, copies: Iterable[Numbers]) -> Draws:
    """The same for a difference between probes that learnt from the same photos, and err alike."""
    return np.asarray(np.fmax.reduce(auc_by_group(cohort, copies, cohort.folds)))


def fixed_auc(cohort: Cohort, copies: Iterable[Numbers]) -> Draws:
    """The same for scores that were not fitted to the groups, folded."""
    return np.asarray(np.fmax.reduce(folded(auc_by_group(cohort, copies, ()))))


def auc_by_group(cohort: Cohort, copies: Iterable[Numbers], folds: Sequence[Indices]) -> Numbers:
    """Each group against the rest, averaged over copies. Two groups share one figure.

    An N×1 copy serves for every group.
    """
    count = len(cohort.sizes)
    groups = [1] if count == 2 else range(count)
    aucs = [
        [auc(cohort.weights, cohort.groups == g, copy[:, g % copy.shape[1]], folds) for g in groups]
        for copy in copies
    ]
    return np.asarray(np.mean(aucs, axis=0))
