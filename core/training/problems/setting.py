"""What a carrier is trained on: the owner's encoder, and what each photo is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.scorer import Scorer, find_device, find_dtype
from briarpatch.errors import BriarPatchError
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
