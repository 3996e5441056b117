"""All that a vendor could see of the clean photos and of their protected copies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from briarpatch.arrays import Floats, Indices
from briarpatch.collections.workers.pool import open_pool
from briarpatch.progress import track

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

Users = NDArray[np.bool_]
"""Which photos are sent with a disc."""

Notes = dict[str, list[Floats]]
"""Of one photo. Each list holds what the clean photo gives, then what its copies give."""


class Signal(NamedTuple):
    """One thing that a vendor can read, for clean photos (N×D) and C copies of each (C×N×D)."""

    clean: Floats
    patched: Floats

    def take(self, rows: Indices) -> Self:
        return type(self)(self.clean[rows], self.patched[:, rows])

    def used_by(self, users: Users) -> Self:
        """As it would be if everybody else sent the clean photo."""
        return self._replace(patched=np.where(users[:, None], self.patched, self.clean))


@dataclass(frozen=True)
class Observations:
    """There are always "scores". An attacker whose signal is missing is not tried."""

    of_all: dict[str, Signal]
    of_sample: dict[str, Signal]
    """What takes a pass of the encoder to itself, for the photos in `sample` only."""
    sample: Indices

    def used_by(self, users: Users) -> Self:
        return type(self)(
            {key: pair.used_by(users) for key, pair in self.of_all.items()},
            {key: pair.used_by(users[self.sample]) for key, pair in self.of_sample.items()},
            self.sample,
        )


def for_each_photo(
    work: Callable[[Job], Outcome], photos: Sequence[Job], title: str, workers: int | None = None
) -> list[Outcome]:
    with open_pool(None, workers) as pool:
        return list(track(pool.executor.map(work, photos), title, len(photos)))


def gather(notes: Sequence[Notes]) -> dict[str, Signal]:
    return {
        key: Signal(
            np.stack([each[key][0] for each in notes]),
            np.stack([each[key][1:] for each in notes], axis=1),
        )
        for key in notes[0]
    }
