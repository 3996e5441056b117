"""A labels file: which photos there are, the group of each, and its task labels."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from briarpatch.arrays import Floats, Indices
from briarpatch.errors import BriarPatchError
from briarpatch.tables.photo_columns import photo_columns
from briarpatch.tables.reading import Table, TableSource, read_table

UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
YES = {"1", "+1", "1.0", "true", "yes", "y", "t"}
NO = {"0", "-1", "0.0", "-1.0", "false", "no", "n", "f"}
MIN_PER_GROUP = 10
MAX_GROUPS = 32


@dataclass(frozen=True)
class Labels:
    """The rows of a labels file whose group is known."""

    table: Table
    photos: list[Path]
    sensitive: str
    group_names: list[str]
    groups: Indices
    """N indices into `group_names`."""
    task_names: list[str]
    tasks: Floats
    """N×T: 1, 0, or NaN where unknown."""

    def __len__(self) -> int:
        return len(self.photos)

    def take(self, rows: Indices) -> Self:
        return replace(
            self,
            table=replace(self.table, rows=[self.table.rows[row] for row in rows]),
            photos=[self.photos[row] for row in rows],
            groups=self.groups[rows],
            tasks=self.tasks[rows],
        )

    def group_number(self, name: str) -> int:
        names = list(map(_spelling, self.group_names))
        if _spelling(name) not in names:
            raise BriarPatchError(
                f"{self.table.path}: column {self.sensitive!r} has no group {name!r}. "
                f"Its groups are: {', '.join(self.group_names)}"
            )
        return names.index(_spelling(name))

    def attribute(self, column: str) -> tuple[list[str], Indices]:
        """The groups of another column, and each row's index into them: -1 where unknown."""
        known, table = _rows_with_a_value(self.table, column)
        names, found = _read_groups(table, column)
        groups = np.full(len(self), -1)
        groups[known] = found
        return names, groups

    def split(self, share: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """`share` of every group and task label, and the rest."""
        order = np.lexsort((rng.random(len(self)), *self.tasks.T, self.groups))
        picked = np.diff(np.floor(np.arange(len(self) + 1) * share)) > 0
        return self.take(np.sort(order[picked])), self.take(np.sort(order[~picked]))


def read_labels(
    source: TableSource,
    sensitive: str,
    tasks: Sequence[str],
    images: str | os.PathLike[str] | None = None,
    *,
    with_photos: bool = True,
) -> Labels:
    """Each task is a yes/no column, or `COLUMN=VALUE,VALUE` for the values that count as yes."""
    _, table = _rows_with_a_value(read_table(source), sensitive)
    group_names, groups = _read_groups(table, sensitive)
    task_labels = np.array([_read_task(table, task) for task in tasks], np.float32).T
    if with_photos:
        photos = _find_photos(table, Path(images) if images else table.path.parent)
    else:
        photos = [Path(f"line {row.line}") for row in table.rows]
    return Labels(table, photos, sensitive, group_names, groups, list(tasks), task_labels)


def _rows_with_a_value(table: Table, column: str) -> tuple[list[int], Table]:
    rows = [row for row, cell in enumerate(table.column(column)) if _spelling(cell) not in UNKNOWN]
    return rows, replace(table, rows=[table.rows[row] for row in rows])


def _spelling(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().casefold()


def _read_groups(table: Table, sensitive: str) -> tuple[list[str], Indices]:
    cells = [cell.strip() for cell in table.column(sensitive)]
    sizes = Counter(map(_spelling, cells))
    usual = {_spelling(cell): cell for cell, _ in reversed(Counter(cells).most_common())}
    where = f"{table.path}: column {sensitive!r}"
    if len(sizes) < 2:
        found = f"only one group, {cells[0]!r}" if cells else "no values"
        raise BriarPatchError(f"{where} has {found}; two or more groups are needed")
    if len(sizes) > MAX_GROUPS:
        raise BriarPatchError(f"{where} has {len(sizes)} groups; the limit is {MAX_GROUPS}")
    smallest, size = sizes.most_common()[-1]
    if size < MIN_PER_GROUP:
        raise BriarPatchError(
            f"{where} has too few rows of {usual[smallest]!r}: {size}, "
            f"and each group needs at least {MIN_PER_GROUP}"
        )
    order = sorted(sizes)
    return [usual[key] for key in order], np.array([order.index(_spelling(c)) for c in cells])


def _read_task(table: Table, task: str) -> list[float]:
    column, _, wanted = (task, "", "") if table.has(task) else task.partition("=")
    cells = [_spelling(cell) for cell in table.column(column)]
    values = set(cells) - UNKNOWN
    where = f"{table.path}: column {column!r}"
    listing = ", ".join(sorted(values)[:20])
    yes = {_spelling(value) for value in wanted.split(",")} if wanted else YES
    if wanted and (absent := yes - values):
        raise BriarPatchError(f"{where} has no value {min(absent)!r}. Its values are: {listing}")
    if not wanted and (odd := values - YES - NO):
        line, cell = next((r.line, c) for r, c in zip(table.rows, cells, strict=True) if c in odd)
        raise BriarPatchError(
            f"{where} is not yes/no: line {line} has {cell!r}. Name the values that count as yes, "
            f"as in the task '{column}={cell}'. Its values are: {listing}"
        )
    labels = [np.nan if cell in UNKNOWN else float(cell in yes) for cell in cells]
    if min(labels.count(0), labels.count(1)) < MIN_PER_GROUP // 2:
        raise BriarPatchError(
            f"{table.path}: task {task!r} has too few rows: {labels.count(1)} yes and "
            f"{labels.count(0)} no, and it needs at least {MIN_PER_GROUP // 2} of each"
        )
    return labels


def _find_photos(table: Table, folder: Path) -> list[Path]:
    """Of several columns that name photos, the first that leads to any."""
    columns = [
        [folder / row.cells[column].strip().replace("\\", "/") for row in table.rows]
        for column in photo_columns(table)
    ]
    # Unlike `Path.is_file`, this does not raise for a name that is too long.
    exists = os.path.isfile
    photos = next((each for each in columns if any(map(exists, each))), columns[0])
    missing = [(r.line, p) for r, p in zip(table.rows, photos, strict=True) if not exists(p)]
    if missing:
        line, photo = missing[0]
        raise BriarPatchError(
            f"{table.path}: {len(missing)} of {len(photos)} photos are missing, such as {photo} "
            f"(line {line}). Use `images=...` if they are in another folder."
        )
    return photos
