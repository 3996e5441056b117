"""The one way from a photo to a disc: look for one, place, score, generate and paint."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Box, Placement
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends import Backend
from briarpatch.patch.backends.onnx_runtime import Session, gpu_providers
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.protecting.detection import Detector
from briarpatch.protecting.placing import (
    Point,
    centre_zones,
    choose_placement,
    largest_share,
    moved_towards,
)

if TYPE_CHECKING:
    from briarpatch.patch.backends.tensorrt import Engine


class Canvas(Protocol):
    """What a disc can be painted on, such as a photo or a frame."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> tuple[int, int]: ...

    def view(self, preprocessing: Preprocessing) -> Pixels: ...

    def paint(self, disc: Floats, placement: Placement) -> None: ...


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
    pixels = hashlib.sha256(view.tobytes()).digest()
    return np.random.default_rng(None if seed is None else [seed, int.from_bytes(pixels)])


class Protector:
    """Thread-safe. `threads` is how many the encoder may use for one call."""

    def __init__(
        self, patch: Patch, *, threads: int | None = None, backend: Backend = "onnxruntime"
    ) -> None:
        self.patch, self._threads = patch, threads
        self.detector = Detector(patch.templates, patch.card.positions, noisy=patch.card.noise > 0)
        self._generator = Session(patch.generator, {}, threads=1)
        fast = self._open_fast_encoder(backend)
        self._feeder = fast or self._open(patch.feeder)
        self._exact = None if fast or patch.reader else self._feeder
        self._opening = threading.Lock()
        self.provider = self._feeder.provider

    def protect(
        self,
        canvas: Canvas,
        *,
        seed: int | None = None,
        keep_clear: Sequence[Box] = (),
        avoid: Sequence[Box] = (),
        aim: Point | None = None,
        second_disc: bool = False,
        settled: Settled = NOTHING_SETTLED,
    ) -> Disc:
        """Paint a disc at a random trained position, or at the one nearest to `aim`.

        A random position never touches `keep_clear`, and touches `avoid` only if every one does.
        """
        card = self.patch.card
        region = card.region(*canvas.size)
        # Made on demand, since most frames of a clip come with everything settled.
        view = cache(canvas.view)
        fed = card.fed_preprocessing
        rng = cache(lambda: source_of_draws(view(fed), seed))
        seen = card.preprocessing.region(*canvas.size)
        if not second_disc and self.detector.find(view(card.preprocessing), seen):
            raise PhotoError(
                f"{canvas.name}: already has a disc. Protect the original, "
                "or pass `second_disc=True` to add another."
            )

        placement = settled.placement or choose_placement(
            canvas.name, card.positions, region, rng(), keep_clear, avoid
        )
        if aim:
            placement = moved_towards(placement, aim, centre_zones(card.positions, region))
        scores = self.score(view(fed)) if settled.scores is None else settled.scores
        noise = self.draw_noise(rng()) if settled.noise is None else settled.noise
        picture = self.generate(scores, noise) if settled.picture is None else settled.picture
        if placement.radius > 0:
            canvas.paint(picture, placement)
        return Disc(placement, scores, noise, picture, largest_share(placement, avoid))

    def score(self, view: Pixels) -> Floats:
        """What the generator is fed. Photos go alone, as a batch could change the last bits."""
        (scores,) = self._feeder(view[None], "scores")
        return np.asarray(scores[0])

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
            self._exact = self._exact or self._open(self.patch.encoder)
        return self._exact(views, *outputs)

    def _open_fast_encoder(self, backend: Backend) -> "Session | Engine | None":
        if backend == "tensorrt":
            from briarpatch.patch.backends.tensorrt import open_encoder

            return open_encoder(self.patch)
        if backend != "onnxruntime":
            raise BriarPatchError(f'backend must be "onnxruntime" or "tensorrt", not {backend!r}')
        graph = self.patch.fast_encoder
        return self._open(graph) if graph and not gpu_providers() else None

    def _open(self, graph: Graph) -> Session:
        return Session(graph, self.patch.weights(graph), self._threads, gpu_providers())
