"""The one way to turn a table into CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER_OR_DASH = re.compile(r"\s*[-+]([\d.,]+(e[-+]?\d+)?%?)?\s*", re.IGNORECASE)


def csv_for_programs(
    header: Sequence[str], rows: Iterable[Sequence[str]], delimiter: str = ","
) -> bytes:
    """Every cell exactly as it is."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(chain([header], rows))
    return text.getvalue().encode(errors="backslashreplace")


def csv_for_people(
    header: Sequence[str], rows: Iterable[Sequence[str]], delimiter: str = ","
) -> bytes:
    """With an apostrophe before each cell that a spreadsheet would run, such as `=A1`."""
    texts = (list(map(_as_text, cells)) for cells in chain([header], rows))
    return csv_for_programs(next(texts), texts, delimiter)


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER_OR_DASH.fullmatch(cell) else cell
