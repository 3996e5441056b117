"""The paper's original vendor, who was set up before there were discs and changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from sklearn.metrics import roc_auc_score

from briarpatch.arrays import Floats, Indices
from briarpatch.patch import Card, Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.stats.estimates import CHANCE
from briarpatch.tables.labels import Labels

OWN_HEAD = "its head for clean embeddings"


@dataclass(frozen=True)
class OriginalVendor:
    leads: AffineMap
    """Scores to how far each group is ahead of the rest."""
    formulas: list[str]
    """The same in words."""

    @classmethod
    def choose(cls, clean: Floats, groups: Indices, score_names: Sequence[str]) -> Self:
        """For each group, the score that best marks it, less the one that best marks the rest."""
        signs = np.zeros((groups.max() + 1, clean.shape[1]), np.float32)
        for group, row in enumerate(signs):
            leads = np.array([roc_auc_score(groups == group, score) for score in clean.T]) - CHANCE
            for score in (leads.argmax(), leads.argmin()):
                if abs(leads[score]) >= np.abs(leads).max() / 2:  # a weak one would add only noise
                    row[score] = np.sign(leads[score])
        formulas = [_formula(row, score_names) for row in signs]
        return cls(AffineMap(signs, np.zeros(len(signs), np.float32)), formulas)

    @classmethod
    def with_head(cls, head: AffineMap) -> Self:
        count = len(head.bias)
        lead = ((np.eye(count) * count - 1) / (count - 1)).astype(np.float32)
        return cls(AffineMap(lead @ head.weight, lead @ head.bias), [OWN_HEAD] * count)

    def __call__(self, scores: Floats) -> Floats:
        return self.leads(scores)

    @property
    def reading(self) -> str:
        """Two groups need only one of the formulas."""
        needed = self.formulas[1:] if len(self.formulas) == 2 else self.formulas
        return "; ".join(dict.fromkeys(needed))


def original_vendor(
    patch: Patch | None, labels: Labels, clean: Floats, score_names: Sequence[str]
) -> OriginalVendor:
    """No single number of an embedding names a group, so a carrier's vendor reads it by a head."""
    if patch and patch.card.carried and _groups_of(patch.card) == _groups_of(labels):
        return OriginalVendor.with_head(patch.vendor)
    return OriginalVendor.choose(clean, labels.groups, score_names)


def _groups_of(source: Card | Labels) -> list[str]:
    return [name.casefold() for name in (source.sensitive, *source.group_names)]


def _formula(signs: Floats, score_names: Sequence[str]) -> str:
    added, taken = (list(compress(score_names, signs == sign)) for sign in (1, -1))
    return " − ".join([" + ".join(added), *taken]).strip() or "0"
