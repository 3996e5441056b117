"""The photos, positions and edits of each training step."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from briarpatch.arrays import Floats, Indices, Pixels
from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import DRAW_SIZE, Positions
from briarpatch.encoders.encoder import Encoder
from briarpatch.tables.labels import Labels
from briarpatch.training.methods.method import Method
from briarpatch.training.reading import read_ahead, view_of
from briarpatch.training.transit import Transit

MOST_LOADERS = 8


@dataclass(frozen=True)
class Batch:
    rows: Indices
    views: Pixels
    placements: Floats
    transit: Transit
    sources: Indices
    """The rows for which the discs are made."""
    noise: Floats


@dataclass(frozen=True)
class Batches:
    """Each batch depends on the seed and its step alone, so a resumed run sees the same ones."""

    labels: Labels
    encoder: Encoder
    positions: Positions
    method: Method

    @cached_property
    def members(self) -> list[Indices]:
        """The rows of each group that is painted."""
        labels, only = self.labels, self.method.only
        painted = range(len(labels.group_names)) if only is None else [labels.group_number(only)]
        return [np.flatnonzero(labels.groups == group) for group in painted]

    def load(self, step: int) -> Batch:
        method = self.method
        rng = np.random.default_rng([method.seed, step])
        each = max(2, method.batch_size // len(self.members))
        rows = np.concatenate([rng.choice(m, each, replace=len(m) < each) for m in self.members])
        count = method.noise(self.encoder)
        rows, sources, noise = method.arrange(rows, len(self.labels), count, rng)

        # Every photo has its own angle, but a step's discs share a position. That keeps the
        # window for backward small, and the position's effect out of the gap between groups.
        draws = rng.random((len(rows), DRAW_SIZE), np.float32)
        draws[:, :2] = draws[0, :2]
        side = self.encoder.preprocessing.size
        placements = self.positions.place(draws, Box(0, 0, side, side))

        distinct, repeats = np.unique(rows, return_inverse=True)
        transit = method.transit(rng, step, self.encoder)
        views = [view_of(self.labels.photos[row], self.encoder.preprocessing) for row in distinct]
        edited = np.stack([transit.edit_view(view) for view in views])
        return Batch(rows, edited[repeats], transit.move(placements, side), transit, sources, noise)

    def stream(self, steps: range, for_gpu: bool) -> Iterable[Batch]:
        """One thread keeps up with a CPU. A GPU needs several processes."""
        if not for_gpu:
            return read_ahead(self.load, steps, threads=1)
        workers = min(MOST_LOADERS, (os.cpu_count() or 1) // 2)
        numbers: Any = steps
        load: Any = self.load
        return DataLoader(numbers, batch_size=None, collate_fn=load, num_workers=workers)
