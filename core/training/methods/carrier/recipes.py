"""What must differ between a carrier for DINOv2 and one for an encoder that resists it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from briarpatch.encoders.encoder import Encoder
from briarpatch.patch.card import LEAST_SCALE


@dataclass(frozen=True)
class Recipe:
    density: int
    """Texels for each pixel of the view. A second one makes up for the blur of resampling."""
    fall_off: float
    """The frequency from which fine detail counts for less."""
    noise: int
    pace: Mapping[str, float]
    longest_gradient: float
    """At 1 all steps count alike, which shapes the noise best. Above it, a slip counts for more."""
    whitening: tuple[float, float]
    """As shares of the steps: when the leak comes to be whitened."""
    least_scale: float
    """The fewest pixels of a photo, for each pixel of the view, that hold the pattern."""
    scales: Mapping[tuple[float, float], float]
    """The share of the steps in each range of that. Past the last, it no longer matters."""
    slipping: float
    """How often the disc lies off its place, where 1 is as often as on DINOv2's view."""
    most_squashed_tolerance: float
    """Loaders that squash agree, so tolerance serves such a disc only in another view."""


COARSE = Recipe(
    density=1,
    fall_off=16,
    noise=256,
    # The noise's gradient is faint, and at full pace it would wander until it broke the hold.
    pace={"base": 1.0, "code_bases": 0.7, "noise_bases": 0.2},
    longest_gradient=1,
    whitening=(0.12, 0.28),
    least_scale=LEAST_SCALE,
    scales={(1, 1): 0.25, (1, 1.6): 0.15, (1.6, 2.6): 0.6},
    slipping=1,
    most_squashed_tolerance=math.inf,
)
FINE = Recipe(
    density=2,
    fall_off=64,
    noise=128,
    # More of the photo is left, so the noise must grow much louder.
    # The grip is frail, and at full pace it would be shaken loose.
    pace={"base": 0.25, "code_bases": 0.7, "noise_bases": 0.7},
    longest_gradient=2,
    whitening=(0.3, 0.5),
    least_scale=2,
    scales={(2, 2.5): 0.2, (2.5, 3.6): 0.8},
    slipping=0.9,
    most_squashed_tolerance=0.1,
)


def recipe_for(encoder: Encoder) -> Recipe:
    return FINE if encoder.transformer and encoder.transformer.resists else COARSE
