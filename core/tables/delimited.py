"""Split text into a header and rows, in the layouts that people and their tools save."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from briarpatch.errors import BriarPatchError
from briarpatch.tables.limits import LONGEST_CELL, MOST, check_limit, check_shape

DELIMITERS = ",;\t|"
ROWS_TO_INSPECT = 30
CLOSING_FENCE = "```"
"""Ends a table that a language model wrote. The opening fence passes for a title."""


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(path: Path) -> tuple[list[str], list[Row], str]:
    """The header, rows of the same width, and the delimiter."""
    text = _read_text(path)
    lines = max(map(text.count, "\r\n"))
    check_limit(path, lines - 1, "rows")
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    try:
        found, delimiter = _celeba_rows(text) or _csv_rows(text)
        header = [title.strip() for title in next(found, Row(0, [])).cells]
        check_shape(path, lines - 1, len(header))
        rows = [_as_wide_as(header, row, path) for row in found]
    except csv.Error as error:
        raise BriarPatchError(f"{path}: is not valid CSV: {error}") from error
    if rows and rows[-1].cells[0] == CLOSING_FENCE and _is_title(rows[-1]):
        rows.pop()
    return header, rows, delimiter


def _read_text(path: Path) -> str:
    try:
        check_limit(path, path.stat().st_size, "bytes")
        with path.open("rb") as file:
            content = file.read(None if path.is_file() else MOST["bytes"] + 1)
        check_limit(path, len(content), "bytes")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise BriarPatchError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BriarPatchError(f"{path}: is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def _as_wide_as(header: list[str], row: Row, path: Path) -> Row:
    cells, width = row.cells, len(header)
    if len(cells) != width:
        if any(map(str.strip, cells[width:])):
            raise BriarPatchError(
                f"{path}, line {row.line}: {len(cells)} cells, but the header has {width}"
            )
        cells[width:] = [""] * (width - len(cells))
    return row


def _celeba_rows(text: str) -> tuple[Iterator[Row], str] | None:
    """A row count, a header that leaves out the file column, then cells between spaces."""
    lines = enumerate(io.StringIO(text, newline=""), 1)
    rows = (Row(number, line.split()) for number, line in lines if line.strip())
    match list(islice(rows, 3)):
        case [Row(_, [count]), Row(line, titles), first] if (
            count.isdigit()
            and len(first.cells) == len(titles) + 1
            and not set(DELIMITERS) & set("".join(titles))
        ):
            return iter([Row(line, ["file", *titles]), first, *rows]), ","
    return None


def _csv_rows(text: str) -> tuple[Iterator[Row], str]:
    """From the header on."""
    source = io.StringIO(text, newline="")

    def rows(delimiter: str, *, padded: bool = False, strict: bool = False) -> Iterator[Row]:
        source.seek(0)
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=padded, strict=strict)
        return (Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))

    def cells_found_with(delimiter: str) -> tuple[int, int]:
        widths = [len(cells) for cells in csv.reader(opening_lines, delimiter=delimiter)]
        return sum(width > 1 for width in widths), sum(widths)

    opening_lines = list(islice(source, ROWS_TO_INSPECT))
    delimiter = max(DELIMITERS, key=cells_found_with)
    opening = list(islice(rows(delimiter), ROWS_TO_INSPECT))
    titles = list(map(_is_title, opening))
    if not opening or (titles[0] and 2 * sum(titles) >= len(titles)):
        # These are no titles but a single column, in which the odd cell may hold a delimiter.
        is_padded_out = bool(opening) and len(opening[0].cells) > 1
        delimiter = delimiter if is_padded_out else ","
        return rows(delimiter, strict=True), delimiter
    start = titles.index(False)
    # A space after the delimiter belongs to the value, unless the header has them too.
    padded = all(title.startswith(" ") for title in opening[start].cells[1:])
    return islice(rows(delimiter, padded=padded, strict=True), start, None), delimiter


def _is_title(row: Row) -> bool:
    """Titles and notes above the header, and a line such as `sep=;`, fill the first cell only."""
    return not any(map(str.strip, row.cells[1:]))
