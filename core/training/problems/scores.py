"""The problem of a vendor who gets a few scores."""

import numpy as np
from torch import Tensor

from briarpatch.arrays import Floats
from briarpatch.encoders import heads
from briarpatch.encoders.graphs import EncoderGraphs
from briarpatch.encoders.scorer import Scorer, find_device, find_dtype
from briarpatch.errors import BriarPatchError
from briarpatch.patch.affine import AffineMap
from briarpatch.stats.vendors import fit_group_vendor, fit_logits
from briarpatch.tables.labels import Labels
from briarpatch.training.options import Arithmetic, ScoreChoice
from briarpatch.training.problems import problem as shared
from briarpatch.training.reading import sample_views

SCORES_ENCODER = "timm:resnet18.a1_in1k"
HEAD_SHARE, MAX_HEAD, MAX_VALIDATION = 0.35, 3000, 1000


def prepare_scores(labels: Labels, choice: ScoreChoice, precision: Arithmetic) -> shared.Problem:
    if choice.reader is not None:
        raise BriarPatchError('`reader=...` goes with `method="carrier"`')
    rng = np.random.default_rng(0)  # not the seed, so that all patches are validated alike
    device = find_device(choice.device)
    validation, training = shared.hold_out(labels, rng, MAX_VALIDATION)
    encoder = shared.chosen_encoder(choice, SCORES_ENCODER)
    given = [heads.read_head(choice.head, encoder)] if choice.head else []
    given += [heads.pick_logits(choice.logits, encoder)] if choice.logits else []
    share = 0 if given else min(HEAD_SHARE, MAX_HEAD / len(training))
    head_photos, training = training.split(share, rng)
    training = shared.at_most(shared.MAX_TRAINING, training, rng)
    for part in (validation, training) if given else (validation, training, head_photos):
        shared.check_enough(part)
    graphs = EncoderGraphs.of_encoder(encoder)

    scorer = Scorer(encoder, device, find_dtype(precision, device))
    if given:
        head = heads.join(given)
    else:
        features = shared.encode(head_photos, encoder, scorer.features, "Fitting the head")
        head = heads.fit_head(features, head_photos)
    shared.check_readable(validation, encoder)

    def score(images: Tensor) -> Tensor:
        scores: Tensor = head.layer(scorer.features(images).cpu())
        return scores

    clean = shared.encode(training, encoder, score, "Clean scores")
    if not (clean.std(0) > 0).all():
        raise BriarPatchError(f"{encoder.spec} gives a score that is constant or not a number")
    views = sample_views(training.photos, encoder.preprocessing)
    return shared.Problem(
        head=head,
        encoder=encoder,
        scorer=scorer,
        training=training,
        validation=validation,
        head_photos=head_photos,
        clean=clean,
        vendor=fit_group_vendor(clean, training.groups),
        task_vendor=_task_vendor(clean, training, head.names),
        encoder_graph=graphs.exact(head.affine),
        fast_graph=graphs.fast(head.affine, views, clean.std(0)),
        own_weights=graphs.own_weights,
    )


def _task_vendor(clean: Floats, training: Labels, score_names: list[str]) -> AffineMap:
    """The score named after the task if there is one, or else the best mix of the scores."""
    vendor = fit_logits(clean, training.tasks)
    for row, task in enumerate(training.task_names):
        if task in score_names:
            vendor.weight[row] = np.eye(len(score_names))[score_names.index(task)]
            vendor.bias[row] = 0
    return vendor
