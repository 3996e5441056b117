"""Which fields are removed, and which are left as they are, by their names."""

import re
from dataclasses import dataclass

Field = tuple[str, ...]
"""A column or the suffix of a member, and then the keys that lead into it."""

DROPPED = "without the fields of `drop_fields=...`"
ATTRIBUTE = "without the field {!r}, which the disc is to hide (`leave_fields=...` keeps it)"
METADATA = (
    "without the original's metadata, address or hash in other fields "
    "(`keep_metadata=True` keeps them)"
)

# A licence's address says nothing about the photo, and may have to stay with it.
_TELLS_OF_THE_ORIGINAL = re.compile(
    r"(?!licen[cs]e)(.*[\W_]|download|image|img|page|photo)?"
    r"(exif|iptc|gps.*|latitude|longitude|urls?|md5|sha\d+|phash)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class FieldRules:
    leave: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    """What the patches hide."""
    keep_metadata: bool = False

    def leaves(self, field: Field) -> bool:
        return any(matches(name, field) for name in self.leave)

    def why_removed(self, field: Field) -> str | None:
        """In words that follow a count. None if the field stays."""
        if any(matches(name, field) for name in self.drop):
            return DROPPED
        if self.leaves(field):
            return None
        for attribute in self.attributes:
            if attribute.casefold() in (part.casefold() for part in field):
                return ATTRIBUTE.format(attribute)
        is_metadata = any(map(_TELLS_OF_THE_ORIGINAL.fullmatch, field))
        return METADATA if is_metadata and not self.keep_metadata else None


def matches(name: str, field: Field) -> bool:
    """`mask` matches the members `mask.png`, the column `mask`, and `labels.mask` within one."""
    return f".{name.removeprefix('.')}." in f".{'.'.join(field)}."


def field_of_file(name: str) -> Field:
    """What follows the first dot, as WebDataset has it, or else the whole name."""
    stem, *suffixes = name.rpartition("/")[2].lstrip(".").split(".")
    return tuple(suffixes) or (stem,)
