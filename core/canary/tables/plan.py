"""What was planted, and the files that keep it. docs/file-formats.md describes them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from briarpatch.arrays import Indices
from briarpatch.canary.tables.columns import Column, by_value, doubts_about_dates, find_types
from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically
from briarpatch.json_text import parse_json
from briarpatch.tables import parquet
from briarpatch.tables.reading import Cells, Table, read_table
from briarpatch.tables.writing import csv_for_programs

FORMAT, FORMAT_VERSION = "briarpatch canary plan", 2
PLAN, PLANTED, PLANTED_PARQUET = "plan.json", "planted.csv", "planted.parquet"


class SecretKind(StrEnum):
    FREQUENT = "frequent"
    """The post's secrets, each in many people's rows."""
    RARE = "rare"
    TIED = "tied"
    """Every copy is in the same person's row."""
    COIN = "coin"
    """Planted once or, as a control, not at all."""


@dataclass(frozen=True)
class Canary:
    column: int
    secret: str
    kind: SecretKind
    copies: int
    row: Cells | None = None
    """The one row that carries a tied or coin secret, or would have."""
    occurred: int = 0
    """How many real rows held the secret already."""


@dataclass(frozen=True)
class CanaryRow:
    """A made-up person, planted once or kept as a control by a coin flip."""

    row: Cells
    planted: bool


@dataclass(frozen=True)
class Holdout:
    rows: int
    """How many real rows were kept back."""
    heads: list[list[int]]
    """For each person whose coin fell heads, their places among the real rows."""
    tails: list[list[Cells]]
    """For each person whose coin fell tails, the rows that were kept back."""


@dataclass(frozen=True)
class Plan:
    """The fields with defaults came with version 2."""

    source: str
    seed: int
    person: list[int]
    """The columns that tell who a row is about. With none, the whole row does."""
    guesses: int
    digest: str
    added_rows: list[int]
    canaries: list[Canary]
    types: list[Column] = field(default_factory=list)
    without_secrets: list[int] = field(default_factory=list)
    """The chosen columns that have no unseen values to spare, and are tested by canary rows."""
    canary_rows: list[CanaryRow] = field(default_factory=list)
    holdout: Holdout | None = None

    @property
    def secret_columns(self) -> list[int]:
        return list(dict.fromkeys(canary.column for canary in self.canaries))

    @property
    def chosen_columns(self) -> list[int]:
        return self.secret_columns + self.without_secrets

    def find(
        self, *kinds: SecretKind, column: int | None = None, copies: int | None = None
    ) -> Indices:
        """Where in `canaries` those of these kinds are, in this column, with this many copies."""
        return np.flatnonzero(
            [
                c.kind in kinds and column in (None, c.column) and copies in (None, c.copies)
                for c in self.canaries
            ]
        )

    def controls(self, column: int) -> Indices:
        return self.find(SecretKind.COIN, column=column, copies=0)


