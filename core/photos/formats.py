"""The photo formats, told apart by their first bytes and never by a file's name."""

import re

HEAD_LENGTH = 64

SUFFIXES = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png", ".apng"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "HEIC": (".heic", ".heif", ".hif"),
    "GIF": (".gif",),
}
"""Every format that is read, with its usual suffix first."""

# The only HEIC encoder on offer is slow and under the GPL, and a GIF has no colours to spare.
STAND_INS = {"HEIC": "JPEG", "GIF": "PNG"}

WRITABLE = tuple(name for name in SUFFIXES if name not in STAND_INS)

UNREADABLE_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}  # camera raw
    | {".jp2", ".jxl", ".pgm", ".ppm", ".psd", ".tga"}
)

PHOTO_SUFFIXES = UNREADABLE_SUFFIXES.union(*SUFFIXES.values())

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(....)*avi[fs]",  # before HEIC, with which it shares brands
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "GIF": rb"GIF8[79]a",
}


def identify(content: bytes) -> str | None:
    """The format of a file, of which the first `HEAD_LENGTH` bytes are enough."""
    head = content[:HEAD_LENGTH]
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def why_unknown(content: bytes) -> str:
    readable = ", ".join(SUFFIXES)
    return f"is not in a format that can be read ({readable})" if content else "is empty"


def written_as(source: str, wanted: str | None = None) -> str:
    """The format in which a photo comes back."""
    if wanted is None:
        return STAND_INS.get(source, source)
    if wanted.upper() not in WRITABLE:
        raise ValueError(f"format must be one of {', '.join(WRITABLE)}, not {wanted!r}")
    return wanted.upper()
