"""Make a command's flags from an `Options` class, and that class from what was typed."""

import argparse
import csv
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from briarpatch.cli.wording import FLAGS
from briarpatch.options.declaring import REQUIRED, Option, Options, options_of

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Declared = TypeVar("Declared", bound=Options)

_METAVARS: dict[object, str] = {int: "N", float: "X", Path: "FILE"}


def add_flags(parser: argparse.ArgumentParser, declared: type[Options]) -> None:
    """A flag for each option that has a help text."""
    group = cache(parser.add_argument_group)
    for option in options_of(declared):
        if option.declared.help is None:
            continue
        flags = (option.declared.flag or f"--{option.name.replace('_', '-')}").split()
        FLAGS.setdefault(option.name, flags[-1])
        (group(option.declared.group) if option.declared.group else parser).add_argument(
            *flags,
            dest=option.name,
            default=None,
            required=option.default is REQUIRED or option.declared.flag_required,
            help=f"{option.declared.help}{_about_default(option)}".replace("%", "%%"),
            **_how_to_parse(option),
        )


def options_from(args: argparse.Namespace, declared: type[Declared]) -> Declared:
    """Pass it on as `function(..., **vars(options))`."""
    given = {}
    for option in options_of(declared):
        if (value := getattr(args, option.name, None)) is not None:
            given[option.name] = dict(value) if option.is_mapping else value
    return declared(**given)


def _how_to_parse(option: Option) -> dict[str, Any]:
    if option.kind is bool:
        return {"action": argparse.BooleanOptionalAction if option.default else "store_true"}
    declared = option.declared
    choices = option.choices and "{" + ",".join(option.choices) + "}"
    how = {"metavar": declared.metavar or choices or _METAVARS.get(option.kind, "NAME")}
    parse = option.kind if option.kind in (int, float) else str
    if option.is_mapping:
        return how | {"action": "append", "type": _name_and_value}
    if declared.commas:
        return how | {"type": between_commas(parse)}
    return how | {"action": "append" if option.several else "store", "type": parse}


def _about_default(option: Option) -> str:
    if option.default is REQUIRED or option.kind is bool or option.default in (None, ()):
        return ""
    items: Any = option.default if option.several else [option.default]
    return f" (default: {','.join(map(str, items))})"


def between_commas(parse: Callable[[str], object]) -> Callable[[str], list[object]]:
    def values(text: str) -> list[object]:
        return [parse(item.strip()) for row in csv.reader(text.splitlines()) for item in row]

    return values


def _name_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"must be NAME=VALUE, not {text!r}")
    return name, value
