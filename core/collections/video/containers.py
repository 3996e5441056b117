"""The containers that hold clips, told apart by their first bytes and never by a file's name."""

import re

from briarpatch.photos import formats

CLIP_SUFFIXES = frozenset({".mp4", ".3gp", ".m4v", ".mov", ".mkv", ".webm"})

# By FFmpeg's names for them. The first that matches counts.
_SIGNATURES = {
    "webm": rb"\x1a\x45\xdf\xa3.*webm",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "mov": rb"....ftypqt  |\0...(moov|wide|free)|....mdat",
    "mp4": rb"....ftyp(?!M4[ABP] |crx )",  # not sound alone, nor Canon's raw photos
}


def identify(head: bytes) -> str | None:
    """The container of a file, from its first `formats.HEAD_LENGTH` bytes."""
    if formats.identify(head):  # HEIC and AVIF photos begin as MP4 does
        return None
    head = head[: formats.HEAD_LENGTH]
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def is_clip(head: bytes) -> bool:
    return identify(head) is not None
