"""The one way to read a table: every cell is text."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from briarpatch.errors import BriarPatchError

DELIMITERS = ",;\t|"
LINES_TO_INSPECT = 30


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]

    def has(self, name: str) -> bool:
        return bool(self._find(name))

    def column(self, name: str) -> list[str]:
        match self._find(name):
            case [index]:
                return [row.cells[index] for row in self.rows]
            case []:
                raise BriarPatchError(
                    f"{self.path}: there is no column {name!r}. Its columns are: "
                    + ", ".join(filter(None, self.header))
                )
        raise BriarPatchError(f"{self.path}: more than one column is called {name!r}")

    def _find(self, name: str) -> list[int]:
        exact = [i for i, title in enumerate(self.header) if title == name]
        return exact or [i for i, title in enumerate(self.header) if title.lower() == name.lower()]


def read_table(path: Path) -> Table:
    """Read UTF-8 CSV, with any usual delimiter, or an attribute list in CelebA's layout."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BriarPatchError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BriarPatchError(f"{path}: is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    try:
        rows = _celeba_rows(text) or _csv_rows(text)
    except csv.Error as error:
        raise BriarPatchError(f"{path}: is not valid CSV: {error}") from error
    if len(rows) < 2:
        raise BriarPatchError(f"{path}: has no rows under a header")

    header = [title.strip() for title in rows[0].cells]
    for line, cells in rows[1:]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise BriarPatchError(
                f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}"
            )
        cells.extend([""] * (len(header) - len(cells)))
    return Table(path, header, rows[1:])


def _celeba_rows(text: str) -> list[Row]:
    """A row count, a header that leaves out the file column, then cells between spaces."""
    count, header, *body = [*text.split("\n", 2), ""]
    if not count.strip().isdigit() or any(delimiter in header for delimiter in DELIMITERS):
        return []
    lines = enumerate("".join(body).splitlines(), start=3)
    rows = [Row(number, line.split()) for number, line in lines if line.strip()]
    if not rows or len(rows[0].cells) != len(header.split()) + 1:
        return []
    return [Row(2, ["file", *header.split()]), *rows]


def _csv_rows(text: str) -> list[Row]:
    opening = text.split("\n", LINES_TO_INSPECT)[:LINES_TO_INSPECT]

    def cells_found_with(delimiter: str) -> tuple[int, int]:
        widths = [len(cells) for cells in csv.reader(opening, delimiter=delimiter)]
        return sum(width > 1 for width in widths), sum(widths)

    delimiter = max(DELIMITERS, key=cells_found_with)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = [Row(reader.line_num, cells) for cells in reader if _filled(cells)]
    if rows and rows[0].cells[0] == "sep=":
        del rows[0]
    # Titles and notes above the header fill one cell each.
    start = next((i for i, row in enumerate(rows[:LINES_TO_INSPECT]) if _filled(row.cells) > 1), 0)
    return rows[start:]


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
