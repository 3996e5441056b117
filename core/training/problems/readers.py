"""A carrier's reader, which works out its code from the photo: a new one, or another patch's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from briarpatch.arrays import Floats, Indices
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.graphs import EncoderGraphs
from briarpatch.encoders.reader import is_light_reader
from briarpatch.encoders.scorer import Scorer
from briarpatch.patch import Graph, Patch, ReaderCard
from briarpatch.patch.affine import AffineMap
from briarpatch.progress import stage, track
from briarpatch.protecting.feeding import Feeder
from briarpatch.stats.erasure import fit_eraser
from briarpatch.stats.vendors import task_ap
from briarpatch.tables.labels import Labels
from briarpatch.training.problems.heads import attributes_of, fit_head, memberships, out_of_fold
from briarpatch.training.problems.problem import Reader, encode
from briarpatch.training.problems.setting import Setting
from briarpatch.training.reading import sample_views, view_of


class Reading(NamedTuple):
    reader: Reader
    fast_graph: Graph | None
    own_weights: dict[str, NDArray[Any]]


def shared_reader(patch: Patch, training: Labels) -> Reading:
    assert patch.card.reader
    feeder = Feeder(patch, None, "onnxruntime")
    photos = track(training.photos, "Reading", len(training))
    codes = np.concatenate([feeder([view_of(path, feeder.preprocessing)]) for path in photos])
    weights = {} if patch.card.reader.hub_weights else patch.own_weights
    reader = Reader(patch.card.reader, patch.feeder, codes, patch.digest, patch.reader_head)
    return Reading(reader, patch.fast_encoder, weights)


def fitted_reader(models: Sequence[Encoder], setting: Setting, owners: EncoderGraphs) -> Reading:
    """The best of `models`. `owners` are the graphs of the owner's encoder, which may be one."""
    read, device, dtype = setting.read, setting.scorer.device, setting.scorer.dtype
    attributes = attributes_of(read, setting.also_sensitive)
    readings = [encode(read, m, Scorer(m, device, dtype).features, "Reading") for m in models]
    with stage("Fitting the reader"), threadpool_limits(1):
        fits = [_fit_code(features, read, attributes) for features in readings]
    best = int(np.argmax([_mean_ap(read, codes) for _, codes in fits]))
    model, (head, codes) = models[best], fits[best]
    graphs = owners if model is setting.encoder else EncoderGraphs.of_encoder(model)
    rows = dict(zip(read.photos, codes, strict=True))
    reader = Reader(
        ReaderCard(model.spec, model.hub_weights, model.preprocessing),
        graphs.scores_only(head),
        np.stack([rows[photo] for photo in setting.training.photos]),
        model.digest,
        head if is_light_reader(model) else None,
    )
    fast = graphs.fast(head, sample_views(read.photos, model.preprocessing), codes.std(0))
    return Reading(reader, fast, graphs.own_weights)


def _mean_ap(training: Labels, codes: Floats) -> float:
    return float(np.mean(list(map(task_ap, training.tasks.T, codes.T))))


def _fit_code(
    features: Floats, training: Labels, attributes: Sequence[Indices]
) -> tuple[AffineMap, Floats]:
    """The map from features to task logits with the attributes erased, and the photos' codes.

    The eraser is fitted on logits of photos that their head never saw, as new photos will be.
    """
    labels = np.hstack([training.tasks, memberships(attributes)])
    head, unseen = fit_head(features, labels), out_of_fold(features, labels)
    eraser, tasks = fit_eraser(unseen, *attributes), len(training.task_names)
    erased_tasks = AffineMap(eraser.weight[:tasks], eraser.bias[:tasks])
    return erased_tasks.after(head), erased_tasks(unseen)
