"""A carrier's loss, which docs/methods.md writes out."""

import numpy as np
import torch
from torch import Tensor, nn

from briarpatch.arrays import Floats
from briarpatch.patch.affine import AffineMap
from briarpatch.training.methods.carrier.recipes import recipe_for
from briarpatch.training.methods.method import Outcome
from briarpatch.training.problems import Problem
from briarpatch.training.problems.embedding import HEAD_STRENGTH

GROWING, SETTLING = (0, 0.03), 0.8
"""As shares of the steps: when the spread and the task come in, and from when the task gives way,
so that the grip closes again."""
SPREAD_WEIGHT = 0.7
MEMORY, SHRINKAGE = 0.99, 0.05
TASK_STRETCH, SETTLED_STRETCH, SETTLED_TASK = 1.5, 1.25, 0.4
"""The vendor's head is to read the code enlarged, so that less of it drowns in the disc's noise."""
VENDOR_PHOTOS = 1000


class CarrierObjective(nn.Module):
    """log(leak) − log(spread) + λ·task error, on embeddings that are standardised by clean ones.

    The leak is what changing the photo does, and the spread is what changing the noise does.
    """

    leak_covariance: Tensor
    covariance: Tensor

    def __init__(self, problem: Problem, lam: float, steps: int) -> None:
        super().__init__()
        clean, codes = problem.clean, problem.fed
        standardise = AffineMap.standardising(clean)
        self.centre, self.scale = map(
            problem.upload, (clean.mean(0), standardise.weight.diagonal().copy())
        )
        self.head_weight = problem.upload(problem.task_vendor.weight)
        self.head_bias = problem.upload(problem.task_vendor.bias)
        self.codes, variance = problem.upload(codes), TASK_STRETCH**2 * codes.var(0)
        self.target_variance = problem.upload(variance)
        doubts = [
            _head_covariance(standardise(clean), logits) for logits in problem.task_vendor(clean).T
        ]
        self.doubt = problem.upload(np.mean(doubts / variance[:, None, None], 0).astype(np.float32))
        self.lam, self.steps, self.whitening = lam, steps, recipe_for(problem.encoder).whitening
        for name in ("leak_covariance", "covariance"):
            self.register_buffer(name, 1e-3 * torch.eye(clean.shape[1]))

    def forward(self, outcome: Outcome) -> tuple[Tensor, Tensor]:
        done = outcome.step / self.steps
        z = (outcome.scores - self.centre) * self.scale
        leaks, spreads = _effects(z)
        leak, grown = leaks.square().mean(), _ramp(done, *GROWING)
        hiding = leak.log() - grown * SPREAD_WEIGHT * spreads.square().mean().log()
        if whitened := _ramp(done, *self.whitening):
            hiding = torch.lerp(hiding, self._whitened_hiding(leaks, spreads), whitened)
        lam, stretch = self.lam, TASK_STRETCH
        if done >= SETTLING:
            lam, stretch = SETTLED_TASK * lam, SETTLED_STRETCH
            # Not a logarithm, so that the few photos on which the grip slips count in full.
            hiding = hiding + leak / self.leak_covariance.diagonal().mean()
        self._remember(leaks.detach(), spreads.detach())

        logits = outcome.scores @ self.head_weight.T + self.head_bias
        targets = self.codes.mean(0).lerp(self.codes[outcome.sources], stretch)
        miss = ((logits - targets).square() / self.target_variance).mean()
        return hiding + grown * lam * (miss + _mean_form(z, self.doubt)), leak.detach()

    def _whitened_hiding(self, leaks: Tensor, spreads: Tensor) -> Tensor:
        """Its gradient is that of log trace(covariance⁻¹ · leak covariance)."""
        floor = SHRINKAGE * self.covariance.diagonal().mean()
        whiten = torch.linalg.inv_ex(self.covariance + floor.expand(leaks.shape[1]).diag())[0]
        exposed = _mean_form(spreads @ whiten, self.leak_covariance.clone())
        return _mean_form(leaks, whiten).log() - exposed.log()

    def _remember(self, leaks: Tensor, spreads: Tensor) -> None:
        """A batch is far too small to estimate a covariance of hundreds of numbers."""
        leak = leaks.T @ leaks / len(leaks)
        self.leak_covariance.lerp_(leak, 1 - MEMORY)
        self.covariance.lerp_(spreads.T @ spreads / len(spreads) + leak, 1 - MEMORY)


def _mean_form(rows: Tensor, matrix: Tensor) -> Tensor:
    return ((rows @ matrix) * rows).sum(1).mean()


def _effects(z: Tensor) -> tuple[Tensor, Tensor]:
    """For each four: what changing the photo does, and what changing the noise does.

    The photo's effect is averaged over both discs, since what varies with the noise is noise too.
    """
    (a1, a2), (b1, b2) = z.unflatten(0, (2, 2, -1))
    return (a1 + a2 - b1 - b2) / 8**0.5, torch.cat([a1 - a2, b1 - b2]) / 2**0.5


def _ramp(done: float, start: float, end: float) -> float:
    return min(1, max(0, (done - start) / (end - start)))


def _head_covariance(z: Floats, logits: Floats) -> Floats:
    """How the weights of a task's head vary between vendors who each fit it on their own photos."""
    information = VENDOR_PHOTOS * (z.T / (2 + 2 * np.cosh(logits))) @ z / len(z)
    inverse = np.linalg.inv(information + np.eye(z.shape[1]) * z.shape[1] / HEAD_STRENGTH)
    return np.asarray(inverse @ information @ inverse)
