"""A labels file as an input: the photos that it names, and the same table with their new names."""

import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize

from briarpatch.collections.folders import Entry, Folder, is_url, open_folder, split
from briarpatch.collections.inputs.files import InputFile
from briarpatch.collections.outputs import naming
from briarpatch.collections.screening import FieldRules, Screen
from briarpatch.errors import BriarPatchError
from briarpatch.tables.photo_columns import photo_columns
from briarpatch.tables.reading import Table, read_table
from briarpatch.tables.writing import csv_for_people

SUFFIXES = (".csv", ".tsv")
REMOTE_TRIES = 20
"""How many of a column's names are looked up in a remote folder, to see that it names photos."""

_NOT_WITHIN = "is not a name within its folder"
_Column = list[InputFile | None]


class Rewritten(NamedTuple):
    content: bytes
    rows_left_out: int
    other_columns: list[str]
    """Those that were kept, and name no photos."""
    notes: tuple[str, ...]


class LabelsFile:
    def __init__(self, source: InputFile, images: str | None, rules: FieldRules) -> None:
        self._table = table = _read(source)
        self._rules, self._open_folder = rules, cache(open_folder)
        self.header = table.header
        folder = source.folder if images is None else open_folder(images)
        likely = [
            index for index in photo_columns(table) if not rules.leaves((self.header[index],))
        ]
        if title := next(filter(naming.has_photo_suffix, map(self.header.__getitem__, likely)), ""):
            raise BriarPatchError(
                f"needs a header, but its first line names the photo {title}. "
                "Add a line above it that calls this column 'file'."
            )
        columns = {
            index: [self._find(folder, row.cells[index]) for row in table.rows] for index in likely
        }
        self._columns = {index: each for index, each in columns.items() if _any_exists(each)}
        self.photos = [photo for row in self._rows() for photo in row.values()]
        if not self.photos:
            raise BriarPatchError(_why_no_photos(columns.values()))

    def rewrite(self, new_names: Mapping[str, str], own_name: str) -> Rewritten:
        """Less the rows with a photo for whose address `new_names` has no output."""
        screen, up = Screen(self._rules), "../" * own_name.count("/")
        kept = {
            index: title
            for index, title in enumerate(self.header)
            if index in self._columns or not screen.removes((title,))
        }
        rows = [
            [
                _as_path(up + new_names[photos[index].address])
                if index in photos
                else screen.value(row.cells[index], (title,)) or ""
                for index, title in kept.items()
            ]
            for row, photos in zip(self._table.rows, self._rows(), strict=True)
            if photos and all(photo.address in new_names for photo in photos.values())
        ]
        screen.refuse_doubts()
        return Rewritten(
            csv_for_people(list(kept.values()), rows, self._table.delimiter),
            len(self._table.rows) - len(rows),
            [title for index, title in kept.items() if index not in self._columns],
            tuple(sorted(screen.notes)),
        )

    def _rows(self) -> Iterator[dict[int, InputFile]]:
        for row in zip(*self._columns.values(), strict=True):
            yield {index: photo for index, photo in zip(self._columns, row, strict=True) if photo}

    def _find(self, folder: Folder, cell: str) -> InputFile | None:
        """A photo keeps its path within `folder`. One that lies elsewhere keeps only its name."""
        if not (name := cell.strip().replace("\\", "/")):
            return None
        name = name.removeprefix(f"{folder.address()}/".replace(os.sep, "/"))
        if is_url(name):
            return InputFile(folder, Entry(name, problem=_NOT_WITHIN), True)
        name = posixpath.normpath(name)
        outside = name.partition("/")[0] == ".." or bool(PureWindowsPath(name).anchor)
        if "\0" in name or (outside and is_url(folder.address())):
            return InputFile(folder, Entry(name, problem=_NOT_WITHIN), True)
        if is_url(folder.address()):  # a request for each size would take longer than the batch
            return InputFile(folder, Entry(name), True)
        if outside:
            parent, name = split(folder.locate(name))
            folder = self._open_folder(parent)
        # macOS stores an accented letter as two characters, and a table may have it as one.
        entries = (folder.entry(normalize(form, name)) for form in ("NFC", "NFD"))
        if (entry := folder.entry(name)).problem:
            entry = next((each for each in entries if not each.problem), entry)
        return InputFile(folder, entry, True)


def with_labelled(
    sources: Iterable[InputFile],
    images: str | None,
    rules: FieldRules,
    opened: dict[str, LabelsFile],
) -> Iterator[InputFile]:
    """The sources, with each labels file after its photos. `opened` gets it under its address."""
    for source in sources:
        if _is_labels_file(source):
            try:
                opened[source.address] = LabelsFile(source, images, rules)
            except BriarPatchError as error:
                source = source._replace(entry=source.entry._replace(problem=str(error)))
            else:
                yield from opened[source.address].photos
        yield source


def _is_labels_file(source: InputFile) -> bool:
    """Only a table that the user named: one in a folder may be anything."""
    name, problem = source.entry.name, source.entry.problem
    return source.named and not problem and name.lower().endswith(SUFFIXES)


def _any_exists(column: _Column) -> bool:
    """A column of addresses or of former names only looks as if it named photos."""
    photos = [photo for photo in column if photo and not photo.entry.problem]
    return any(not photo.folder.entry(photo.entry.name).problem for photo in photos[:REMOTE_TRIES])


def _why_no_photos(columns: Iterable[_Column]) -> str:
    named = [photo for column in columns for photo in column if photo]
    if not any(naming.has_photo_suffix(photo.entry.name) for photo in named):
        return "none of its columns names photos"
    return (
        f"none of its {len(named):,} photos can be found, such as {named[0].location}. "
        "Use `images=...` if they are in another folder."
    )


def _as_path(name: str) -> str:
    """So that a spreadsheet takes it for text, and a program still finds the file."""
    return f"./{name}" if name.lstrip().startswith(tuple("=+-@")) else name


def _read(source: InputFile) -> Table:
    if not is_url(source.address):
        return read_table(source.location)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "labels.csv")
        copy.write_bytes(source.read())
        try:
            return read_table(copy)
        except BriarPatchError as error:
            raise BriarPatchError(str(error).replace(str(copy), source.location)) from error
