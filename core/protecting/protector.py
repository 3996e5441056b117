"""One patch at work: its networks, and the search for its disc."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Box, Placement
from briarpatch.patch import Patch
from briarpatch.patch.backends import Backend
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.protecting.canvas import Canvas
from briarpatch.protecting.detection import Detector
from briarpatch.protecting.feeding import Feeder, open_graph
from briarpatch.protecting.hold import HoldTest
from briarpatch.protecting.placing import Point, Site, choose_placements
from briarpatch.protecting.sighting import Sighting

TYPICAL_SCORES = np.linspace(-7, 5, 9, dtype=np.float32)
"""Logits, from a sure no to a sure yes."""
NOISE_PAIRS = 4


@dataclass(frozen=True)
class Disc:
    """What was painted, and what it was made from."""

    placement: Placement
    scores: Floats
    """What the generator was fed, in the order of the card's `fed_names`."""
    noise: Floats
    picture: Floats
    covered: float = 0
    """The largest share of a box to avoid that lies under the disc, from 0 to 1."""


@dataclass(frozen=True)
class Settled:
    """Parts of a disc that are not worked out anew, as a clip's frames share one placement."""

    placement: Placement | None = None
    scores: Floats | None = None
    noise: Floats | None = None
    picture: Floats | None = None


NOTHING_SETTLED = Settled()


class Encoding(NamedTuple):
    scores: Floats
    features: Floats
    """The layer below the scores."""
    outputs: Floats
    """All of the model's own outputs, or its features again if it has no classifier."""


def source_of_draws(view: Pixels, seed: int | None) -> np.random.Generator:
    """With a seed, it depends on that and the view alone."""
    if seed is None:
        return np.random.default_rng()
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(view.tobytes()).digest())])


class Protector:
    """Thread-safe. `threads` is how many a network may use for one call."""

    def __init__(
        self, patch: Patch, *, threads: int | None = None, backend: Backend = "onnxruntime"
    ) -> None:
        self.patch, self._threads = patch, threads
        self.feeder = Feeder(patch, threads, backend)
        self.detector = Detector(patch.templates, patch.card.positions, noisy=patch.card.noise > 0)
        self._generator = Session(patch.generator, {}, threads=1)
        self._encoder: Session | None = None
        self._opening = threading.Lock()

    @property
    def provider(self) -> str:
        return self.feeder.provider

    def protect(
        self,
        canvas: Canvas,
        *,
        seed: int | None = None,
        settled: Settled = NOTHING_SETTLED,
        avoid: Sequence[Box] = (),
        aim: Point | None = None,
    ) -> Disc:
        """Paint a disc whatever the photo is like, to measure it. Users' photos go to a `Kit`."""
        # Made on demand, since most frames of a clip come with everything settled.
        view = cache(lambda: canvas.quick_view(self.feeder.preprocessing))
        rng = cache(lambda: source_of_draws(view(), seed))
        site = Site(self.patch.card.positions, self.patch.card.region(*canvas.size))
        settled = replace(
            settled,
            placement=settled.placement or choose_placements("", [site], rng(), (), avoid, aim)[0],
            scores=self.score(view()) if settled.scores is None else settled.scores,
            noise=self.draw_noise(rng()) if settled.noise is None else settled.noise,
        )
        return self.paint(canvas, settled)

    def paint(self, canvas: Canvas, settled: Settled) -> Disc:
        """All but the picture must be settled."""
        placement, scores, noise = settled.placement, settled.scores, settled.noise
        assert placement
        assert scores is not None
        assert noise is not None
        picture = self.generate(scores, noise) if settled.picture is None else settled.picture
        if placement.radius > 0:
            canvas.paint(picture, placement)
        return Disc(placement, scores, noise, picture)

    def find(self, canvas: Canvas) -> Sighting:
        card, name, detector = self.patch.card, self.patch.name, self.detector
        view, region = canvas.view(card.disc_preprocessing), card.region(*canvas.size)
        if not card.needs_the_grid:
            match = detector.find(view, region)
            return Sighting(name, match.placement if match else None)
        if match := detector.find_in_a_corner(view, region) or detector.find(view, region):
            cause = self._hold.judge(view, canvas.size, match.placement)
            return Sighting(name, match.placement, cause)
        if placement := detector.find_turned(view, region):
            return Sighting(name, placement, "turned")
        return Sighting(name)

    def wears_its_disc(self, canvas: Canvas) -> bool:
        """Whether it has one that holds, which a carrier does only in a corner. A no is quick."""
        card, whole = self.patch.card, self.patch.card.disc_preprocessing
        if not card.needs_the_grid:
            return (
                self.detector.find(canvas.quick_view(whole), card.region(*canvas.size)) is not None
            )
        if not self.detector.suspects_a_corner(canvas.quick_view(self._thumbnail)):
            return False
        view = canvas.view(whole)
        match = self.detector.find_in_a_corner(view, card.region(*canvas.size))
        return match is not None and self._hold.judge(view, canvas.size, match.placement) is None

    def score(self, view: Pixels) -> Floats:
        """What the generator is fed, for a view of the card's `fed_preprocessing`."""
        return np.asarray(self.feeder([view])[0])

    def draw_noise(self, rng: np.random.Generator) -> Floats:
        """From a stream of its own, so that it does not depend on the positions that were tried."""
        return rng.spawn(1)[0].standard_normal(self.patch.card.noise, np.float32)

    def generate(self, scores: Floats, noise: Floats) -> Floats:
        """One 3×P×P disc."""
        inputs = {"scores": scores[None]} | ({"noise": noise[None]} if noise.size else {})
        (discs,) = self._generator.run(inputs, "disc")
        return np.asarray(discs[0])

    def encode(self, views: Pixels) -> Encoding:
        """What the data owner's encoder gives for N×S×S×3 views, in float32."""
        return Encoding(*self.run_encoder(views, *Encoding._fields))

    def run_encoder(self, views: Pixels, *outputs: str) -> list[Floats]:
        with self._opening:
            patch = self.patch
            self._encoder = self._encoder or open_graph(patch, patch.encoder, self._threads)
        return self._encoder(views, *outputs)

    @cached_property
    def _thumbnail(self) -> Preprocessing:
        whole = self.patch.card.disc_preprocessing
        side = min(self.detector.thumbnail_side, whole.size)
        resize = round(whole.resize * side / whole.size)
        return replace(whole, size=side, resize=resize, interpolation="bilinear")

    @cached_property
    def _hold(self) -> HoldTest:
        card, rng = self.patch.card, np.random.default_rng(0)
        rows = rng.permuted(np.tile(TYPICAL_SCORES, (len(card.fed_names), 1)), axis=1).T
        return HoldTest(card, [self._without_noise(scores, rng) for scores in rows])

    def _without_noise(self, scores: Floats, rng: np.random.Generator) -> Floats:
        noises = [self.draw_noise(rng) for _ in range(NOISE_PAIRS)]
        discs = [self.generate(scores, sign * noise) for noise in noises for sign in (1, -1)]
        return np.asarray(np.mean(discs, 0))
