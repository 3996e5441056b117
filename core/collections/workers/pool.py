"""Where tasks run: an Executor, on this machine's threads or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass

from briarpatch.errors import BriarPatchError

LOOPBACK = "127.0.0.1"
WAIT_FOR_WORKERS = 120
# A terminal sends Ctrl-C to the workers too, but it is for this process to stop them.
IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"


@dataclass(frozen=True)
class Pool:
    executor: Executor
    workers: Callable[[], int]
    """How many tasks run at once just now: a cluster may grow or shrink."""
    task_lost: tuple[type[Exception], ...] = ()
    """Raised for a task that took down every worker that tried it."""
    connection_lost: tuple[type[Exception], ...] = ()
    in_this_process: bool = False


def open_pool(cluster: str | None, workers: int | None) -> AbstractContextManager[Pool]:
    """`cluster` is None for threads, "local" for worker processes, or a scheduler's address."""
    return _threads(workers or _cores()) if cluster is None else _dask(cluster, workers)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _threads(workers: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(workers, "briarpatch")
    try:
        yield Pool(executor, lambda: workers, in_this_process=True)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _dask(address: str, workers: int | None) -> Iterator[Pool]:
    from distributed import Client, KilledWorker, LocalCluster
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    # It logs a traceback for a lost connection, which callers report in a sentence.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        if address == "local":
            cluster = LocalCluster(
                n_workers=workers or _cores(),
                threads_per_worker=1,
                processes=True,
                host=LOOPBACK,
                dashboard_address=None,
                # Even without a dashboard the scheduler serves HTTP, by default on port 8787.
                scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
                preload=[IGNORE_CTRL_C],
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(address, set_as_default=False))
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS)
        except (OSError, ValueError) as error:
            raise BriarPatchError(f"{address}: cannot use this Dask cluster: {error}") from error
        try:
            client.submit(_cores, pure=False).result()
        except Exception as error:  # whatever went wrong there is raised here
            raise BriarPatchError(
                f"{address}: cannot run BriarPatch's tasks. Install "
                "this release of BriarPatch for the scheduler, as well as for every worker."
            ) from error
        yield Pool(
            client.get_executor(pure=False),
            lambda: workers or max(sum(client.nthreads().values()), 1),
            task_lost=(KilledWorker,),
            connection_lost=(CancelledError, CommClosedError, ClosedClientError),
        )
