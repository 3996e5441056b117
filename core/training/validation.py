"""Try a finished patch on held-out photos, written and read back as `protect` would."""

from dataclasses import replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from briarpatch.arrays import Floats
from briarpatch.patch import Patch
from briarpatch.patch.card import auc_keys
from briarpatch.photos import Photo
from briarpatch.photos.enlarging import large_enough
from briarpatch.progress import stage, track
from briarpatch.protecting.familiarity import fit_familiarity
from briarpatch.protecting.protector import Protector
from briarpatch.stats.erasure import fit_eraser
from briarpatch.stats.probes import FEW_SCORES
from briarpatch.stats.vendors import retrained_auc, task_ap
from briarpatch.tables.labels import Labels
from briarpatch.training.problems.heads import attributes_of
from briarpatch.training.reading import read_ahead


def validate(patch: Patch, labels: Labels) -> Patch:
    """The patch, with its figures and with what photos of its kind look like to the encoder."""
    card, protector = patch.card, Protector(patch, threads=1)
    pairs = read_ahead(
        lambda row: before_and_after(protector, labels, row),
        range(len(labels)),
        torch.get_num_threads(),
    )
    scores, features, missed = zip(*track(pairs, "Validating", len(labels)), strict=True)
    clean, patched = np.stack(scores, axis=1)

    figures = {"photos": float(len(labels)), "missed_discs": float(sum(missed))}
    keys, attributes = auc_keys(card.attributes), attributes_of(labels, card.also_sensitive)
    with stage("Fitting a vendor"), threadpool_limits(1):
        for key, groups in zip(keys.values(), attributes, strict=True):
            known = groups >= 0
            figures[f"clean_{key}"] = retrained_auc(clean[known], groups[known])
            figures[f"patched_{key}"] = retrained_auc(patched[known], groups[known])
    for name, logits in {
        "clean": patch.task_vendor(clean),
        "patched": patch.task_vendor(patched),
        "erased": _erased_task_logits(patch, clean, labels),
    }.items():
        for column, task in enumerate(labels.task_names):
            figures[f"{name}_ap:{task}"] = task_ap(labels.tasks[:, column], logits[:, column])
    familiarity = fit_familiarity(*np.stack(features, axis=1))
    return replace(patch, card=replace(card, validation=figures), familiarity=familiarity)


def before_and_after(protector: Protector, labels: Labels, row: int) -> tuple[Floats, Floats, bool]:
    """A photo's scores and features beside its protected file's, and whether its disc is missed."""
    card = protector.patch.card
    photo = large_enough(Photo.open(labels.photos[row]), card.least_side)
    before = photo.view(card.preprocessing)
    painted = card.only is None or labels.group_number(card.only) == labels.groups[row]
    if painted:
        protector.protect(photo, seed=0)
        photo = Photo.decode(photo.encode(), photo.name)
    views = np.stack([before, photo.view(card.preprocessing)])
    scores, features = protector.run_encoder(views, "scores", "features")
    return scores, features, painted and not protector.find(photo).holds


def _erased_task_logits(patch: Patch, clean: Floats, labels: Labels) -> Floats:
    """A few photos cannot fit an eraser to a whole embedding, so there the logits are erased."""
    if clean.shape[1] <= FEW_SCORES:
        return patch.task_vendor(fit_eraser(clean, labels.groups)(clean))
    logits = np.hstack([patch.task_vendor(clean), patch.vendor(clean)])
    return fit_eraser(logits, labels.groups)(logits)[:, : len(labels.task_names)]
