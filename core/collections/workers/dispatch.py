"""Feed files to a pool, a few chunks at a time."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import islice

from briarpatch import progress
from briarpatch.collections.folders import BatchStoppedError
from briarpatch.collections.workers import worker
from briarpatch.collections.workers.pool import Pool
from briarpatch.collections.workers.tether import Tether
from briarpatch.collections.workers.worker import FileTask, Finished, Item, Order, Outcome
from briarpatch.patch import Patch
from briarpatch.patch.backends import Backend
from briarpatch.progress import Progress

FILES_PER_CHUNK = 8
BYTES_PER_CHUNK = 2**20
CHUNKS_PER_WORKER = 3
"""In flight at once: enough that no worker waits for the next."""
SECONDS_BETWEEN_HEAD_COUNTS = 5
SECONDS_BETWEEN_REPORTS = 0.2


def warm_up(patches: Sequence[Patch], backend: Backend, pool: Pool) -> str:
    """Load the patches on one worker, and name the provider that runs their networks."""
    with progress.stage("Loading the model"):
        return pool.executor.submit(worker.load, patches, backend).result()


def dispatch(
    task: FileTask[Item, Outcome],
    items: Sequence[Item],
    patches: Sequence[Patch],
    backend: Backend,
    pool: Pool,
    *,
    in_order: bool = False,
) -> Generator[tuple[Item, Outcome], None, None]:
    """Each item with its outcome, as it is finished. Closing the iterator stops the work."""
    workers, counted, done = pool.workers(), time.monotonic(), 0
    tether = Tether(workers, len(items)) if pool.in_this_process else None
    order = Order(task, worker.kit_key(patches, backend), tether)
    in_flight: dict[Future[Finished[Outcome] | None], Sequence[Item]] = {}
    stop: BatchStoppedError | None = None

    def submit(chunk: Sequence[Item], order: Order[Item, Outcome]) -> None:
        in_flight[pool.executor.submit(worker.run_chunk, chunk, order)] = chunk

    def collect(future: Future[Finished[Outcome] | None]) -> Iterator[tuple[Item, Outcome]]:
        nonlocal stop
        chunk = in_flight.pop(future)
        try:
            finished = future.result()
        except pool.task_lost:
            if len(chunk) == 1:
                yield chunk[0], task.failure(chunk[0].location, "every worker that tried it died")
            else:  # find the file that is to blame
                for item in chunk:
                    submit([item], order)
            return
        if finished is None:
            submit(chunk, replace(order, patches=patches))
        else:
            stop = stop or finished.stop
            yield from zip(chunk, finished.outcomes, strict=False)

    chunks = _chunks(items, min(FILES_PER_CHUNK, math.ceil(len(items) / workers)))
    try:
        while True:
            if time.monotonic() > counted + SECONDS_BETWEEN_HEAD_COUNTS:
                workers, counted = pool.workers(), time.monotonic()
            # After a stop, the chunks in flight are still collected, so that their files count.
            room = 0 if stop else max(CHUNKS_PER_WORKER * workers - len(in_flight), 0)
            for chunk in islice(chunks, room):
                submit(chunk, order)
            _report(task.title, done, len(items), tether.latest if tether else None)
            if not in_flight:
                break
            awaited = list(islice(in_flight, 1 if in_order else None))
            for future in wait(awaited, SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED).done:
                for pair in collect(future):
                    done += 1
                    yield pair
    except pool.connection_lost as error:
        raise BatchStoppedError("the connection to the cluster was lost") from error
    finally:
        for future in in_flight:
            future.cancel()
        if tether:
            tether.cut()
    if stop:
        raise stop


def _report(title: str, done: int, total: int, inner: Progress | None) -> None:
    """A lone clip or shard gets a bar of its own. Among other files, it gets a note."""
    if inner and (done, total) == (0, 1):
        progress.report(inner)
    else:
        note = f"{inner.stage}: {inner.done:,} {inner.unit}" if inner else ""
        progress.report(Progress(title, done, total, "files", note))


def _chunks(items: Sequence[Item], most_files: int) -> Iterator[Sequence[Item]]:
    chunk: list[Item] = []
    for item in items:
        chunk.append(item)
        if len(chunk) == most_files or sum(each.size for each in chunk) >= BYTES_PER_CHUNK:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
