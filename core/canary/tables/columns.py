"""The type of each column, and its cells by value: `4.50` is `4.5`, and `5 Mar 87` one day."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from briarpatch.canary.tables.cells import meaning
from briarpatch.canary.tables.dates import DateStyle, by_layout
from briarpatch.canary.tables.numbers import NumberStyle
from briarpatch.errors import BriarPatchError
from briarpatch.tables.reading import Cells, Table, columns_of

MISSING = {"", "na", "n/a", "#n/a", "nan", "nat", "<na>", "none", "null", "?", "-"}
TOTALS = {"total", "totals", "total:", "grand total", "sum"}
CELLS_TO_INSPECT = 200
MOSTLY = 0.95
"""A few cells such as `unknown` do not stop a column from being one of numbers or dates."""
MOST_CATEGORIES, ROWS_PER_CATEGORY = 50, 10


class ColumnType(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    TEXT = "text"


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    numbers: NumberStyle | None = None
    dates: DateStyle | None = None

    @classmethod
    def of(cls, name: str, cells: Sequence[str], kind: ColumnType, layout: str = "") -> Self:
        if kind is ColumnType.NUMBER:
            return cls(name, kind, numbers=NumberStyle.of(distinct(cells)))
        if kind is ColumnType.DATE:
            return cls(name, kind, dates=DateStyle.of(distinct(cells), layout))
        return cls(name, kind)

    @property
    def is_ordered(self) -> bool:
        return bool(self.numbers or self.dates)

    def read(self, cell: str) -> str | None:
        """The value of a number or a date, in plain digits. None for anything else."""
        style = self.numbers or self.dates
        return style.read(cell) if style else None

    def value(self, cell: str) -> str:
        """Equal for two cells exactly when they mean the same in this column."""
        if not self.is_ordered:
            return meaning(cell)
        return "" if is_missing(cell) else self.read(cell) or meaning(cell)

    def values(self, cells: Sequence[str]) -> list[str]:
        found = {cell: self.value(cell) for cell in set(cells)}
        return [found[cell] for cell in cells]


def by_value(columns: Sequence[Column], rows: Sequence[Cells]) -> list[Cells]:
    return list(zip(*map(Column.values, columns, columns_of(rows)), strict=True))


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def distinct(cells: Sequence[str]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]


def are_categories(values: int, rows: int) -> bool:
    return values <= min(MOST_CATEGORIES, rows / ROWS_PER_CATEGORY)


def find_types(
    table: Table, overrides: Mapping[str, str], known: Sequence[Column] = ()
) -> list[Column]:
    """An override is the name of a type, or `date:LAYOUT`. Other columns stay as `known`."""
    chosen = {table.index(name): text for name, text in overrides.items()}

    def column(index: int, name: str) -> Column:
        cells = [row[index] for row in table.cells]
        if index in chosen:
            return _as_chosen(table, name, cells, chosen[index])
        return known[index] if known else Column.of(name, cells, _guess_type(cells))

    return [column(index, name) for index, name in enumerate(table.header)]


def data_rows_of(table: Table) -> tuple[Table, list[str]]:
    """Leave out a row of units under the header and one of totals at the end, with warnings."""
    first, *rest = table.cells
    notes = {0: "units"} if rest and _are_units(first, rest) else {}
    titles = [row[0].strip().casefold() in TOTALS for row in table.cells]
    if rest and titles[-1] and not any(titles[:-1]):
        notes[len(rest)] = "totals"
    warnings = [
        f"{table.path}, line {table.rows[place].line}: is a row of {kind}, and is left out."
        for place, kind in notes.items()
    ]
    rows = [row for place, row in enumerate(table.rows) if place not in notes]
    return replace(table, rows=rows) if notes else table, warnings


def doubts_about_dates(columns: Sequence[Column]) -> Iterator[str]:
    for column in columns:
        if column.dates and column.dates.order_is_guessed:
            yield (
                f"Day and month cannot be told apart in {column.name!r}, which is read with the "
                f"{'day' if column.dates.day_first else 'month'} first. To settle it, give the "
                "column a type such as date:%m/%d/%Y."
            )


def _guess_type(cells: Sequence[str]) -> ColumnType:
    sample = _sample(cells)
    if _mostly(DateStyle().parse, sample):
        return ColumnType.DATE
    if _mostly(NumberStyle().as_rewritten(sample).parse, sample):
        return ColumnType.NUMBER
    return (
        ColumnType.CATEGORY if are_categories(len(distinct(cells)), len(cells)) else ColumnType.TEXT
    )


def _as_chosen(table: Table, name: str, cells: Sequence[str], choice: str) -> Column:
    kind, _, layout = choice.partition(":")
    if kind not in list(ColumnType) or (layout and kind != ColumnType.DATE):
        raise BriarPatchError(
            f"`types=...`: {choice!r} is not one of {', '.join(ColumnType)} and date:LAYOUT"
        )
    column = Column.of(name, cells, ColumnType(kind), layout)
    sample = _sample(cells)
    unread = [c for c in sample if not (by_layout(c, layout) if layout else column.read(c))]
    if column.is_ordered and 2 * len(unread) > len(sample):
        raise BriarPatchError(
            f"{table.path}: column {name!r} cannot be read as {choice}: it holds {unread[0][:40]!r}"
        )
    return column


def _are_units(row: Cells, below: Sequence[Cells]) -> bool:
    if {cell.strip() for cell in row} <= {"", "-"}:  # a dash marks a column with no unit
        return True
    verdicts = list(map(_is_unit, row, columns_of(below)))
    return True in verdicts and False not in verdicts


def _is_unit(cell: str, below: Sequence[str]) -> bool | None:
    """None where the cell could be either a unit or data."""
    if is_missing(cell):
        return None
    if cell in below:
        return False
    kind = _guess_type(below[: 10 * CELLS_TO_INSPECT])
    column = Column.of("", [cell], kind)
    return column.read(cell) is None if column.is_ordered else None


def _sample(cells: Sequence[str]) -> list[str]:
    present = [cell for cell in cells if not is_missing(cell)]
    return present[:: 1 + len(present) // CELLS_TO_INSPECT]


def _mostly(parse: Callable[[str], object], sample: Sequence[str]) -> bool:
    return bool(sample) and sum(parse(cell) is not None for cell in sample) >= MOSTLY * len(sample)
