"""What a carrier is trained on: the owner's encoder, and what each photo is for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.loading import load_encoder
from briarpatch.encoders.scorer import Scorer, find_device, find_dtype
from briarpatch.errors import BriarPatchError
from briarpatch.patch import SHIPPED, Patch
from briarpatch.tables.labels import Labels
from briarpatch.training.options import Arithmetic, ScoreChoice
from briarpatch.training.problems import problem as shared

EMBEDDING_ENCODER = "hf:facebook/dinov2-small"
MOST_VALIDATED, MOST_EMBEDDED = 400, 1200
"""The owner's encoder may be large, so further photos serve the reader alone."""


@dataclass(frozen=True)
class Setting:
    """No photo has been through the encoder yet."""

    encoder: Encoder
    scorer: Scorer
    training: Labels
    validation: Labels
    read: Labels
    """The training photos, and any more that the reader learns from."""
    also_sensitive: tuple[str, ...]
    reader: Patch | Encoder | None
    """The patch whose reader is shared, or the model that was asked for."""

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
        reader = _chosen_reader(choice, encoder)
        if isinstance(reader, Patch):
            _check_shareable(reader, training, others)
        return cls(encoder, scorer, training, validation, read, tuple(others), reader)

    @property
    def passes(self) -> float:
        """About how many photos go through the encoder, outside the training steps."""
        read = self.training if isinstance(self.reader, Patch) else self.read
        return len(self.training) + 2 * len(self.validation) + len(read) / 2


def _chosen_reader(choice: ScoreChoice, encoder: Encoder) -> Patch | Encoder | None:
    if (spec := choice.reader) is None:
        return None
    if isinstance(spec, os.PathLike) or str(spec) in SHIPPED or _is_patch_file(str(spec)):
        return Patch.load(spec)
    return encoder if spec in (encoder.spec, choice.encoder) else load_encoder(spec)


def _is_patch_file(spec: str) -> bool:
    """open_clip's weights have the same suffix."""
    return spec.endswith(".safetensors") and not spec.startswith("open_clip:")


def _check_shareable(patch: Patch, labels: Labels, also_sensitive: Sequence[str]) -> None:
    card = patch.card
    if card.reader is None:
        raise BriarPatchError(f"{patch.name}: has no reader that another carrier could share")
    if card.carried != labels.task_names:
        raise BriarPatchError(
            f"{patch.name}: its reader gives {', '.join(card.carried)}, "
            f"and `tasks=...` names {', '.join(labels.task_names)}"
        )
    if left := {labels.sensitive, *also_sensitive} - {*card.attributes}:
        raise BriarPatchError(
            f"{patch.name}: its reader does not erase {', '.join(sorted(left))} from the code"
        )