@dataclass(frozen=True)
class Planting:
    table: Table
    """The real rows, with the canaries' rows among them."""
    plan: Plan

    @cached_property
    def real(self) -> list[Cells]:
        added = set(self.plan.added_rows)
        return [row for index, row in enumerate(self.table.cells) if index not in added]

    @cached_property
    def real_values(self) -> list[Cells]:
        return by_value(self.plan.types, self.real)

    @property
    def warnings(self) -> list[str]:
        return [
            f"The secret {canary.secret!r} already occurs in {canary.occurred:,} real rows of "
            f"{self.table.header[canary.column]!r}, so its replays count towards no verdict."
            for canary in self.plan.canaries
            if canary.occurred
        ] + list(doubts_about_dates(self.plan.types))

    def save(self, folder: Path) -> None:
        """The plan goes first, so that the same planting can always finish what was begun."""
        files = self._files(folder)
        # Without its plan, a synthesizer trained on the earlier table could never be scored.
        if not self._is_planned_in(folder):
            for name in PLAN, PLANTED, PLANTED_PARQUET:
                if (folder / name).exists() and (folder / name).read_bytes() != files.get(name):
                    raise BriarPatchError(
                        f"{folder}: already holds another {name}, which will not be replaced. "
                        "Choose another folder."
                    )
        for name, content in files.items():
            write_atomically(folder / name, content)

    def _files(self, folder: Path) -> dict[str, bytes]:
        heading, table = {"format": FORMAT, "format_version": FORMAT_VERSION}, self.table
        files = {
            PLAN: msgspec.json.encode(heading | msgspec.to_builtins(self.plan)) + b"\n",
            PLANTED: csv_for_programs(table.header, table.cells, table.delimiter),
        }
        if table.layout:
            path = folder / PLANTED_PARQUET
            files[PLANTED_PARQUET] = parquet.encode(path, table.cells, table.layout)
        return files

    def _is_planned_in(self, folder: Path) -> bool:
        try:
            stored = _read_plan(folder / PLAN)
        except BriarPatchError:
            return False
        return replace(stored, types=stored.types or self.plan.types) == self.plan

    def with_types(self, overrides: Mapping[str, str]) -> Self:
        """A plan of version 1 has no types, so they are found now."""
        if self.plan.types and not overrides:
            return self
        added = set(self.plan.added_rows)
        real = replace(
            self.table, rows=[r for i, r in enumerate(self.table.rows) if i not in added]
        )
        types = find_types(real, overrides, self.plan.types)
        return replace(self, plan=replace(self.plan, types=types))

    @classmethod
    def load(cls, folder: Path) -> Self:
        plan, table = _read_plan(folder / PLAN), read_table(folder / PLANTED)
        if digest_of(table.cells) != plan.digest:
            raise BriarPatchError(
                f"{table.path}: has changed since it was planted. To get it back, repeat the "
                "same `briarpatch canary plant` command."
            )
        planting = cls(table, plan)
        if not planting._is_consistent():
            raise BriarPatchError(f"{folder / PLAN}: is damaged: it does not fit {PLANTED}")
        return planting

    def _is_consistent(self) -> bool:
        plan, width = self.plan, len(self.table.header)
        holdout = plan.holdout or Holdout(0, [], [])
        rows = [canary.row for canary in plan.canaries if canary.row is not None]
        rows += [canary.row for canary in plan.canary_rows]
        return bool(
            plan.chosen_columns
            and self.real
            and set(plan.chosen_columns + plan.person) <= set(range(width))
            and len(plan.types) in (0, width)
            and all(len(row) == width for row in chain(rows, *holdout.tails))
            and all(holdout.heads + holdout.tails)
            and all(0 <= row < len(self.real) for row in chain(*holdout.heads))
            and all(len(plan.controls(column)) for column in plan.secret_columns)
            and 0 <= plan.guesses <= len(plan.find(SecretKind.COIN))
        )


def folder_of(plan: Path) -> Path:
    """A plan is named by its folder, or by the file in it."""
    return plan.parent if plan.name == PLAN and not plan.is_dir() else plan


def digest_of(rows: Sequence[Cells]) -> str:
    return hashlib.sha256(msgspec.json.encode(rows)).hexdigest()


def _read_plan(path: Path) -> Plan:
    try:
        stored = parse_json(path.read_bytes(), dict)
        if stored.get("format") != FORMAT:
            raise BriarPatchError(f"{path}: is not a canary plan")
        if (version := stored.get("format_version")) not in range(1, FORMAT_VERSION + 1):
            raise BriarPatchError(
                f"{path}: has plan format {version}, and this release reads formats up to "
                f"{FORMAT_VERSION}. Upgrade BriarPatch."
            )
        return msgspec.convert(stored, Plan)
    except OSError as error:
        raise BriarPatchError(
            f"{path}: cannot be read: {error.strerror}. `briarpatch canary plant` writes it."
        ) from error
    except msgspec.DecodeError as error:
        raise BriarPatchError(f"{path}: is not a canary plan, or is damaged: {error}") from error
