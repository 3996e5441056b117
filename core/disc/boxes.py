"""Check a box that a caller, a flag or a file gave."""

import math
import reprlib
from contextlib import suppress
from typing import Any

from briarpatch.disc.geometry import Box
from briarpatch.errors import BriarPatchError


def box_from(where: str, given: Any, *, may_be_empty: bool = False) -> Box:
    """From four numbers, four cells, or the text X,Y,W,H. `where` begins the message."""
    with suppress(TypeError, ValueError, OverflowError):
        box = Box(*map(float, given.split(",") if isinstance(given, str) else given))
        side = min(box.width, box.height)
        if all(map(math.isfinite, box)) and (side >= 0 if may_be_empty else side > 0):
            return box
    raise BriarPatchError(
        f"{where}: a box is four finite numbers, x, y, width and height, the last two "
        f"{'not below' if may_be_empty else 'above'} 0, not {reprlib.repr(given)}"
    )


def checked_box(name: str, given: object) -> Box:
    return box_from(f"`{name}=...`", given)
