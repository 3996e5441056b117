"""Check one argument, in words that suit Python and the command line.

Each `checked_` function takes the argument's name and value, and returns the value in plain form.
"""

import math
import os
import reprlib
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

from briarpatch.errors import BriarPatchError

Number = TypeVar("Number", int, float)
Choice = TypeVar("Choice")

MOST_SEED = 2**63 - 1


def refusal(name: str, wanted: str, value: object) -> BriarPatchError:
    return BriarPatchError(f"`{name}=...` must be {wanted}, not {reprlib.repr(value)}")


def checked_number(
    name: str, value: Any, kind: type[Number], low: float = 0, high: float = math.inf
) -> Number:
    """NumPy's numbers are taken. NaN, infinity, True and False are not."""
    family, noun = (Integral, "a whole number") if kind is int else (Real, "a number")
    is_number = isinstance(value, family) and not isinstance(value, bool)
    if is_number and low <= value <= high and abs(value) != math.inf:
        return kind(value)
    span = f"of at least {low}" if high == math.inf else f"between {low} and {high}"
    raise refusal(name, f"{noun} {span}", value)


def checked_choice(name: str, value: object, choices: Collection[Choice]) -> Choice:
    for choice in choices:
        if not is_several(value) and value == choice:
            return choice
    raise refusal(name, f"one of {', '.join(map(str, choices))}", value)


def checked_text(name: str, value: object) -> str:
    """A whole number stands for its digits, since a DataFrame's columns may be numbered."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str | Integral) and not isinstance(value, bool):
        return str(value)
    raise refusal(name, "text", value)


def checked_path(name: str, value: object) -> Path:
    if isinstance(value, str | os.PathLike) and "\0" not in (text := os.fsdecode(value)) and text:
        return Path(text)
    raise refusal(name, "a path", value)


def is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | os.PathLike)


def as_tuple(value: Any) -> tuple[Any, ...]:
    """One thing may stand for a list of one."""
    return tuple(value) if is_several(value) else (value,)
