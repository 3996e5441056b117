"""A labels file as an input: the photos that it names, and the same table with their new names."""

import csv
import io
import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from briarpatch.collections.folders import Entry, Folder, is_url, open_folder, split
from briarpatch.collections.inputs.files import InputFile
from briarpatch.collections.outputs import naming
from briarpatch.errors import BriarPatchError
from briarpatch.tables.reading import Table, read_table

SUFFIXES = (".csv", ".tsv")


class LabelsFile:
    """The photos' names are in the column `file`, or else in the first, as for training."""

    def __init__(self, source: InputFile, images: str | None) -> None:
        self._table = table = _read(source)
        self._column = table.index("file") if table.has("file") else 0
        if naming.has_photo_suffix(title := table.header[self._column]):
            raise BriarPatchError(
                f"needs a header, but its first line names the photo {title}. "
                "Add a line above it that calls this column 'file'."
            )
        names = [row.cells[self._column].strip().replace("\\", "/") for row in table.rows]
        folder = source.folder if images is None else open_folder(images)
        self._open_folder = cache(open_folder)
        self._rows = [self._find(folder, name) if name else None for name in names]
        self.photos = [photo for photo in self._rows if photo]
        found = [photo for photo in self.photos if not photo.entry.problem]
        if not found and not any(map(naming.has_photo_suffix, names)):
            raise BriarPatchError(
                f"its column {table.header[self._column]!r} names no photos. "
                "They must be in a column called 'file', or in the first."
            )
        if not found:
            raise BriarPatchError(
                f"none of its {len(self.photos):,} photos can be found, such as "
                f"{self.photos[0].location}. Use `images=...` if they are in another folder."
            )

    def rewrite(self, new_names: Mapping[str, str], own_name: str) -> tuple[bytes, int]:
        """The table, and how many rows it lacks as `new_names` has no output for their address."""
        rows = []
        for row, photo in zip(self._table.rows, self._rows, strict=True):
            if photo and photo.address in new_names:
                rows.append(cells := list(row.cells))
                cells[self._column] = "../" * own_name.count("/") + new_names[photo.address]
        text = io.StringIO()
        csv.writer(text, delimiter=self._table.delimiter).writerows([self._table.header, *rows])
        return text.getvalue().encode(errors="surrogateescape"), len(self._rows) - len(rows)

    def _find(self, folder: Folder, name: str) -> InputFile:
        """A photo keeps its path within `folder`. One that lies elsewhere keeps only its name."""
        name = posixpath.normpath(name.removeprefix(f"{folder.address()}/".replace(os.sep, "/")))
        outside = name.partition("/")[0] == ".." or bool(PureWindowsPath(name).anchor)
        if "\0" in name or (outside and is_url(folder.address())):
            return InputFile(folder, Entry(name, problem="is not a name within its folder"), True)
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
    sources: Iterable[InputFile], images: str | None, opened: dict[str, LabelsFile]
) -> Iterator[InputFile]:
    """The sources, with each labels file after its photos. `opened` gets it under its address."""
    for source in sources:
        if _is_labels_file(source):
            try:
                opened[source.address] = LabelsFile(source, images)
            except BriarPatchError as error:
                source = source._replace(entry=source.entry._replace(problem=str(error)))
            else:
                yield from opened[source.address].photos
        yield source


def _is_labels_file(source: InputFile) -> bool:
    """Only a table that the user named: one in a folder may be anything."""
    name, problem = source.entry.name, source.entry.problem
    return source.named and not problem and name.lower().endswith(SUFFIXES)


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
