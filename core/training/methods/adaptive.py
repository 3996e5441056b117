"""The adaptive disc: made for each photo, it pushes the scores to where erasure would put them."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from briarpatch.arrays import Floats
from briarpatch.encoders.encoder import Encoder
from briarpatch.ops import mmd_loss
from briarpatch.stats.erasure import covariance_power, fit_eraser, fit_transport
from briarpatch.training.edits import Edits
from briarpatch.training.methods.method import Method, Outcome
from briarpatch.training.options import Kernel
from briarpatch.training.problems import Problem
from briarpatch.training.spectrum import FromSpectrum, enlargement

SIZE = 48
HIDDEN_UNITS = 32
MIN_BASES, MAX_BASES = 8, 24
TASK_EMPHASIS = 4.0
TASK_STRETCH = 1.25
"""Erasure narrows a task's score and the disc adds noise to it. Widening it again drowns some."""
SMALL_PHOTOS_ONLY = 0.6
"""This share of the steps comes first: large photos from the start give a weaker disc."""


class AdaptiveDiscs(nn.Module):
    """disc = sigmoid(base + Σₖ wₖ·basisₖ), with w from the whitened clean scores."""

    mean: Tensor
    whiten: Tensor
    enlarge: Tensor

    def __init__(self, clean: Floats, rng: torch.Generator) -> None:
        super().__init__()
        width = clean.shape[1]
        count = min(max(MIN_BASES, 2 * width), MAX_BASES)

        def random(*shape: int, scale: float) -> nn.Parameter:
            return nn.Parameter(scale * torch.randn(shape, generator=rng))

        self.register_buffer("mean", torch.from_numpy(clean.mean(0)))
        self.register_buffer("whiten", torch.from_numpy(covariance_power(clean, -0.5)))
        # A disc of few pixels shows its grid when it is painted on a large photo.
        self.register_buffer("enlarge", enlargement(SIZE, 2))
        self.base = random(3, SIZE, SIZE, scale=0.1)
        self.bases = random(count, 3, SIZE, SIZE, scale=0.02)
        self.direct = random(width, count, scale=0.5 / width**0.5)
        self.hidden = random(width, HIDDEN_UNITS, scale=1 / width**0.5)
        self.hidden_bias = random(HIDDEN_UNITS, scale=0.5)
        self.mixing = random(HIDDEN_UNITS, count, scale=0.3 / HIDDEN_UNITS**0.5)
        for pictures in ("base", "bases"):
            parametrize.register_parametrization(self, pictures, FromSpectrum(SIZE))

    def forward(self, scores: Tensor) -> Tensor:
        white = (scores - self.mean) @ self.whiten
        weights = (
            white @ self.direct + (white @ self.hidden + self.hidden_bias).tanh() @ self.mixing
        )
        mixture = (weights @ self.bases.flatten(1)).view(-1, *self.bases.shape[1:])
        return (self.enlarge @ (self.base + mixture) @ self.enlarge.T).sigmoid()


class TargetObjective(nn.Module):
    """The gap between groups, plus λ times the drift from targets that have no gap.

    A photo's target is its clean scores with the groups erased or, when only one group is painted,
    moved onto the scores of everybody else.
    """

    def __init__(self, problem: Problem, lam: float, kernel: Kernel, only: str | None) -> None:
        super().__init__()
        clean, groups, directions = (
            problem.clean,
            problem.training.groups,
            problem.task_vendor.weight,
        )
        if only is None:
            targets = _stretch(fit_eraser(clean, groups)(clean), directions)
        else:
            painted = groups == problem.training.group_number(only)
            targets = fit_transport(clean[painted], clean[~painted])(clean)
        # A vendor can rescale and mix the scores, so the gap is measured after whitening.
        whiten = covariance_power(clean, -0.5)
        tasks = directions.T / (clean @ directions.T).std(0)
        standardise = np.diag(1 / np.maximum(clean.std(0), 1e-6)) / np.sqrt(clean.shape[1] / 3)
        importance = np.hstack([standardise, TASK_EMPHASIS**0.5 * tasks]).astype(np.float32)
        self.targets, self.whiten = problem.upload(targets), problem.upload(whiten)
        self.importance, self.groups = problem.upload(importance), problem.upload(groups)
        self.lam, self.kernel, self.only = lam, kernel, only

    def forward(self, outcome: Outcome) -> tuple[Tensor, Tensor]:
        scores, groups, targets = (
            outcome.scores,
            self.groups[outcome.rows],
            self.targets[outcome.rows],
        )
        drift = ((scores - targets) @ self.importance).square().sum(1).mean()
        if self.only is not None:  # the targets stand in for those who are not painted
            scores, targets = torch.cat([scores, targets]), torch.cat([targets, targets])
            groups = torch.cat([groups, groups + 1])
        # The targets have no linear gap, so taking them away leaves the same gap with less noise.
        linear = self.kernel == "linear"
        white = (scores - targets if linear else scores) @ self.whiten
        kernel, bandwidth = self.kernel, white.shape[1] ** 0.5
        loss, gap = mmd_loss(
            white, groups, white.detach(), lam=0, kernel=kernel, bandwidth=bandwidth, unbiased=True
        )
        return loss + self.lam * drift, gap


def _stretch(scores: Floats, directions: Floats) -> Floats:
    """Widen the scores along the tasks' directions. The change is linear, so it opens no gap."""
    centred = scores - scores.mean(0)
    along = centred @ directions.T
    explained = along @ np.linalg.lstsq(along, centred, rcond=1e-3)[0]
    return np.asarray(scores + (TASK_STRETCH - 1) * explained, np.float32)


class Adaptive(Method):
    area: float | None = 0.107
    turn: float = 0.15  # turning adds noise to the task's score and hides nothing
    smoothness: float = 2.0
    kernel: Kernel = "linear"

    lam_weighs: ClassVar = "keeping the scores near their erased values"

    def generator(self, problem: Problem, rng: torch.Generator) -> nn.Module:
        return AdaptiveDiscs(problem.clean, rng)

    def objective(self, problem: Problem) -> nn.Module:
        return TargetObjective(problem, self.lam, self.kernel, self.only)

    def transit(self, rng: np.random.Generator, step: int, encoder: Encoder) -> Edits:
        return Edits.draw(rng, may_be_large=step >= round(SMALL_PHOTOS_ONLY * self.steps))


METHOD = Adaptive()
