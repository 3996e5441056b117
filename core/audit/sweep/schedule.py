"""Say how long the unfinished runs will take, and finish them here or on a cluster."""

import warnings
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import count, islice

from briarpatch.audit.sweep.runs import Runs
from briarpatch.collections.workers.pool import open_pool
from briarpatch.errors import BriarPatchError
from briarpatch.progress import announce
from briarpatch.protecting.protector import Protector
from briarpatch.training.loop import seconds_per_step
from briarpatch.training.methods.method import Method


def expected_seconds(runs: Runs, pending: Sequence[Method], protector: Protector) -> float:
    """For one run after another on this machine, from a few timed steps of each method."""
    one_of_each = {settings.name: settings for settings in pending}
    pace = {method: seconds_per_step(runs.problem, s) for method, s in one_of_each.items()}
    training = sum(pace[s.name] * s.steps for s in pending if not runs.patch_path(s).is_file())
    references = 4 + len(one_of_each)  # the clean photos, three baselines and the noise discs
    scoring = runs.seconds_to_score(protector) * (len(pending) + references)
    return training + scoring


def finish_here(runs: Runs, pending: Sequence[Method]) -> None:
    for number, settings in enumerate(pending, 1):
        announce(f"Run {number} of {len(pending)}: {_name(settings)}")
        runs.finish(settings)


def finish_on_cluster(
    runs: Runs, pending: Sequence[Method], cluster: str, workers: int | None
) -> None:
    """Each task carries the prepared problem, so no more are sent than can run."""
    waiting, runs = iter(pending), replace(runs, threads=1)
    in_flight: dict[Future[None], Method] = {}
    numbers = count(1)
    with open_pool(cluster, workers) as pool, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        lost = pool.task_lost + pool.connection_lost
        try:
            while True:
                for settings in islice(waiting, max(pool.workers() - len(in_flight), 0)):
                    in_flight[pool.executor.submit(runs.finish, settings)] = settings
                if not in_flight:
                    return
                for future in wait(in_flight, return_when=FIRST_COMPLETED).done:
                    future.result()
                    name = _name(in_flight.pop(future))
                    announce(f"Finished {next(numbers)} of {len(pending)}: {name}")
        except lost as error:
            raise BriarPatchError(
                f"{cluster}: a run was lost with its worker or the connection. "
                "The same command continues the sweep."
            ) from error
        finally:
            for future in in_flight:
                future.cancel()


def _name(settings: Method) -> str:
    return f"{settings.name}, λ = {settings.lam:g}, seed {settings.seed}"
