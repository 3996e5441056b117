"""Paint a small disc on a photo so that one model's scores stop revealing a sensitive attribute.

The names here and in `briarpatch.ops` are the public interface. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from briarpatch.errors import BriarPatchError, PhotoError

if TYPE_CHECKING:
    from briarpatch.api import Painted, check, protect
    from briarpatch.camera import FrameProtector
    from briarpatch.geometry import Placement
    from briarpatch.inspection import Finding, Reading
    from briarpatch.preprocessing import Preprocessing

__all__ = [
    "BriarPatchError",
    "Finding",
    "FrameProtector",
    "Painted",
    "PhotoError",
    "Placement",
    "Preprocessing",
    "Reading",
    "check",
    "protect",
]

# Imported on first use, so that `briarpatch --help` does not wait for ONNX Runtime.
_HOMES = {
    "Finding": "inspection",
    "FrameProtector": "camera",
    "Painted": "api",
    "Placement": "geometry",
    "Preprocessing": "preprocessing",
    "Reading": "inspection",
    "check": "api",
    "protect": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
