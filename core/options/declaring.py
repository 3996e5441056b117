"""An option's declaration, and how a value is checked against it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, dataclass_transform, get_args, get_origin

from briarpatch import arguments
from briarpatch.errors import BriarPatchError

REQUIRED: Any = MISSING

Check = Callable[[str, Any], object]


@dataclass(frozen=True)
class Declaration:
    """What a field's type and default do not say."""

    help: str | None = None
    """None for a keyword that has no flag."""
    metavar: str | None = None
    flag: str | None = None
    """Where it is not the field's name: "--task", or "-o --out"."""
    flag_required: bool = False
    """The command needs it, though the function does not."""
    group: str | None = None
    """The heading that it stands under in the help."""
    low: float = 0
    high: float = math.inf
    commas: bool = False
    """A tuple's items are given between commas. Otherwise its flag repeats."""
    check: Check | None = None
    """In place of the type's own. It gets the name and a value or item, which may be the flag's
    text or its own earlier result, and returns what is kept."""


def option(default: object, help: str | None = None, **declaration: Any) -> Any:
    """A field of an `Options` class. The keywords are the fields of `Declaration`."""
    return field(default=default, metadata={Declaration: Declaration(help, **declaration)})


class Option:
    """One field of an `Options` class, with its annotation taken apart."""

    def __init__(self, source: Field[Any]) -> None:
        self.name, self.default, self.annotation = source.name, source.default, source.type
        self.declared: Declaration = source.metadata.get(Declaration, Declaration())
        kind: Any = source.type
        if get_origin(kind) in (Union, UnionType):
            others = [each for each in get_args(kind) if each is not NoneType]
            kind = others[0] if len(others) == 1 else Any
        self.several = get_origin(kind) is tuple and get_args(kind)[-1] is ...
        self.is_mapping = get_origin(kind) is Mapping
        self.kind = get_args(kind)[0] if self.several else kind
        """The type of the value, or of each of its items."""
        self.choices = get_args(self.kind) if get_origin(self.kind) is Literal else None

    def checked(self, value: Any) -> object:
        """None stands for the default."""
        if value is None and self.default is not REQUIRED:
            return self.default
        items = () if value is None else arguments.as_tuple(value) if self.several else (value,)
        if not items and self.default is REQUIRED:
            raise BriarPatchError(f"`{self.name}=...` must be given")
        checked = tuple(map(self._checked_item, items))
        return checked if self.several else checked[0]

    def _checked_item(self, item: Any) -> object:
        name, declared = self.name, self.declared
        if declared.check:
            return declared.check(name, item)
        if self.kind in (int, float):
            return arguments.checked_number(name, item, self.kind, declared.low, declared.high)
        if self.kind is bool:
            return arguments.checked_choice(name, item, (True, False))
        if self.choices:
            return arguments.checked_choice(name, item, self.choices)
        if self.kind is str:
            return arguments.checked_text(name, item)
        if self.kind is Path:
            return arguments.checked_path(name, item)
        if self.is_mapping and not isinstance(item, Mapping):
            raise arguments.refusal(name, "a dictionary", item)
        return item


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    """Each subclass is a frozen dataclass that checks its values, and holds them in plain form.

    A field may be a bool, int, float, str, Path or Literal, a `tuple[X, ...]` or `X | None` of
    those, or a Mapping. A value of any other type is kept as it is, unless there is a `check`.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for each in options_of(type(self)):
            object.__setattr__(self, each.name, each.checked(getattr(self, each.name)))


def options_of(declared: Any) -> list[Option]:
    return list(map(Option, fields(declared)))
