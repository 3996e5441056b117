"""What ties the long jobs on this process's threads, the clips and shards, to their run."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from briarpatch.collections.folders import BatchStoppedError
from briarpatch.progress import Progress

SAMPLES_PER_WORKER = 4

T = TypeVar("T")
U = TypeVar("U")


class Tether:
    """Passes on their progress, stops them with the run, and spreads a shard over every core."""

    def __init__(self, workers: int, files: int) -> None:
        self.latest: Progress | None = None
        self._is_cut = False
        self._helpers = ThreadPoolExecutor(workers, "briarpatch-sample")
        self._ahead = SAMPLES_PER_WORKER * math.ceil(workers / max(min(files, workers), 1))

    def listen(self, progress: Progress) -> None:
        if self._is_cut:
            raise BatchStoppedError("the run has ended")
        self.latest = progress

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """In order. `Executor.map` would take all the items into memory at once."""
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(self._helpers.submit(work, item))
            if len(pending) > self._ahead:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    def cut(self) -> None:
        self._is_cut = True
        self._helpers.shutdown(wait=False, cancel_futures=True)
