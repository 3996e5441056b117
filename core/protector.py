"""A patch at work: where its disc goes on a photo, and what the disc looks like."""

import hashlib
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.backends import Backend
from briarpatch.backends.onnx_runtime import Session, gpu_providers
from briarpatch.detection import Detector
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.geometry import Box, Placement
from briarpatch.patch import Graph, Patch
from briarpatch.photos import Photo
from briarpatch.positions import DRAW_SIZE

if TYPE_CHECKING:
    from briarpatch.backends.tensorrt import Engine

DRAWS_TO_TRY = 4096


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
        self.detector = Detector(patch.templates, patch.card.positions)
        self._generator = Session(patch.generator, {}, threads=1)
        fast = self._open_fast_encoder(backend)
        self._feeder = fast or self._open(patch.encoder)
        self._exact = None if fast else self._feeder
        self._opening = threading.Lock()
        self.provider = self._feeder.provider

    def encode(self, views: Pixels) -> Encoding:
        """What the data owner's encoder gives for N×S×S×3 views, in float32."""
        with self._opening:
            self._exact = self._exact or self._open(self.patch.encoder)
        return Encoding(*self._exact(views, *Encoding._fields))

    def generate(self, views: Pixels) -> tuple[Floats, Floats]:
        """The N×K scores that the generator is fed, and its N×3×P×P discs."""
        (scores,) = self._feeder(views, "scores")
        discs = [self._generator(row[None], "disc")[0] for row in scores]  # same bits in any batch
        return scores, np.concatenate(discs)

    def place(
        self,
        photo: Photo,
        view: Pixels,
        *,
        seed: int | None = None,
        keep_clear: Sequence[Box] = (),
        second_disc: bool = False,
    ) -> Placement:
        """A random trained position."""
        region = self.patch.card.preprocessing.region(*photo.size)
        if not second_disc and self.detector.find(view, region):
            raise PhotoError(
                f"{photo.name}: already has a disc. Protect the original, "
                "or pass --second-disc to add another."
            )
        return self.draw_placement(photo.name, region, source_of_draws(view, seed), keep_clear)

    def draw_placement(
        self, name: str, region: Box, rng: np.random.Generator, keep_clear: Sequence[Box]
    ) -> Placement:
        draws = rng.random((DRAWS_TO_TRY if keep_clear else 1, DRAW_SIZE), np.float32)
        for row in self.patch.card.positions.place(draws, region).tolist():
            placement = Placement(*row)
            if not any(map(placement.touches, keep_clear)):
                return placement
        raise PhotoError(
            f"{name}: no position is left for the disc: "
            "each one that the patch was trained for touches a keep-clear box"
        )

    def protect(
        self,
        photo: Photo,
        *,
        seed: int | None = None,
        keep_clear: Sequence[Box] = (),
        second_disc: bool = False,
    ) -> Placement:
        """Paint the disc on `photo`."""
        view = photo.view(self.patch.card.preprocessing)
        placement = self.place(
            photo, view, seed=seed, keep_clear=keep_clear, second_disc=second_disc
        )
        _, (disc,) = self.generate(view[None])
        photo.paint(disc, placement)
        return placement

    def _open_fast_encoder(self, backend: Backend) -> "Session | Engine | None":
        if backend == "tensorrt":
            from briarpatch.backends.tensorrt import open_encoder

            return open_encoder(self.patch)
        if backend != "onnxruntime":
            raise BriarPatchError(f'backend must be "onnxruntime" or "tensorrt", not {backend!r}')
        graph = self.patch.fast_encoder
        return self._open(graph) if graph and not gpu_providers() else None

    def _open(self, graph: Graph) -> Session:
        hub = self.patch.card.hub_weights
        weights = hub.load() if hub and graph.borrowed else {}
        return Session(graph, weights, self._threads, gpu_providers())
