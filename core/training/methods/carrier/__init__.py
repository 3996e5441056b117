"""The carrier disc: it takes over a transformer's embedding, and carries only the tasks' scores.

A disc can make every token attend to it in the first block, until the token's own content drowns.
What is left of the photo must then drown in noise that the disc makes, since a vendor can scale up
whatever is merely small.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from briarpatch.arrays import Floats, Indices
from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import DRAW_SIZE, Positions
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.encoders.scorer import Scorer
from briarpatch.encoders.window import Window
from briarpatch.errors import BriarPatchError
from briarpatch.tables.labels import Labels
from briarpatch.training.forecast import Forecast, NoGripError
from briarpatch.training.methods.carrier.discs import CarrierDiscs, on_the_grid
from briarpatch.training.methods.carrier.grip import TIGHT, Gripper
from briarpatch.training.methods.carrier.objective import CarrierObjective
from briarpatch.training.methods.carrier.passage import Passage
from briarpatch.training.methods.carrier.recipes import COARSE, Recipe, recipe_for
from briarpatch.training.methods.method import Method, warm_up_and_decay
from briarpatch.training.options import ScoreChoice
from briarpatch.training.problems import Problem
from briarpatch.training.problems.embedding import prepare_embedding
from briarpatch.training.problems.setting import Setting
from briarpatch.training.reading import sample_views
from briarpatch.training.transit import Easel, window_around

HARDENING, HARDENING_RATE = 0.8, 0.5
"""From this share of the steps the passages are rough, and the learning rate rises again."""
SKETCHING = 0.95
"""Until this share of the steps, the encoder is sketched."""


class Carrier(Method):
    lam: float = 2.0
    steps: int = 2000
    batch_size: int = 8
    learning_rate: float = 0.1
    reach: float = 0.0
    turn: float = 0.0
    tolerance: float = 0.7
    """How many pixels of the view the disc may lie off its place, along one axis."""
    grip_steps: int = 400
    loosest_grip: float = 0.5
    """No more is trained on a grip that is looser. docs/training.md says what it was set from."""
    texels: int | None = None
    """The side of the disc's picture, which then lies flush in its corner. By default it has one
    for each pixel of the view, and is placed on the encoder's grid."""

    sweep_lambdas: ClassVar = (0.3, 1.0, 3.0)
    lam_weighs: ClassVar = "keeping the tasks"

    def prepare(
        self, labels: Labels, choice: ScoreChoice, also_sensitive: Sequence[str] = ()
    ) -> Problem:
        setting = self._setting(labels, choice, also_sensitive)
        if not self.grip_steps:
            return prepare_embedding(setting)
        discs, forecast = self._take_grip(setting, TIGHT)
        if not forecast.holds:
            raise NoGripError(forecast.verdict)
        return replace(prepare_embedding(setting), start={"base": discs.base.data.cpu()})

    def forecast(
        self, labels: Labels, choice: ScoreChoice, also_sensitive: Sequence[str] = ()
    ) -> Forecast:
        setting = self._setting(labels, choice, also_sensitive)
        if setting.encoder.transformer is None:
            return Forecast.without_transformer(setting.encoder)
        # Further attempts could only tighten a grip that holds.
        return self._take_grip(setting, self.loosest_grip)[1]

    def generator(self, problem: Problem, rng: torch.Generator) -> nn.Module:
        codes = torch.from_numpy(problem.fed)
        discs = self._discs(problem.encoder, codes.shape[1], rng)
        start = problem.start | {"mean": codes.mean(0), "spread": codes.std(0)}
        discs.load_state_dict(start, strict=False)
        return discs

    def finished(self, generator: nn.Module) -> nn.Module:
        assert isinstance(generator, CarrierDiscs)
        return generator.in_pixels()

    def objective(self, problem: Problem) -> nn.Module:
        return CarrierObjective(problem, self.lam, self.steps)

    def noise(self, encoder: Encoder) -> int:
        return self._recipe(encoder).noise

    def least_scale(self, encoder: Encoder) -> float:
        return self._recipe(encoder).least_scale

    def tolerance_for(self, encoder: Encoder) -> float:
        if encoder.preprocessing.squash:
            return min(self.tolerance, self._recipe(encoder).most_squashed_tolerance)
        return self.tolerance

    def order_attributes(self, columns: Sequence[str]) -> tuple[str, list[str]]:
        first, *others = dict.fromkeys(columns)
        return first, others

    def positions(self, encoder: Encoder) -> Positions:
        if self.texels or encoder.transformer is None:
            return super().positions(encoder)
        size, patch_size = encoder.preprocessing.size, encoder.transformer.patch_size
        return on_the_grid(size, patch_size, self.area, self.tolerance_for(encoder))

    def transit(self, rng: np.random.Generator, step: int, encoder: Encoder) -> Passage:
        is_rough = step >= self._first_hardening_step
        return Passage.draw(rng, encoder, self.tolerance_for(encoder), is_rough)

    def encode_for(self, scorer: Scorer, done: float) -> Callable[[Tensor, Window], Tensor]:
        return scorer.sketch if done < SKETCHING else scorer.features

    def arrange(
        self, rows: Indices, photos: int, noise: int, rng: np.random.Generator
    ) -> tuple[Indices, Indices, Floats]:
        """In pairs: two photos of different groups wear one disc, and two pairs share a code."""
        codes = len(rows) // 4
        halves = [rng.permutation(half)[: 2 * codes] for half in np.array_split(rows, 2)]
        draws = rng.standard_normal((2 * codes, noise), np.float32)
        return np.concatenate(halves), np.tile(rng.choice(photos, codes), 4), np.tile(draws, (2, 1))

    def rate(self, step: int) -> float:
        if step < (first := self._first_hardening_step):
            return warm_up_and_decay(step, self.steps)
        return HARDENING_RATE * warm_up_and_decay(step - first, self.steps - first)

    def pace(self, name: str, parameter: Tensor, encoder: Encoder) -> float:
        return self._recipe(encoder).pace[name]

    def longest_gradient(self, encoder: Encoder) -> float:
        return self._recipe(encoder).longest_gradient

    @property
    def _first_hardening_step(self) -> int:
        return round(HARDENING * self.steps)

    def _recipe(self, encoder: Encoder) -> Recipe:
        return COARSE if self.texels else recipe_for(encoder)

    def _setting(self, labels: Labels, choice: ScoreChoice, others: Sequence[str]) -> Setting:
        if self.only is not None:
            raise BriarPatchError(
                '`only=...` goes with `method="adaptive"` or `method="universal"`'
            )
        return Setting.choose(labels, choice, self.precision, others)

    def _discs(self, encoder: Encoder, tasks: int, rng: torch.Generator) -> CarrierDiscs:
        size = encoder.preprocessing.size
        radius = self.positions(encoder).radius(Box(0, 0, size, size))
        return CarrierDiscs(self.texels or 2 * round(radius), tasks, self._recipe(encoder), rng)

    def _take_grip(self, setting: Setting, enough: float) -> tuple[CarrierDiscs, Forecast]:
        encoder, scorer, labels = setting.encoder, setting.scorer, setting.training
        if not isinstance(scorer.backbone, FrozenTransformer):
            raise NoGripError(Forecast.without_transformer(encoder).verdict)
        started, rng = time.perf_counter(), torch.Generator().manual_seed(self.seed)
        gripper = Gripper(
            scorer.backbone,
            Easel(encoder.preprocessing, scorer.device),
            sample_views(labels.photos, encoder.preprocessing),
            self.positions(encoder),
            encoder,
            self.tolerance_for(encoder),
        )
        discs, grip = gripper.tightest(
            lambda: self._discs(encoder, len(labels.task_names), rng).to(scorer.device),
            self.grip_steps,
            enough,
            np.random.default_rng(self.seed),
        )
        seconds = time.perf_counter() - started + self._seconds_after_the_grip(setting)
        return discs, Forecast.measured(encoder, grip, self.loosest_grip, seconds)

    def _seconds_after_the_grip(self, setting: Setting) -> float:
        """From one timed pass of each kind."""
        scorer, size = setting.scorer, setting.encoder.preprocessing.size
        corner = np.zeros((1, DRAW_SIZE), np.float32)
        window = window_around(self.positions(setting.encoder).place(corner, Box(0, 0, size, size)))
        images = torch.zeros(self.batch_size, 3, size, size, device=scorer.device).requires_grad_()

        def seconds(encode: Callable[[Tensor, Window], Tensor]) -> float:
            started = time.perf_counter()
            torch.autograd.grad(encode(images, window).square().sum(), images)[0].sum().item()
            return time.perf_counter() - started

        sketched, exact = min(seconds(scorer.sketch) for _ in range(2)), seconds(scorer.features)
        training = self.steps * (SKETCHING * sketched + (1 - SKETCHING) * exact)
        return training + setting.passes * exact / self.batch_size / 2


METHOD = Carrier()
