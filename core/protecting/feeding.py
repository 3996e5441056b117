"""The network that works out, from a view, the scores that a generator is fed."""

import threading
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, get_args

import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends import Backend
from briarpatch.patch.backends.known_answers import known_pictures
from briarpatch.patch.backends.light_reader import LightReader
from briarpatch.patch.backends.onnx_runtime import CPU, Session, gpu_providers
from briarpatch.protecting.gathering import Gatherer

if TYPE_CHECKING:
    from briarpatch.patch.backends.tensorrt import Engine

MOST_VIEWS = 8


class Feeder:
    """Thread-safe. It opens on first use, since looking for a disc needs no weights."""

    def __init__(self, patch: Patch, threads: int | None, backend: Backend) -> None:
        if backend not in get_args(Backend):
            raise BriarPatchError(f"`backend=...` must be onnxruntime or tensorrt, not {backend!r}")
        self.preprocessing = patch.card.fed_preprocessing
        self._patch, self._threads, self._backend = patch, threads, backend
        self._network: Session | Engine | LightReader | None = None
        self._opening = threading.Lock()
        self._together = Gatherer(self._scores, MOST_VIEWS)

    @property
    def provider(self) -> str:
        return self._opened().provider

    def __call__(self, views: Sequence[Pixels]) -> Floats:
        """A row for each view."""
        if self.provider not in (CPU, LightReader.provider):
            return self._together(views)
        step = self._batch_size if len(views) > 1 else 1
        batches = (np.stack(views[start : start + step]) for start in range(0, len(views), step))
        return np.concatenate([self._scores(batch) for batch in batches])

    def _scores(self, batch: Pixels) -> Floats:
        network = self._opened()
        return network(batch) if isinstance(network, LightReader) else network(batch, "scores")[0]

    @cached_property
    def _batch_size(self) -> int:
        """On a CPU, views go together only if that changes no bit of their scores.

        An int8 graph that takes one range for the whole batch would let a photo's neighbours
        change its disc.
        """
        pictures = known_pictures(self.preprocessing.size)
        alone = np.concatenate([self._scores(picture[None]) for picture in pictures])
        return MOST_VIEWS if np.array_equal(self._scores(np.stack(pictures)), alone) else 1

    def _opened(self) -> "Session | Engine | LightReader":
        with self._opening:
            self._network = self._network or self._open()
            return self._network

    def _open(self) -> "Session | Engine | LightReader":
        patch = self._patch
        if self._backend == "tensorrt":
            from briarpatch.patch.backends.tensorrt import open_encoder

            return open_encoder(patch)
        if gpu_providers() or patch.fast_encoder is None:
            return open_graph(patch, patch.feeder, self._threads)
        if patch.reader_head and LightReader.is_fastest:
            return LightReader(patch)
        return open_graph(patch, patch.fast_encoder, self._threads)


def open_graph(patch: Patch, graph: Graph, threads: int | None) -> Session:
    return Session(graph, patch.weights(graph), threads, gpu_providers())


def feeder_identity(patch: Patch) -> Hashable:
    """Equal for patches that are fed the same scores."""
    card = patch.card
    weights = (card.reader or card).hub_weights or (patch.digest if patch.own_weights else None)
    return patch.feeder.onnx, weights, card.fed_preprocessing
