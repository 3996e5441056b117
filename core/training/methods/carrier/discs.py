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
        message = self._message(
            self.base + _bends(scores, self.mean, self.spread) @ self.code_bases
        )
        return _disc(message, self._static(noise @ self.noise_bases), self.enlarge)

    def in_pixels(self) -> nn.Module:
        """The same discs. Spectra serve only training, and take most of the time."""
        base, codes = map(self._message, (self.base, self.code_bases))
        return _PixelDiscs(self, base, codes, self._static(self.noise_bases))

    def _message(self, spectra: Tensor) -> Tensor:
        """Symmetric, so that mirroring a photo changes nothing but the noise."""
        size = len(self.enlarge)
        pictures: Tensor = self.fine(spectra.view(-1, 3, size, size))
        return ((pictures + pictures.flip(-1)) / math.sqrt(2)).flatten(1)

    def _static(self, spectra: Tensor) -> Tensor:
        half = self.enlarge.shape[1]
        pictures: Tensor = self.coarse(spectra.view(-1, 3, half, half))
        return pictures.flatten(1) / math.sqrt(len(self.noise_bases))


class _PixelDiscs(nn.Module):
    def __init__(self, trained: CarrierDiscs, base: Tensor, codes: Tensor, noises: Tensor) -> None:
        super().__init__()
        parts = trained.mean, trained.spread, trained.enlarge, base, codes, noises
        self.mean, self.spread, self.enlarge, self.base, self.codes, self.noises = (
            nn.Parameter(part, requires_grad=False) for part in parts
        )

    def forward(self, scores: Tensor, noise: Tensor) -> Tensor:
        message = self.base + _bends(scores, self.mean, self.spread) @ self.codes
        return _disc(message, noise @ self.noises, self.enlarge)


def _bends(scores: Tensor, mean: Tensor, spread: Tensor) -> Tensor:
    code = (scores - mean) / spread
    return torch.cat([code, 2 * code.tanh(), (code - 1.5).tanh(), (code + 1.5).tanh()], 1) / 2


def _disc(message: Tensor, static: Tensor, enlarge: Tensor) -> Tensor:
    size, half = enlarge.shape
    enlarged = enlarge @ static.view(-1, 3, half, half) @ enlarge.T
    return torch.sigmoid(message.view(-1, 3, size, size) + enlarged)
