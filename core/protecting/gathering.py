"""Turns many threads' single views into the batches that a GPU needs."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np

from briarpatch.arrays import Floats, Pixels


class Gatherer:
    """Views that arrive while the network is busy go through it together. None waits for more."""

    def __init__(self, network: Callable[[Pixels], Floats], most_views: int) -> None:
        self._network, self._most_views = network, most_views
        self._waiting: deque[tuple[Pixels, Future[Floats]]] = deque()
        self._turn = threading.Lock()

    def __call__(self, views: Sequence[Pixels]) -> Floats:
        rows = [Future[Floats]() for _ in views]
        self._waiting.extend(list(zip(views, rows, strict=True)))
        while not all(row.done() for row in rows):
            with self._turn:
                if not all(row.done() for row in rows):
                    self._run_a_batch()
        return np.stack([row.result() for row in rows])

    def _run_a_batch(self) -> None:
        count = min(len(self._waiting), self._most_views)
        views, rows = zip(*(self._waiting.popleft() for _ in range(count)), strict=True)
        try:
            for row, scores in zip(rows, self._network(np.stack(views)), strict=True):
                row.set_result(scores)
        except BaseException as error:  # noqa: BLE001 (each thread in the batch raises it)
            for row in rows:
                row.set_exception(error)
