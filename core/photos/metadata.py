"""A photo's metadata: what display needs, and the text that may be kept on request.

Nothing is copied as a block. Fields are picked one by one, so that thumbnails, maker notes, depth
maps and whatever cameras add next stay behind.
"""

import re
import struct
from dataclasses import dataclass, field
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from PIL import Image
from PIL.ExifTags import IFD, Base

from briarpatch.photos.reading import DECODING_ERRORS

_MAIN_TAGS = (
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright, Base.Rating),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
)
_TEXT_AS_BYTES = (Base.UserComment, *range(Base.XPTitle, Base.XPSubject + 1))
_LONGEST_OPAQUE_VALUE = 32

# Text can carry a picture as base64 or hex. Prose never runs this long without a space.
_ENCODED_DATA = re.compile(r"(?:[A-Za-z0-9+/=]\s*+(?<! )){200}|(?:[A-Za-z0-9+/=]{60,}+\s*+){3}")

# These describe pictures and clips that are no longer there, or a turn that EXIF now states.
_STALE_XMP = re.compile(
    r"(xmpGImg|xapGImg|GImage|GDepth|GAudio|GCamera|GContainer|Container|hdrgm|HDRGainMap):.*"
    r"|(xmp|xap):Thumbnails|xmpNote:HasExtendedXMP|tiff:Orientation"
)
_PHOTOSHOP_IPTC = 0x0404
_IPTC_PREVIEW = range(200, 203)


@dataclass
class Text:
    """The fields of a photo that hold words and numbers."""

    exif: dict[int, Any] = field(default_factory=dict)
    xmp: bytes = b""
    iptc: bytes = b""
    comment: bytes = b""
    png: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, image: Image.Image) -> "Text":
        info = image.info
        comment = info.get("comment", b"") if image.format == "JPEG" else b""
        return cls(
            exif=_exif_text(read_exif(image)),
            xmp=_xmp_text(info.get("xmp") or _raw_profile(image, "xmp")),
            iptc=_iptc_text(info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b"")),
            comment=comment if _is_text(comment) else b"",
            png={
                key: value
                for key, value in getattr(image, "text", {}).items()
                if not key.startswith(("Raw profile", "XML:")) and _is_text(value)
            },
        )


def read_exif(image: Image.Image) -> Image.Exif:
    """A photo's EXIF, or none if it is damaged: viewers show such a photo all the same."""
    try:
        if raw := _raw_profile(image, "exif"):
            exif = Image.Exif()
            exif.load(raw)
            return exif
        return image.getexif()
    except DECODING_ERRORS:
        return Image.Exif()


def _raw_profile(image: Image.Image, kind: str) -> bytes:
    """ImageMagick stores metadata in a PNG as a name, a length and hex digits."""
    words = image.info.get(f"Raw profile type {kind}", "").split()
    try:
        return bytes.fromhex("".join(words[2:])[: 2 * int(words[1])])
    except (ValueError, IndexError):
        return b""


def _is_text(value: str | bytes) -> bool:
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    holds_file = "\xff\xd8\xff" in text or "\x89PNG" in text
    return not holds_file and not _ENCODED_DATA.search(text)


def _exif_text(exif: Image.Exif) -> dict[int, Any]:
    try:
        kept = _plain_fields({tag: exif[tag] for tag in _MAIN_TAGS if tag in exif})
        for directory in (IFD.Exif, IFD.GPSInfo):
            if fields := _plain_fields(exif.get_ifd(directory)):
                kept[directory] = fields
    except DECODING_ERRORS:
        return {}
    return kept


def _plain_fields(fields: dict[int, Any]) -> dict[int, Any]:
    def is_plain(tag: int, value: Any) -> bool:
        if tag in (Base.MakerNote, IFD.Interop):
            return False
        if isinstance(value, str) or (isinstance(value, bytes) and tag in _TEXT_AS_BYTES):
            return _is_text(value)
        return not isinstance(value, bytes | tuple) or len(value) <= _LONGEST_OPAQUE_VALUE

    return {tag: value for tag, value in fields.items() if is_plain(tag, value)}


def _xmp_text(packet: bytes | str) -> bytes:
    try:
        root = minidom.parseString(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    except ExpatError:
        return b""
    assert root.documentElement is not None
    for element in root.getElementsByTagName("*"):
        for name, value in element.attributes.items():
            if _STALE_XMP.fullmatch(name) or not _is_text(value):
                element.removeAttribute(name)
        for child in list(element.childNodes):
            if _STALE_XMP.fullmatch(child.nodeName or "") or not _is_text(child.nodeValue or ""):
                element.removeChild(child)
    return root.documentElement.toxml().encode()


def _iptc_text(block: bytes) -> bytes:
    kept, start = b"", 0
    while len(block) >= start + 5 and block[start] == 0x1C:
        record, dataset, length = struct.unpack_from(">BBH", block, start + 1)
        if length >= 0x8000:  # only binary data is long enough to need an extended length
            break
        entry = block[start : start + 5 + length]
        if record <= 2 and dataset not in _IPTC_PREVIEW and _is_text(entry):
            kept += entry
        start += len(entry)
    return kept
