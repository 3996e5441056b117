"""The problem of a vendor who gets the whole embedding, and may learn only the tasks from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from briarpatch.arrays import Floats, Indices
from briarpatch.encoders import heads
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.graphs import EncoderGraphs
from briarpatch.encoders.loading import load_encoder
from briarpatch.encoders.reader import light_readers
from briarpatch.encoders.scorer import Scorer, find_device, find_dtype
from briarpatch.errors import BriarPatchError
from briarpatch.patch import ReaderCard
from briarpatch.patch.affine import AffineMap
from briarpatch.progress import stage
from briarpatch.stats.erasure import fit_eraser
from briarpatch.stats.vendors import fit_group_vendor, fit_logits, task_ap
from briarpatch.tables.labels import Labels
from briarpatch.training.options import Arithmetic, ScoreChoice
from briarpatch.training.problems import problem as shared
from briarpatch.training.reading import sample_views

EMBEDDING_ENCODER = "hf:facebook/dinov2-small"
MOST_VALIDATED, MOST_EMBEDDED = 400, 1200
"""The owner's encoder may be large, so further photos serve the reader alone."""
FOLDS = 5
HEAD_STRENGTH = 1.5
"""The variance that a head's logit is expected to have before it has seen a photo."""


@dataclass(frozen=True)
class Setting:
    """The encoder, and what each photo is for. No photo has been through the encoder yet."""

    encoder: Encoder
    scorer: Scorer
    training: Labels
    validation: Labels
    read: Labels
    """The training photos, and any more that the reader learns from."""
    also_sensitive: tuple[str, ...]

    @classmethod
    def choose(
        cls, labels: Labels, choice: ScoreChoice, precision: Arithmetic, others: Sequence[str]
    ) -> Self:
        if choice.head or choice.logits:
            raise BriarPatchError(
                "A carrier protects the whole embedding, so it takes no `head=...` or `logits=...`"
            )
        rng, device = np.random.default_rng(0), find_device(choice.device)
        validation, read = shared.hold_out(labels, rng, MOST_VALIDATED)
        read = shared.at_most(shared.MAX_TRAINING, read, rng)
        training = shared.at_most(MOST_EMBEDDED, read, rng)
        for part in (validation, training):
            shared.check_enough(part)
            for column in others:
                part.attribute(column)
        encoder = shared.chosen_encoder(choice, EMBEDDING_ENCODER)
        scorer = Scorer(encoder, device, find_dtype(precision, device))
        return cls(encoder, scorer, training, validation, read, tuple(others))

    @property
    def passes(self) -> float:
        """About how many photos go through the encoder, outside the training steps."""
        return len(self.training) + 2 * len(self.validation) + len(self.read) / 2


def prepare_embedding(setting: Setting, choice: ScoreChoice) -> shared.Problem:
    encoder, scorer, training = setting.encoder, setting.scorer, setting.training
    readers = _readers(encoder, choice)
    graphs = EncoderGraphs.of_encoder(encoder)
    shared.check_readable(setting.validation, encoder)
    clean = shared.encode(training, encoder, scorer.features, "Clean embeddings")
    if not (np.isfinite(clean).all() and clean.std(0).any()):
        raise BriarPatchError(f"{encoder.spec} gives an embedding that is constant or not a number")

    read, attributes = setting.read, attributes_of(setting.read, setting.also_sensitive)
    readings = [
        shared.encode(read, reader, Scorer(reader, scorer.device, scorer.dtype).features, "Reading")
        for reader in readers
    ]
    with stage("Fitting the heads"), threadpool_limits(1):
        vendor, task_vendor = _group_vendor(clean, training), _fit_head(clean, training.tasks)
        fits = [_fit_code(features, read, attributes) for features in readings]
    best = int(np.argmax([_mean_ap(read, codes) for _, codes in fits]))
    reader, (code_head, codes) = readers[best], fits[best]
    reader_graphs = graphs if reader is encoder else EncoderGraphs.of_encoder(reader)
    views, rows = (
        sample_views(read.photos, reader.preprocessing),
        dict(zip(read.photos, codes, strict=True)),
    )
    return shared.Problem(
        head=heads.whole_embedding(clean.shape[1]),
        encoder=encoder,
        scorer=scorer,
        training=training,
        validation=setting.validation,
        head_photos=read,
        clean=clean,
        vendor=vendor,
        task_vendor=task_vendor,
        encoder_graph=graphs.exact(None),
        fast_graph=reader_graphs.fast(code_head, views, codes.std(0)),
        own_weights=graphs.own_weights | reader_graphs.own_weights,
        reader=shared.Reader(
            ReaderCard(reader.spec, reader.hub_weights, reader.preprocessing),
            reader_graphs.scores_only(code_head),
            np.stack([rows[photo] for photo in training.photos]),
            reader.digest,
        ),
        also_sensitive=setting.also_sensitive,
    )


def _readers(encoder: Encoder, choice: ScoreChoice) -> list[Encoder]:
    if choice.reader is None:
        return light_readers()
    return [
        encoder if choice.reader in (encoder.spec, choice.encoder) else load_encoder(choice.reader)
    ]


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


def _mean_ap(training: Labels, codes: Floats) -> float:
    return float(np.mean(list(map(task_ap, training.tasks.T, codes.T))))


def _fit_code(
    features: Floats, training: Labels, attributes: Sequence[Indices]
) -> tuple[AffineMap, Floats]:
    """The map from features to task logits with the attributes erased, and the photos' codes.

    The eraser is fitted on logits of photos that their head never saw, as new photos will be.
    """
    labels = np.hstack([training.tasks, memberships(attributes)])
    head, unseen = _fit_head(features, labels), _out_of_fold(features, labels)
    eraser, tasks = fit_eraser(unseen, *attributes), len(training.task_names)
    erased_tasks = AffineMap(eraser.weight[:tasks], eraser.bias[:tasks])
    return erased_tasks.after(head), erased_tasks(unseen)


def _group_vendor(features: Floats, training: Labels) -> AffineMap:
    members = memberships([training.groups])
    calibration = fit_group_vendor(_out_of_fold(features, members), training.groups)
    return calibration.after(_fit_head(features, members))


def _fit_head(features: Floats, labels: Floats) -> AffineMap:
    standardise = AffineMap.standardising(features)
    strength = HEAD_STRENGTH / features.shape[1]
    return fit_logits(standardise(features), labels, strength).after(standardise)


def _out_of_fold(features: Floats, labels: Floats) -> Floats:
    logits = np.empty_like(labels)
    for column, truth in enumerate(labels.T):
        # Dealt out in the order of their labels, so that every fold has some of each.
        fold = np.argsort(np.argsort(truth, kind="stable")) % FOLDS
        for held in (fold == number for number in range(FOLDS)):
            head = _fit_head(features[~held], truth[~held, None])
            logits[held, column] = head(features[held])[:, 0]
    return logits
