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
from briarpatch.protecting.canvas import Canvas
from briarpatch.protecting.detection import Detector
from briarpatch.protecting.feeding import Feeder, open_graph
from briarpatch.protecting.hold import HoldTest
from briarpatch.protecting.placing import Point, choose_placement
from briarpatch.protecting.sighting import Sighting

SAMPLE_DISCS = 64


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
        keep_clear: Sequence[Box] = (),
        avoid: Sequence[Box] = (),
        aim: Point | None = None,
        second_disc: bool = False,
    ) -> Disc:
        """Paint a disc whatever the photo is like, to measure it. Users' photos go to a `Kit`."""
        if (
            keep_clear or avoid or aim or not second_disc
        ):  # TEMPORARY: until every caller has moved to Kit
            from briarpatch.protecting.kit import Kit

            kit = Kit.of([self])
            options = {"keep_clear": keep_clear, "avoid": avoid, "aim": aim, "seed": seed}
            return kit.protect(canvas, second_disc=second_disc, settled=[settled], **options)[0]
        # Made on demand, since most frames of a clip come with everything settled.
        view = cache(lambda: canvas.view(self.feeder.preprocessing))
        rng = cache(lambda: source_of_draws(view(), seed))
        card = self.patch.card
        region = card.region(*canvas.size)
        settled = replace(
            settled,
            placement=settled.placement or choose_placement("", card.positions, region, rng()),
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
        card, name = self.patch.card, self.patch.name
        view, region = canvas.view(card.disc_preprocessing), card.region(*canvas.size)
        match = self.detector.find(view, region)
        if not (match and card.needs_the_grid):
            return Sighting(name, match.placement if match else None)
        return Sighting(name, *self._hold.judge(view, canvas.size, match.placement))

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
    def _hold(self) -> HoldTest:
        card, rng = self.patch.card, np.random.default_rng(0)
        scores = rng.standard_normal((SAMPLE_DISCS, len(card.fed_names)), np.float32)
        return HoldTest(card, np.mean([self.generate(s, self.draw_noise(rng)) for s in scores], 0))
