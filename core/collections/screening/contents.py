"""Tell text and sound from everything else, by content. Nothing is unpacked or unpickled."""

import re

from briarpatch.collections import video

MOST_NUMBERS = 16
"""In a list. A few boxes or labels fit, and an embedding or a picture does not."""
UNKNOWN = "data that is not UTF-8 text, sound or a photo in a format that can be read"

_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_SOUND = re.compile(
    rb"RIFF....WAVE|FORM....AIF[FC]|fLaC|#!AMR|ID3[\2-\4]|....ftypM4[AB] "
    rb"|OggS.{24}(\x01vorbis|OpusHead|\x7fFLAC)"
    rb"|\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xeb]|\xff[\xf1\xf9][\x40-\x73]",  # bare MP3 and AAC
    re.S,
)
_COVER_ART = re.compile(rb"image/(jpe?g|png)|METADATA_BLOCK_PICTURE|covr....data", re.S)
_DISGUISES = {
    "a picture or a document": re.compile(
        r"\AP[1-6](\s|#.*\n)+\d+\s+\d+\s|\AP7\n|\A%PDF-|\A%!PS|\A/\* XPM|<svg[\s>]|\\pict\b"
    ),
    "a pickle": re.compile(r"\A(\([dl]p\d+\n|c[\w.]+\n\w+\np\d+\n)"),
    "data in base64": re.compile(
        r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{256}|/9j/[A-Za-z0-9+/]{32}|iVBORw0KGgo|data:image/"
    ),
    "a vector": re.compile(r"(?<![\d.])(-?\d+\.\d+(e[-+]?\d+)?[\s,;]+){64}"),
}
_METADATA = re.compile(r"GPS ?L(at|ong)itude|<x:xmpmeta")


def may_be_harmless(head: bytes) -> bool:
    """From a file's first bytes, so that a large archive need not be read."""
    return bool(_SOUND.match(head)) or not _CONTROLS.search(head)


def as_text(content: bytes) -> str | None:
    try:
        return None if _CONTROLS.search(content) else content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def doubt_about_binary(content: bytes) -> str | None:
    """What it holds, in words, unless it is plain sound."""
    if _SOUND.match(content):
        return "sound with a cover picture" if _COVER_ART.search(content) else None
    return "a clip" if video.is_clip(content) else UNKNOWN


def doubt_about_text(text: str) -> str | None:
    """What it holds, in words, unless it is plain text."""
    return next((what for what, sign in _DISGUISES.items() if sign.search(text)), None)


def is_metadata(text: str) -> bool:
    """XMP, or a listing of EXIF tags that gives a position."""
    return _METADATA.search(text) is not None
