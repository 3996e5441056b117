"""A carrier's loss, which docs/methods.md writes out."""

import torch
from torch import Tensor, nn

from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.patch.affine import AffineMap
from briarpatch.training.methods.carrier.grip import EVERY
from briarpatch.training.methods.carrier.recipes import recipe_for
from briarpatch.training.methods.carrier.task_error import TaskError
from briarpatch.training.methods.method import Outcome
from briarpatch.training.problems import Problem

GROWING = (0, 0.03)
"""As shares of the steps: when the spread and the task come in."""
SPREAD_WEIGHT, GRIP_WEIGHT = 0.7, 0.5
MEMORY, SHRINKAGE = 0.995, 0.05
SHORT_MEMORY = 0.95


class CarrierObjective(nn.Module):
    """leak − spread + grip + λ·task error, on embeddings that are standardised by clean ones.

    The leak is what changing the photo does, and the spread is what changing the disc's noise does.
    """

    leak_covariance: Tensor
    covariance: Tensor
    usual: Tensor
    """The recent mean of each term that counts relative to it, or 0 before the first step."""

    def __init__(self, problem: Problem, lam: float, steps: int) -> None:
        super().__init__()
        clean, standardise = problem.clean, AffineMap.standardising(problem.clean)
        self.centre, self.scale = map(
            problem.upload, (clean.mean(0), standardise.weight.diagonal().copy())
        )
        self.task_error = TaskError(problem, standardise(clean))
        backbone = problem.scorer.backbone
        self.first_block = backbone.first_block if isinstance(backbone, FrozenTransformer) else None
        self.lam, self.steps, self.whitening = lam, steps, recipe_for(problem.encoder).whitening
        for name in ("leak_covariance", "covariance"):
            self.register_buffer(name, 1e-3 * torch.eye(clean.shape[1]))
        self.register_buffer("usual", torch.zeros(3))

    def forward(self, outcome: Outcome) -> tuple[Tensor, Tensor]:
        done = outcome.step / self.steps
        z = (outcome.scores - self.centre) * self.scale
        leaks, spreads = _effects(z)
        gap = leaks.square().mean()
        exposed, whitened_spread = self._whitened(leaks, spreads)
        terms = torch.stack([gap, self._looseness(outcome.images), exposed])
        leak, looseness, whitened_leak = self._relative(terms)
        self._remember(z.detach(), leaks.detach())

        grown = _ramp(done, *GROWING)
        hiding = torch.lerp(
            leak - grown * SPREAD_WEIGHT * spreads.square().mean().log(),
            whitened_leak - whitened_spread.log(),
            _ramp(done, *self.whitening),
        )
        task_error = self.task_error(z, outcome.sources)
        return hiding + GRIP_WEIGHT * looseness + grown * self.lam * task_error, gap.detach()

    def _looseness(self, images: Tensor) -> Tensor:
        """The leak after the first block. Every token shows it, so its gradient is steady."""
        if self.first_block is None:
            return images.new_ones(())
        first, second = self.first_block(images, EVERY).chunk(2)
        return (first - second).square().mean()

    def _whitened(self, leaks: Tensor, spreads: Tensor) -> tuple[Tensor, Tensor]:
        """Their difference has the gradient of trace(covariance⁻¹ · leak covariance)."""
        floor = SHRINKAGE * self.covariance.diagonal().mean()
        whiten = torch.linalg.inv_ex(self.covariance + floor.expand(leaks.shape[1]).diag())[0]
        return _mean_form(leaks, whiten), _mean_form(spreads @ whiten, self.leak_covariance.clone())

    def _relative(self, terms: Tensor) -> Tensor:
        """Logarithms would also keep the gradient alive, but excuse the steps on which it slips."""
        now = terms.detach()
        self.usual.copy_(torch.where(self.usual > 0, now.lerp(self.usual, SHORT_MEMORY), now))
        return terms / (self.usual + 1e-12)

    def _remember(self, z: Tensor, leaks: Tensor) -> None:
        """A batch is far too small to estimate a covariance of hundreds of numbers."""
        leak, pairs = leaks.T @ leaks / len(leaks), z.unflatten(0, (2, -1)).mean(0)
        self.leak_covariance.lerp_(leak, 1 - MEMORY)
        self.covariance.lerp_(pairs.T.cov() + leak / 2, 1 - MEMORY)


def _mean_form(rows: Tensor, matrix: Tensor) -> Tensor:
    return ((rows @ matrix) * rows).sum(1).mean()


def _effects(z: Tensor) -> tuple[Tensor, Tensor]:
    """How two photos with one disc differ, and how two such pairs with one code do.

    If the code counted as spread, it would drown the gradient that makes the noise grow.
    """
    first, second = z.chunk(2)
    one_noise, other_noise = ((first + second) / 2).chunk(2)
    return (first - second) / 2**0.5, (one_noise - other_noise) / 2**0.5


def _ramp(done: float, start: float, end: float) -> float:
    return min(1, max(0, (done - start) / (end - start)))
