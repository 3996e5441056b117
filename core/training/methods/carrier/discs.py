"""A carrier's discs: their size and place, which follow from the encoder, and their pictures."""

import math

import torch
from torch import Tensor, nn

from briarpatch.disc.positions import Positions
from briarpatch.errors import BriarPatchError
from briarpatch.training.methods.carrier.recipes import Recipe
from briarpatch.training.spectrum import FromSpectrum, enlargement

AREA = 0.097
NOISE_AT_FIRST, NOISE_FALL_OFF = 0.15, 16
BENDS = 4
"""Pictures for each task, so that the disc can make up for the encoder's own curve."""


def on_the_grid(size: int, patch_size: int, area: float | None, tolerance: float) -> Positions:
    """In a corner of the view, filling as many of the encoder's patches as it can.

    It needs four, so a disc of few patches is centred where four meet. Any disc is centred on a
    line of the grid's symmetry, so that mirroring keeps its patches.
    """
    radius = size * math.sqrt((area or AREA) / math.pi)
    if area is None:
        radius = max(math.floor(radius), math.ceil(1.5 * patch_size))
    step = patch_size if radius < 2 * patch_size else patch_size / 2
    centre = step * math.ceil((radius + tolerance) / step)
    if 2 * centre > size:
        raise BriarPatchError(
            f"A carrier of {2 * radius:.0f} pixels has no place on {size // patch_size} patches "
            "a side. Give a smaller `area=...`."
        )
    return Positions(math.pi * (radius / size) ** 2, 0.0, 0.0, (centre - radius) / size)


class CarrierDiscs(nn.Module):
    """disc = sigmoid(base + code·code_bases + noise·noise_bases), with pictures kept as spectra."""

    mean: Tensor
    spread: Tensor
    enlarge: Tensor

    def __init__(self, pixels: int, tasks: int, recipe: Recipe, rng: torch.Generator) -> None:
        """The noise has a texel for two pixels, since a shift hardly changes a coarse picture."""
        super().__init__()
        size, half = recipe.density * pixels, pixels // 2

        def spectra(count: int, side: int, scale: float) -> nn.Parameter:
            return nn.Parameter(scale * torch.randn(count, 3 * side * side, generator=rng))

        self.register_buffer("mean", torch.zeros(tasks))
        self.register_buffer("spread", torch.ones(tasks))
        self.register_buffer("enlarge", enlargement(half, 2 * recipe.density))
        self.base = spectra(1, size, 0.1)
        self.code_bases = spectra(BENDS * tasks, size, 0.02)
        self.noise_bases = spectra(recipe.noise, half, NOISE_AT_FIRST)
        self.fine = FromSpectrum(size, recipe.fall_off, mirrored=False, saturation=1)
        self.coarse = FromSpectrum(half, NOISE_FALL_OFF, mirrored=False, saturation=1)

    def forward(self, scores: Tensor, noise: Tensor) -> Tensor:
        (size, half), code = self.enlarge.shape, (scores - self.mean) / self.spread
        bends = torch.cat([code, 2 * code.tanh(), (code - 1.5).tanh(), (code + 1.5).tanh()], 1) / 2
        message = self.fine((self.base + bends @ self.code_bases).view(-1, 3, size, size))
        mixture = noise @ self.noise_bases / len(self.noise_bases) ** 0.5
        static = self.coarse(mixture.view(-1, 3, half, half))
        # Symmetric, so that mirroring a photo changes nothing but the noise.
        message = (message + message.flip(-1)) / 2**0.5
        return torch.sigmoid(message + self.enlarge @ static @ self.enlarge.T)
