"""How large a table may be. It is held in memory, at about 70 bytes a cell."""

from pathlib import Path

from briarpatch.errors import BriarPatchError

MOST = {"rows": 10_000_000, "columns": 2_000, "cells": 50_000_000, "bytes": 1_000_000_000}
LONGEST_CELL = 10_000_000


def check_shape(path: Path, rows: int, columns: int) -> None:
    for unit, count in ("rows", rows), ("columns", columns), ("cells", rows * columns):
        check_limit(path, count, unit)


def check_limit(path: Path, count: int, unit: str) -> None:
    if count > MOST[unit]:
        raise BriarPatchError(
            f"{path}: has more than {MOST[unit]:,} {unit}, which is the limit for a table. "
            "Use a part of it."
        )
