"""Times rival pieces of work in the same run, and prints Markdown tables."""

import statistics
import time
from collections.abc import Callable

Work = Callable[[], object]

_TURN_SECONDS = 0.05


def median_seconds(
    *rivals: Work, rounds: int = 7, synchronise: Work = lambda: None
) -> tuple[float, ...]:
    """The median time of one call of each rival.

    After a warm-up they take turns, so that a change in the machine's load falls on all alike.
    """

    def mean_seconds(work: Work, calls: int) -> float:
        synchronise()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        synchronise()
        return (time.perf_counter() - start) / calls

    def calls_in_a_turn(work: Work) -> int:
        mean_seconds(work, 2)
        return max(1, round(_TURN_SECONDS / mean_seconds(work, 1)))

    turns = [(work, calls_in_a_turn(work)) for work in rivals]
    times = [[mean_seconds(*turn) for turn in turns] for _ in range(rounds)]
    return tuple(statistics.median(column) for column in zip(*times, strict=True))


def duration(seconds: float) -> str:
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
