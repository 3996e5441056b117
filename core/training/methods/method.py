"""What the training loop asks of a patch method."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, dataclass_transform

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from briarpatch.arrays import Floats, Indices
from briarpatch.disc.positions import Positions
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.scorer import Scorer
from briarpatch.encoders.window import Window
from briarpatch.errors import BriarPatchError
from briarpatch.patch.card import LEAST_SCALE
from briarpatch.tables.labels import Labels
from briarpatch.training.forecast import Forecast
from briarpatch.training.options import Arithmetic, Optimizer, ScoreChoice, Settings
from briarpatch.training.problems import Problem
from briarpatch.training.problems.scores import prepare_scores
from briarpatch.training.transit import Transit

__all__ = ["Method", "Outcome"]

DEFAULT_AREA = 0.107
# A number that moves a whole picture takes smaller steps than the picture's own numbers.
MIXER_RATE = 1 / 16
WARM_UP_STEPS = 20


class Outcome(NamedTuple):
    """What the vendor got for a batch of painted photos."""

    scores: Tensor
    rows: Tensor
    """Which training photos they are."""
    sources: Tensor
    """The training photos for which their discs were made."""
    angles: Tensor
    step: int
    images: Tensor
    """What the encoder was given."""


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _WithSettings:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Method(_WithSettings, ABC):
    """A way to train a patch. Its annotated fields are its settings, and a subclass may add more.

    A subclass gives `generator` and `objective`. The rest suits a vendor who gets a few scores.
    """

    area: float | None = None
    """The disc's share of the view. None leaves it to `positions`."""
    reach: float = 0.03
    turn: float = 0.15
    lam: float = 0.15
    smoothness: float = 0.0
    only: str | None = None
    steps: int = 650
    batch_size: int = 16
    learning_rate: float = 0.05
    optimizer: Optimizer = "adam"
    precision: Arithmetic = "auto"
    seed: int = 0

    sweep_lambdas: ClassVar[tuple[float, ...]] = (0.01, 0.1, 1.0)
    lam_weighs: ClassVar[str] = "keeping the scores near their clean values"
    """What λ is the weight of, in words that follow "the weight of"."""

    def __post_init__(self) -> None:
        names = {field.name for field in fields(Settings)} & vars(self).keys()
        checked = Settings(**{name: getattr(self, name) for name in names})
        vars(self).update({name: getattr(checked, name) for name in names})

    @abstractmethod
    def generator(self, problem: Problem, rng: torch.Generator) -> nn.Module:
        """An untrained module from N rows of `problem.fed` to N×3×P×P discs in [0, 1]."""

    @abstractmethod
    def objective(self, problem: Problem) -> nn.Module:
        """A module from an `Outcome` to the loss, and the gap that is left between the groups.

        Whatever it remembers between steps must be a buffer, so that checkpoints hold it.
        """

    def longest_gradient(self, encoder: Encoder) -> float | None:
        """With Adam, in multiples of the usual length."""
        return None

    def finished(self, generator: nn.Module) -> nn.Module:
        """The trained generator, in the form that the patch stores."""
        return generator

    def prepare(
        self, labels: Labels, choice: ScoreChoice, also_sensitive: Sequence[str] = ()
    ) -> Problem:
        """Methods that share this function can share the problem."""
        return prepare_scores(labels, choice, self.precision)

    def forecast(
        self, labels: Labels, choice: ScoreChoice, also_sensitive: Sequence[str] = ()
    ) -> Forecast:
        raise BriarPatchError('`dry_run=True` goes with `method="carrier"`')

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @property
    def settings(self) -> dict[str, Any]:
        """As plain values, which a card and a checkpoint can hold."""
        return dict(msgspec.to_builtins(vars(self), enc_hook=repr))

    def order_attributes(self, columns: Sequence[str]) -> tuple[str, list[str]]:
        """The attribute whose groups fill the batches, and the others that are hidden too."""
        if len(set(columns)) > 1:
            raise BriarPatchError(
                f"The {self.name} method hides one attribute, and `sensitive=...` names "
                f'{" and ".join(dict.fromkeys(columns))}. `method="carrier"` hides several.'
            )
        return columns[0], []

    def positions(self, encoder: Encoder) -> Positions:
        return Positions(self.area or DEFAULT_AREA, self.reach, self.turn)

    def noise(self, encoder: Encoder) -> int:
        """How many standard normal numbers its generator takes after the scores."""
        return 0

    def least_scale(self, encoder: Encoder) -> float:
        return LEAST_SCALE

    def tolerance_for(self, encoder: Encoder) -> float | None:
        """For a disc that needs the encoder's grid: how many pixels it may lie off its place."""
        return None

    def encode_for(self, scorer: Scorer, done: float) -> Callable[[Tensor, Window], Tensor]:
        """How the encoder is run once this share of the steps is done."""
        return scorer.features

    def transit(self, rng: np.random.Generator, step: int, encoder: Encoder) -> Transit:
        """What one step's photos suffer on their way to the encoder."""
        return Transit()

    def arrange(
        self, rows: Indices, photos: int, noise: int, rng: np.random.Generator
    ) -> tuple[Indices, Indices, Floats]:
        """From rows drawn group by group: the batch's rows, whose discs they wear, and noise."""
        return rows, rows, rng.standard_normal((len(rows), noise), np.float32)

    def rate(self, step: int) -> float:
        """The share of the learning rate at this step."""
        return warm_up_and_decay(step, self.steps) if self.optimizer == "adam" else 1

    def pace(self, name: str, parameter: Tensor, encoder: Encoder) -> float:
        """A parameter's share of the learning rate."""
        return 1 if parameter.ndim > 2 else MIXER_RATE


def warm_up_and_decay(step: int, steps: int) -> float:
    warm_up = min(1, (step + 1) / min(WARM_UP_STEPS, 1 + steps // 10))
    return warm_up * (1 + math.cos(math.pi * step / max(steps, 1))) / 2
