"""Train the network, with or without Opacus's DP-SGD."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from opacus.grad_sample import GradSampleModuleFastGradientClipping
from opacus.optimizers import DPOptimizerFastGradientClipping
from opacus.utils.fast_gradient_clipping_utils import DPTensorFastGradientClipping
from opacus.utils.uniform_sampler import UniformWithReplacementSampler
from torch import Tensor

from briarpatch.canary.synthesizer.network import Network
from briarpatch.canary.synthesizer.options import CLIP, Regime
from briarpatch.canary.synthesizer.spelling import Spelling
from briarpatch.progress import track

Step = Callable[[Tensor], None]

BATCHES_PER_EPOCH = 50
MIN_BATCH, MAX_BATCH = 32, 1024


def sample_rate(rows: int) -> float:
    """The chance that a row is in a batch."""
    return min(1, max(MIN_BATCH, min(rows / BATCHES_PER_EPOCH, MAX_BATCH)) / rows)


def fit(
    spelling: Spelling, tokens: Tensor, regime: Regime, steps: int, rng: torch.Generator
) -> Network:
    network, rate = Network(spelling, rng), sample_rate(len(tokens))
    adam = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    batches = UniformWithReplacementSampler(
        num_samples=len(tokens), sample_rate=rate, generator=rng, steps=steps
    )
    tracked = track(batches, f"Training {regime.title}", steps, "steps")
    with stepper(network, adam, regime.noise, rng) as step:
        for taken, rows in enumerate(tracked):
            adam.param_groups[0]["lr"] = regime.learning_rate * min(1, 2 * (1 - taken / steps))
            step(tokens[rows])
    return network.eval().requires_grad_(False)


@contextmanager
def stepper(
    network: Network, adam: torch.optim.Adam, noise: float | None, rng: torch.Generator
) -> Iterator[Step]:
    """A batch's gradients are summed, not averaged: Adam does not mind their scale."""

    def plain_step(tokens: Tensor) -> None:
        adam.zero_grad()
        network(tokens).sum().backward()
        adam.step()

    if noise is None:
        yield plain_step
        return

    # Ghost clipping: one backward pass finds each row's norm, and a second sums the clipped rows.
    clipping = {"max_grad_norm": CLIP, "loss_reduction": "sum"}
    watched = GradSampleModuleFastGradientClipping(network, **clipping)
    noisy = DPOptimizerFastGradientClipping(
        adam, noise_multiplier=noise, expected_batch_size=None, generator=rng, **clipping
    )

    def noisy_step(tokens: Tensor) -> None:
        noisy.zero_grad(set_to_none=True)
        DPTensorFastGradientClipping(watched, noisy, watched(tokens), "sum").backward()
        noisy.step()

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Full backward hook")  # tokens have no gradient
        yield noisy_step
    watched.remove_hooks()
