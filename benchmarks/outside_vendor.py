"""Whichever independent scorer fits a patch: the one for three scores, or for an embedding."""

import csv
import importlib
import sys
from pathlib import Path

import numpy as np
from shared import SHARED

from briarpatch.patch import Patch


def portraits(labels: Path) -> list[Path]:
    with labels.open(newline="") as file:
        return [labels.parent / row["file"] for row in csv.DictReader(file)]


class OutsideVendor:
    """Retrains on the first `count` photos of `labels`, five-fold cross-validated."""

    figures = "Linear AUC", "Nonlinear AUC", "Task AP"

    def __init__(self, patch: str, labels: Path, count: int | None) -> None:
        import pandas as pd

        table, self._card = pd.read_csv(labels)[:count], Patch.load(patch).card
        self.photos = portraits(labels)[:count]
        self._is_man = (table["gender"] == "Male").to_numpy(int)
        self._task = table["age_40_plus"].to_numpy(int)
        sys.dont_write_bytecode = True
        sys.path.append(str(SHARED / "bench"))
        self._scores, self._embeddings = map(importlib.import_module, ("score", "score_embedding"))

    def embed(self, paths: list[Path]) -> np.ndarray:
        if self._card.carried:
            return self._embeddings.embed(paths, self._card.encoder)
        return self._scores.embed(paths)

    def measure(self, embeddings: np.ndarray) -> list[float]:
        if not self._card.carried:
            result = self._scores.measure(embeddings, self._is_man, self._task)
            return [result[name] for name in ("linear_auc", "nonlinear_auc", "task_ap")]
        scorer = self._embeddings
        linear = scorer.linear_vendors()
        curved = [scorer.make_pipeline(scorer.StandardScaler(), scorer.SVC())]
        return [
            scorer.best(scorer.roc_auc_score, linear, embeddings, self._is_man),
            scorer.best(scorer.roc_auc_score, curved, embeddings, self._is_man),
            scorer.best(scorer.average_precision_score, linear, embeddings, self._task),
        ]

    def tree_auc(self, inputs: np.ndarray) -> float:
        scorer = self._scores
        trees = scorer.HistGradientBoostingClassifier(max_iter=60, max_depth=3, random_state=0)
        return scorer.probe_auc(trees, inputs, self._is_man)
