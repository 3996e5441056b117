"""Read a column of dates by value, in whatever layout a tool wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Self

from dateutil import parser

from briarpatch.canary.tables.cells import CACHED_CELLS, meaning, number

LONGEST = 60
YEARS = range(1000, 3000)
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
STEPS = (DAY, 60_000_000, 1_000_000, 1000, 1)
"""The precisions that a column can have, in microseconds."""
DAY_AND_MONTH = re.compile(r"[^\W\d]*\W*(\d{1,2})[-/. ](\d{1,2})[-/. ]\d{2}")
RUN_TOGETHER = re.compile(r"(\d?\d)(\d\d)((?:19|20)\d\d)(?:\.0)?")
"""30071960, or 1071960 once a tool has taken it for a number. 19600730 never fits."""
YEAR_FIRST = re.compile(r"\s*\d{4}")


class Calendar(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """As `strptime` does. By default the century would depend on today's date."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


CALENDAR = Calendar()


@dataclass(frozen=True)
class DateStyle:
    day_first: bool = True
    order_is_guessed: bool = False
    """No cell shows whether the day or the month comes first."""
    layout: str = ""
    """In the notation of `strptime`, if the user gave one."""
    step: int = DAY
    swapped: bool = False
    """Another tool took the days for months, and the months for days."""

    @classmethod
    def of(cls, cells: Sequence[str], layout: str = "") -> Self:
        if layout:
            style = cls(layout.find("%d") < layout.find("%m"), layout=layout)
        else:
            style = cls().as_rewritten(cells)
        times = [_microseconds(moment) for moment in map(style.parse, cells) if moment]
        return replace(style, step=next(s for s in STEPS if not any(t % s for t in times)))

    def as_rewritten(self, cells: Sequence[str]) -> Self:
        """With the order of day and month that `cells` show, or else this one."""
        if self.layout and all(by_layout(cell, self.layout) for cell in cells):
            return self
        pairs = [m.groups() for m in map(DAY_AND_MONTH.match, map(_parted, cells)) if m]
        first, second = (sum(int(pair[place]) > 12 for pair in pairs) for place in (0, 1))
        return replace(
            self,
            day_first=self.day_first if first == second else first > second,
            order_is_guessed=bool(pairs) and bool(first) == bool(second),
        )

    def read(self, cell: str) -> str | None:
        """In microseconds since the year 1, at the column's precision."""
        if (moment := self.parse(cell)) is None:
            return None
        if self.swapped and moment.day <= 12:
            moment = moment.replace(day=moment.month, month=moment.day)
        half = 0 if self.step == DAY else self.step // 2  # an evening belongs to its own day
        return str((_microseconds(moment) + half) // self.step * self.step)

    def parse(self, cell: str) -> datetime | None:
        if len(cell) > LONGEST:
            return None
        moment = by_layout(cell, self.layout) if self.layout else None
        moment = moment or _in_any_layout(_parted(cell), self.day_first)
        return moment if moment and moment.year in YEARS else None


def by_layout(cell: str, layout: str) -> datetime | None:
    try:
        if (text := cell.strip()).isdigit():  # a tool may have dropped the first zero
            text = text.zfill(len(datetime.max.strftime(layout)))
        return datetime.strptime(text, layout)
    except (ValueError, re.error):
        return None


def _parted(cell: str) -> str:
    parts = RUN_TOGETHER.fullmatch(cell := cell.strip())
    return "/".join(parts.groups()) if parts else cell


@lru_cache(CACHED_CELLS)
def _in_any_layout(text: str, day_first: bool) -> datetime | None:
    if number(text) is not None and not re.fullmatch(r"\d{8}", text := meaning(text)):
        return None  # the only other numbers that are dates look like 19870305
    try:
        return datetime.fromisoformat(text)  # a hundred times as fast as dateutil
    except ValueError:
        if text.isdigit():
            return None
    try:
        return parser.parse(
            text,
            CALENDAR,
            default=datetime.min,  # what has no year falls outside `YEARS`
            dayfirst=day_first and not YEAR_FIRST.match(text),
            tzinfos=lambda _name, offset: offset,
        )
    except (ValueError, ArithmeticError):
        return None


def _microseconds(moment: datetime) -> int:
    return (
        moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.min.replace(tzinfo=UTC)
    ) // MICROSECOND
