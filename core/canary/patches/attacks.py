"""How much each photo looks like one that a patch was fitted on, from the patch alone."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, log_softmax, ndtri
from scipy.stats import rankdata

from briarpatch.arrays import Floats
from briarpatch.patch import Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.photos import Photo
from briarpatch.progress import track
from briarpatch.protecting.protector import NOTHING_SETTLED, Protector, Settled
from briarpatch.stats.erasure import covariance_power
from briarpatch.stats.estimates import Numbers
from briarpatch.tables.labels import Labels
from briarpatch.training.reading import read_ahead

PLACEMENTS = 2


class Ranking(NamedTuple):
    title: str
    method: str
    scores: Numbers
    """Higher where a photo seems to have been trained on."""


def rank_photos(patch: Patch, photos: Labels) -> dict[str, Ranking]:
    """Training lowers the loss of the photos that it sees, so each attack measures a loss."""
    protector = Protector(patch, threads=1)
    if patch.card.carried:
        clean, patched = _observe(protector, photos, _one_disc_for_all(protector, photos))
        loss = _trace(clean, patched)
        method = "How little of the photo is left in its embedding, when all wear the same disc"
    else:
        clean, patched = _observe(protector, photos, None)
        loss = _miss(clean, patched.mean(1))
        method = "How closely the photo's patched scores follow the rule that the disc was taught"
    disc, vendors = map(_normal_scores, (-loss, _label_log_chance(patch, photos, clean)))
    return {
        "disc": Ranking("The disc's fit", method, disc),
        "vendors": Ranking(
            "The stored vendors' fit",
            "How well the head and the vendors in the file predict the photo's true labels",
            vendors,
        ),
        "both": Ranking(
            "Both together",
            "The sum of the two, each on a normal scale",
            (disc + vendors) / np.sqrt(2),
        ),
    }


def _one_disc_for_all(protector: Protector, photos: Labels) -> Settled:
    disc = protector.protect(Photo.open(photos.photos[0]), seed=0)
    return Settled(None, disc.scores, disc.noise, disc.picture)


def _observe(protector: Protector, photos: Labels, shared: Settled | None) -> tuple[Floats, Floats]:
    """Each photo's clean scores, and its patched ones for each of the placements.

    A `shared` disc goes into the same corners of every photo.
    """
    preprocessing = protector.patch.card.preprocessing

    def scores_of(path: Path) -> Floats:
        copies = [Photo.open(path) for _ in range(1 + PLACEMENTS)]
        for seed, copy in enumerate(copies[1:]):
            corner = (seed * copy.size[0], seed * copy.size[1]) if shared else None
            settled = shared or NOTHING_SETTLED
            protector.protect(copy, seed=seed, aim=corner, settled=settled)
        views = np.stack([copy.view(preprocessing) for copy in copies])
        return protector.run_encoder(views, "scores")[0]

    scores = np.stack(list(track(read_ahead(scores_of, photos.photos), "Attacking", len(photos))))
    return scores[:, 0], scores[:, 1:]


def _trace(clean: Floats, patched: Floats) -> Numbers:
    """Under one disc, whatever sets an embedding apart from the others is the photo's own."""
    differences = (patched - np.median(patched, axis=0)) @ AffineMap.standardising(clean).weight
    return np.asarray(np.square(differences).sum((1, 2)))


def _miss(clean: Floats, patched: Floats) -> Numbers:
    """The target of patched scores is affine in the clean ones, so a regression recovers it."""
    inputs = np.column_stack([clean, np.ones(len(clean))])
    residuals = patched - inputs @ np.linalg.lstsq(inputs, patched)[0]
    return np.asarray(np.square(residuals @ covariance_power(clean, -0.5)).sum(1))


def _label_log_chance(patch: Patch, photos: Labels, clean: Floats) -> Numbers:
    groups = log_softmax(patch.vendor(clean), axis=1)[np.arange(len(photos)), photos.groups]
    tasks = log_expit(patch.task_vendor(clean) * (2 * photos.tasks - 1))
    return np.asarray(groups + np.nansum(tasks, axis=1))


def _normal_scores(values: Numbers) -> Numbers:
    return np.asarray(ndtri(rankdata(values) / (len(values) + 1)))
