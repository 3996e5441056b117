"""Compare an exported model with the Python path, on the same photos and the same draws."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.painting import paint_disc
from briarpatch.disc.positions import DRAW_SIZE
from briarpatch.errors import BriarPatchError
from briarpatch.export.options import Kind, Precision
from briarpatch.patch import Card, Patch
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.protecting.protector import Protector

MAX_SCORE_ERROR: dict[Precision, float] = {"fp32": 0.08, "fp16": 0.08, "int8": 0.35}
MAX_LEVELS = 2
MAX_PLACEMENT_ERROR = 0.01


class Runnable(Protocol):
    def run(self, inputs: Mapping[str, NDArray[Any]], *outputs: str) -> list[NDArray[Any]]: ...


@dataclass(frozen=True)
class Agreement:
    photos: int
    score_error: float
    """Root mean square, over the standard deviation of the scores across the photos."""
    levels: float | None
    """The largest difference in a pixel or a disc, of 255. None if the model does not paint."""

    def __str__(self) -> str:
        scores = f"on {self.photos} photos, scores within {self.score_error:.1%} of their spread"
        pixels = f", and pixels within {self.levels or 0:.0f} of 255 for the same scores and places"
        return scores + ("" if self.levels is None else pixels)


class Comparison:
    """Gathers what a model gives, beside what the Python path gives for the same patch.

    The Python path makes its discs from the model's scores, so that the network's rounding is
    judged once and leaves no slack in which a fault in the painting could hide.
    """

    def __init__(self, patch: Patch) -> None:
        self._patch, self._protector = patch, Protector(replace(patch, fast_encoder=None))
        self._found: list[Floats] = []
        self._wanted: list[Floats] = []
        self._spread: list[Floats] = []
        self._levels: list[float] = []

    def add_scores(self, images: Pixels, scores: Floats, kind: Kind) -> None:
        card, protector = self._patch.card, self._protector
        if kind == "protector":
            clean = np.array(list(map(protector.score, _views(images, card.fed_preprocessing))))
        else:
            clean = protector.encode(_views(images, card.preprocessing)).scores
        self._found.append(scores)
        self._spread.append(clean)
        self._wanted.append(self._patch.eraser(clean) if kind == "erased encoder" else clean)

    def add_discs(self, scores: Floats, noise: Floats, discs: Floats) -> None:
        wanted = np.array(list(map(self._protector.generate, scores, noise)))
        self._levels.append(255 * np.abs(wanted - discs).max())

    def add_pixels(self, wanted: Pixels, found: Pixels) -> None:
        self._levels.append(np.abs(wanted.astype(np.int16) - found).max())

    def judge(self, precision: Precision) -> Agreement:
        """Raises `BriarPatchError` unless the two agree."""
        found, wanted, spread = map(np.concatenate, (self._found, self._wanted, self._spread))
        error = float(np.sqrt(np.square(found - wanted).mean() / spread.var(0).mean()))
        levels = float(np.max(self._levels)) if self._levels else None
        agreement = Agreement(len(found), error, levels)
        if error <= MAX_SCORE_ERROR[precision] and (levels or 0) <= MAX_LEVELS:
            return agreement
        advice = {"int8": " Calibrate on more typical photos, or use fp16.", "fp16": " Use fp32."}
        raise BriarPatchError(
            f"The {precision} model differs from the Python path, so nothing was written: "
            f"{agreement}. The limits are {MAX_SCORE_ERROR[precision]:.0%} and {MAX_LEVELS}."
            + advice.get(precision, "")
        )


def check_agreement(
    model: Runnable, patch: Patch, kind: Kind, precision: Precision, batches: Iterable[Pixels]
) -> Agreement:
    """For a model of `build_model`."""
    comparison, rng = Comparison(patch), np.random.default_rng(0)
    for images in batches:
        if kind == "protector":
            draws = rng.random((len(images), DRAW_SIZE), np.float32)
            noise = rng.standard_normal((len(images), patch.card.noise), np.float32)
            inputs: dict[str, NDArray[Any]] = {"image": images, "draw": draws}
            inputs |= {"noise": noise} if noise.size else {}
            outputs = "scores", "protected", "disc", "placement", "stretch"
            scores, protected, discs, *placements = model.run(inputs, *outputs)
            comparison.add_discs(scores, noise, discs)
            wanted = _painted(patch.card, images, draws, discs, np.hstack(placements))
            comparison.add_pixels(wanted, protected)
        else:
            (scores,) = model.run({"image": images}, "scores")
        comparison.add_scores(images, scores, kind)
    return comparison.judge(precision)


def _views(images: Pixels, preprocessing: Preprocessing) -> Pixels:
    return np.array([preprocessing.view(Image.fromarray(image)) for image in images])


def _painted(card: Card, images: Pixels, draws: Floats, discs: Floats, placed: Floats) -> Pixels:
    placements = card.positions.placements(draws, card.region(images.shape[2], images.shape[1]))
    if not np.abs(np.array(placements) - placed).max() <= MAX_PLACEMENT_ERROR:
        raise BriarPatchError(
            "The model places its disc elsewhere than the Python path, so nothing was written"
        )
    painted = images.copy()
    for image, disc, placement in zip(painted, discs, placements, strict=True):
        paint_disc(image, disc, placement)
    return painted
