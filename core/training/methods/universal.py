"""The universal disc of the BriarPatches paper: one picture, at any position and angle."""

import math
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from briarpatch.ops import mmd_loss
from briarpatch.stats.erasure import covariance_power
from briarpatch.training.methods.adaptive import TargetObjective
from briarpatch.training.methods.method import Method, Outcome
from briarpatch.training.options import Kernel
from briarpatch.training.problems import Problem
from briarpatch.training.spectrum import FromSpectrum

SIZE = 64
SCATTER_SIZE = 2.0
"""How far the scores swing either way, in gaps between two groups."""


class OneDisc(nn.Module):
    def __init__(self, base: Tensor) -> None:
        super().__init__()
        self.base = nn.Parameter(base)

    def forward(self, scores: Tensor) -> Tensor:
        return self.base.sigmoid().expand(scores.shape[0], -1, -1, -1)


class PaperObjective(nn.Module):
    """The gap between groups, plus λ times the drift from the clean scores."""

    def __init__(self, problem: Problem, method: "Universal") -> None:
        super().__init__()
        self.clean, self.groups = (
            problem.upload(problem.clean),
            problem.upload(problem.training.groups),
        )
        self.method = method
        self.bandwidth = float(np.sqrt(problem.clean.var(0).sum()))

    def forward(self, outcome: Outcome) -> tuple[Tensor, Tensor]:
        return mmd_loss(
            outcome.scores,
            self.groups[outcome.rows],
            self.clean[outcome.rows],
            lam=self.method.lam,
            kernel=self.method.kernel,
            bandwidth=self.bandwidth,
            unbiased=True,
        )


class ScatterObjective(PaperObjective):
    """The paper's loss, plus a reward for pushing the scores towards each group as the disc turns.

    One disc for all shrinks the gap by damping every score alike, which a vendor undoes by
    rescaling. What it can do to a retrained vendor is add noise along the gap, and its random
    angle is the only noise it has.
    """

    def __init__(self, problem: Problem, method: "Universal") -> None:
        super().__init__(problem, method)
        clean, groups = problem.clean, problem.training.groups
        centres = np.stack([clean[groups == group].mean(0) for group in np.unique(groups)])
        self.pushes = problem.upload(SCATTER_SIZE * (centres - centres.mean(0)))
        self.phases = problem.upload(np.arange(len(centres))) * 2 * torch.pi / len(centres)
        self.whiten = problem.upload(covariance_power(clean, -0.5))

    def forward(self, outcome: Outcome) -> tuple[Tensor, Tensor]:
        loss, gap = super().forward(outcome)
        # Twice the angle, since stripes look the same after half a turn.
        wanted = torch.cos(2 * outcome.angles[:, None] - self.phases) @ self.pushes
        miss = (outcome.scores - self.clean[outcome.rows] - wanted) @ self.whiten
        return loss + self.method.scatter * miss.var(0).sum(), gap


class Universal(Method):
    area: float | None = 0.15
    reach: float = 0.5
    turn: float = math.pi
    lam: float = 0.0
    scatter: float = 4.0
    kernel: Kernel = "linear"
    steps: int = 1100
    batch_size: int = 8
    learning_rate: float = 0.08

    sweep_lambdas: ClassVar = (0.0, 0.1, 0.3, 1.0, 10.0)

    def generator(self, problem: Problem, rng: torch.Generator) -> nn.Module:
        nearly_grey = OneDisc(0.1 * torch.randn(3, SIZE, SIZE, generator=rng))
        parametrize.register_parametrization(nearly_grey, "base", FromSpectrum(SIZE))
        return nearly_grey

    def objective(self, problem: Problem) -> nn.Module:
        if self.only is not None:
            return TargetObjective(problem, self.lam, self.kernel, self.only)
        return (ScatterObjective if self.scatter else PaperObjective)(problem, self)


METHOD = Universal()
