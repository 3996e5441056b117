"""Embeddings or scores that somebody else's pipeline made."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from briarpatch.arrays import Floats, Indices
from briarpatch.audit.observation import Observations, Signal
from briarpatch.audit.owner import fingerprint, numbered
from briarpatch.audit.subjects.subject import Subject, Survey
from briarpatch.errors import BriarPatchError
from briarpatch.stats.probes import FEW_SCORES
from briarpatch.tables.labels import Labels
from briarpatch.tables.reading import Table

MOST_NUMBERS = 8192
"""In one row. The probes whiten them, which takes the cube of this."""


class GivenArray(NamedTuple):
    name: str
    numbers: NDArray[Any]

    @classmethod
    def open(cls, source: Any, state: str, table: Table) -> Self:
        is_file = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_file else f"the {state} array"
        try:
            # Mapped, since only a sample of a large file is read. Nothing is ever unpickled.
            numbers = np.lib.format.open_memmap(name, "r") if is_file else np.asarray(source)
        except OSError as error:
            raise BriarPatchError(f"{name}: cannot be read: {error.strerror}") from error
        except (ValueError, TypeError, RuntimeError, EOFError) as error:
            kind = ".npy file of numbers" if is_file else "table of numbers"
            raise BriarPatchError(f"{name}: is not a whole {kind}: {error}") from error
        if numbers.dtype.kind not in "biuf":
            raise BriarPatchError(f"{name}: holds values of type {numbers.dtype}, not numbers")
        if numbers.ndim != 2 or not 0 < numbers.shape[1] <= MOST_NUMBERS:
            raise BriarPatchError(
                f"{name}: has shape {numbers.shape}, and needs one row of up to "
                f"{MOST_NUMBERS:,} numbers for each photo"
            )
        if len(numbers) != len(table.rows):
            raise BriarPatchError(
                f"{name}: has {len(numbers):,} rows, and {table.path} has {len(table.rows):,}. "
                "It needs one for each row of the table, in the same order."
            )
        return cls(name, numbers)

    def take(self, rows: Sequence[int]) -> Floats:
        with np.errstate(over="ignore"):
            taken = np.array(self.numbers[list(rows)], np.float32)
        if len(faults := np.argwhere(~np.isfinite(taken))):
            row, column = rows[faults[0, 0]], faults[0, 1]
            raise BriarPatchError(
                f"{self.name}: holds {self.numbers[row, column]} at [{row}, {column}], "
                "and every value must be a finite float32"
            )
        return taken


class GivenArrays(Subject):
    method = "embeddings"

    def __init__(self, sources: Sequence[Any], table: Table) -> None:
        if len(sources) != 2:
            raise BriarPatchError("`embeddings=...` must be two arrays: clean, then protected")
        clean, protected = self._arrays = (
            GivenArray.open(sources[0], "clean", table),
            GivenArray.open(sources[1], "protected", table),
        )
        if (width := clean.numbers.shape[1]) != protected.numbers.shape[1]:
            raise BriarPatchError(
                f"{protected.name}: has {protected.numbers.shape[1]:,} numbers in a row, "
                f"and {clean.name} has {width:,}"
            )
        self.name, self.score_names = Path(protected.name).name, numbered(width)
        self.embedding = width > FEW_SCORES
        self._row_at_line = {row.line: index for index, row in enumerate(table.rows)}

    def survey(self, labels: Labels) -> Survey:
        clean = self._scores(labels).clean
        return Survey(list(map(fingerprint, clean)))

    def observe(self, labels: Labels, sample: Indices) -> Observations:
        return Observations({"scores": self._scores(labels)}, {}, sample)

    def _scores(self, labels: Labels) -> Signal:
        rows = [self._row_at_line[row.line] for row in labels.table.rows]
        clean, protected = (array.take(rows) for array in self._arrays)
        return Signal(clean, protected[None])
