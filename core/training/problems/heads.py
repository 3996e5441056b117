"""Linear heads on a whole embedding, whose numbers outnumber what a few photos can pin down."""

from collections.abc import Sequence

import numpy as np

from briarpatch.arrays import Floats, Indices
from briarpatch.patch.affine import AffineMap
from briarpatch.stats.vendors import fit_group_vendor, fit_logits
from briarpatch.tables.labels import Labels

FOLDS = 5
HEAD_STRENGTH = 1.5
"""The variance that a head's logit is expected to have before it has seen a photo."""


def attributes_of(labels: Labels, also_sensitive: Sequence[str]) -> list[Indices]:
    """Each photo's group in each sensitive attribute, or -1."""
    return [labels.groups, *(labels.attribute(column)[1] for column in also_sensitive)]


def memberships(attributes: Sequence[Indices]) -> Floats:
    """A yes/no column for each group, NaN where unknown. Of two groups, one tells all."""
    return np.column_stack(
        [
            np.where(groups < 0, np.nan, groups == group)
            for groups in attributes
            for group in range(1 if groups.max() == 1 else 0, groups.max() + 1)
        ]
    ).astype(np.float32)


def group_vendor(features: Floats, training: Labels) -> AffineMap:
    members = memberships([training.groups])
    calibration = fit_group_vendor(out_of_fold(features, members), training.groups)
    return calibration.after(fit_head(features, members))


def fit_head(features: Floats, labels: Floats) -> AffineMap:
    standardise = AffineMap.standardising(features)
    strength = HEAD_STRENGTH / features.shape[1]
    return fit_logits(standardise(features), labels, strength).after(standardise)


def out_of_fold(features: Floats, labels: Floats) -> Floats:
    logits = np.empty_like(labels)
    for column, truth in enumerate(labels.T):
        # Dealt out in the order of their labels, so that every fold has some of each.
        fold = np.argsort(np.argsort(truth, kind="stable")) % FOLDS
        for held in (fold == number for number in range(FOLDS)):
            head = fit_head(features[~held], truth[~held, None])
            logits[held, column] = head(features[held])[:, 0]
    return logits
