"""The one way to read a table: every cell is text."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from briarpatch.arguments import checked_path
from briarpatch.errors import BriarPatchError
from briarpatch.tables import parquet
from briarpatch.tables.delimited import Row as Row
from briarpatch.tables.delimited import read_delimited
from briarpatch.tables.limits import check_shape

if TYPE_CHECKING:
    from pandas import DataFrame

DATA_FRAME = Path("DataFrame")
"""Names a DataFrame in messages. Its parent is the working folder."""

Cells = tuple[str, ...]
TableSource: TypeAlias = "str | PathLike[str] | DataFrame"


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]
    delimiter: str = ","
    layout: parquet.Layout | None = None
    """The types of the columns, if the table was read from Parquet."""

    @cached_property
    def cells(self) -> list[Cells]:
        return [tuple(row.cells) for row in self.rows]

    def has(self, name: str) -> bool:
        return bool(self._find(name))

    def column(self, name: str) -> list[str]:
        index = self.index(name)
        return [row.cells[index] for row in self.rows]

    def index(self, name: str) -> int:
        match self._find(name):
            case [index]:
                return index
            case []:
                raise BriarPatchError(
                    f"{self.path}: there is no column {name!r}. Its columns are: "
                    + ", ".join(filter(None, self.header))
                )
        raise BriarPatchError(f"{self.path}: more than one column is called {name!r}")

    def _find(self, name: str) -> list[int]:
        exact = [i for i, title in enumerate(self.header) if title == name]
        return exact or [i for i, title in enumerate(self.header) if title.lower() == name.lower()]


def columns_of(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Unlike `zip(*rows)`, this makes no object for each row, which the collector would chase."""
    return [list(map(itemgetter(index), rows)) for index in range(len(rows[0]) if rows else 0)]


def read_table(source: TableSource) -> Table:
    """Read a pandas DataFrame, Parquet, UTF-8 CSV, or an attribute list in CelebA's layout."""
    if not isinstance(source, str | PathLike):
        table = _read_frame(source)
    elif parquet.is_parquet(path := checked_path("table", source)):
        layout, columns = parquet.read_columns(path)
        table = _from_columns(path, layout.names, columns, layout)
    else:
        table = Table(path, *read_delimited(path))
    if not table.rows:
        raise BriarPatchError(f"{table.path}: has no rows under a header")
    return table


def _read_frame(frame: "DataFrame") -> Table:
    pandas = sys.modules.get("pandas")  # whoever holds a DataFrame has imported it
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        raise BriarPatchError(
            f"A table is a path or a pandas DataFrame, not {type(frame).__name__}"
        )
    check_shape(DATA_FRAME, *frame.shape)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [column.astype("string").fillna("").tolist() for _, column in frame.items()]
    return _from_columns(DATA_FRAME, list(map(str, frame.columns)), columns)


def _from_columns(
    path: Path, header: list[str], columns: list[list[str]], layout: parquet.Layout | None = None
) -> Table:
    """Rows are numbered, and blank ones left out, as they would be in a CSV file."""
    lines = enumerate(zip(*columns, strict=True), 2)
    rows = [Row(line, list(cells)) for line, cells in lines if any(map(str.strip, cells))]
    return Table(path, [title.strip() for title in header], rows, layout=layout)
