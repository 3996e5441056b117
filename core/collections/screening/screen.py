"""Sort all that a sample holds: photos, what is harmless, what is removed, and what is in doubt."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from briarpatch.collections.outputs import naming
from briarpatch.collections.screening import contents
from briarpatch.collections.screening.rules import METADATA, Field, FieldRules, field_of_file
from briarpatch.errors import PhotoError
from briarpatch.photos import formats

DEEPEST = 64
ONLY_A_PATH = "holds the path of a photo, and not the photo. Embed the photos in the file first"
TOO_DEEP = f"values that are nested over {DEEPEST} deep"


@dataclass
class Member:
    """A file in a sample. Whoever protects a photo changes `content` and `file_name` in place."""

    label: str
    """How messages name it."""
    file_name: str
    """Empty if the shard gives it none."""
    content: bytes
    problem: str | None = None


@dataclass(frozen=True)
class FileCell:
    """A cell of the `datasets` types Image and Audio, which has the keys `bytes` and `path`."""

    member: Member
    original: dict[str, Any]


class Screen:
    """What one sample was found to hold. A method returns what may be written, or None.

    Whatever lies in one of `photo_fields` is taken for a photo, and a photo adds its field to them.
    """

    def __init__(self, rules: FieldRules, photo_fields: set[Field] | None = None) -> None:
        self.photos: list[Member] = []
        self.notes: set[str] = set()
        """What was removed, in words that follow a count."""
        self.doubts: dict[Field, str] = {}
        """What each field holds that is not known to be harmless."""
        self.fields: set[Field] = set()
        self._rules = rules
        self._photo_fields = set() if photo_fields is None else photo_fields

    def removes(self, field: Field) -> bool:
        self.fields.add(field)
        if why := self._rules.why_removed(field):
            self.notes.add(why)
        return why is not None

    def file(self, member: Member) -> Member | None:
        field = field_of_file(member.file_name)
        return None if self.removes(field) else self._member(member, field)

    def value(self, value: Any, field: Field, label: str = "", depth: int = 0) -> Any:
        """A JSON value, or a cell with a `label`, with a `Member` for each run of bytes."""
        if depth > DEEPEST:
            self._doubt(field[:1], TOO_DEEP)
            return value
        match value:
            case str():
                return self._text(value, field, depth)
            case bytes():
                return self._member(Member(label, "", value), field)
            case {"bytes": bytes() | None, "path": str() | None} if label and len(value) == 2:
                return self._file_cell(value, field, label)
            case dict():
                return {
                    key: self.value(part, (*field, key), label, depth + 1)
                    for key, part in value.items()
                    if not self.removes((*field, key))
                }
            case list() if _count_numbers(value) > contents.MOST_NUMBERS:
                self._doubt(field, f"a vector or an array, of over {contents.MOST_NUMBERS} numbers")
            case list() | tuple():
                return type(value)(self.value(each, field, label, depth + 1) for each in value)
        return value

    def refuse_doubts(self) -> None:
        for field, what in self.doubts.items():
            name = ".".join(field)
            raise PhotoError(
                f"its field {name} holds {what}, which could tell what the disc hides. "
                f'`drop_fields="{name}"` removes it, and `leave_fields="{name}"` copies it as it is'
            )

    def _file_cell(self, cell: dict[str, Any], field: Field, label: str) -> Any:
        if cell["bytes"] is None and cell["path"] is None:
            return cell
        name = PureWindowsPath(path := cell["path"] or "").name
        kept = path if self._rules.keep_metadata or self._rules.leaves(field) else name
        self.notes.update([METADATA] * (kept != path))
        problem = ONLY_A_PATH if cell["bytes"] is None else None
        member = Member(f"{label} ({name})" if name else label, kept, cell["bytes"] or b"", problem)
        return self._member(member, field) and FileCell(member, cell)

    def _member(self, member: Member, field: Field) -> Member | None:
        if not self._rules.leaves(field) and self._is_photo(member, field):
            self.photos.append(member)
        elif (text := contents.as_text(member.content)) is None:
            self._doubt(field, contents.doubt_about_binary(member.content))
        elif (kept := self._text(text, field, 0)) is None:
            return None
        elif kept is not text:
            member.content = kept.encode()
        return member

    def _is_photo(self, member: Member, field: Field) -> bool:
        if formats.identify(member.content):
            self._photo_fields.add(field)
        # WebDataset unpacks `a.jpg.gz` as it reads.
        name = member.file_name.removesuffix(".gz") or f"a.{field[-1]}"
        return field in self._photo_fields or naming.passes_for_photo(name)

    def _text(self, text: str, field: Field, depth: int) -> str | None:
        """The very same object if nothing in it is removed."""
        try:
            documents = _json_documents(text)
        except RecursionError:
            self._doubt(field, TOO_DEEP)
            return text
        if documents:
            kept = [self.value(each, field, depth=depth + 1) for each in documents]
            return text if kept == documents else "\n".join(map(json.dumps, kept))
        keeps = self._rules.keep_metadata or self._rules.leaves(field)
        if not keeps and contents.is_metadata(text):
            self.notes.add(METADATA)
            return None
        self._doubt(field, contents.doubt_about_text(text))
        return text

    def _doubt(self, field: Field, what: str | None) -> None:
        if what and not self._rules.leaves(field):
            self.doubts.setdefault(field, what)


def _json_documents(text: str) -> list[Any]:
    """One, or one for each line of JSON Lines. None at all for other text."""
    if text.lstrip().startswith(("{", "[")):
        for parts in [text], filter(str.strip, text.split("\n")):
            with suppress(ValueError):
                return [json.loads(part) for part in parts]
    return []


def _count_numbers(values: list[Any]) -> int:
    """In a list, and in the lists within it."""
    count, pending = 0, [values]
    while pending and count <= contents.MOST_NUMBERS:
        items = pending.pop()
        count += sum(isinstance(each, int | float) for each in items)
        pending += (each for each in items if isinstance(each, list))
    return count
