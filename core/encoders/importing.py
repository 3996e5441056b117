"""What a user names as MODULE:NAME."""

import importlib
import sys
from pathlib import Path
from typing import Any

from briarpatch.errors import BriarPatchError


def import_named(kind: str, spec: str) -> Any:
    """`kind` says in a message what was looked for."""
    module, _, name = spec.partition(":")
    # An installed command does not look in the working folder as `python` does.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise BriarPatchError(f"{kind} {spec} cannot be loaded: {error}") from error
