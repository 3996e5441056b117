"""Clips: a disc on every frame. PyAV is imported only when a clip is opened."""

from briarpatch.collections.video.clips import (
    ProtectedClip,
    check_clip,
    protect_clip,
    require_pyav,
)
from briarpatch.collections.video.containers import CLIP_SUFFIXES, is_clip

__all__ = [
    "CLIP_SUFFIXES",
    "ProtectedClip",
    "check_clip",
    "is_clip",
    "protect_clip",
    "require_pyav",
]
