"""Find the files that the inputs stand for, and tell what each one is."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from posixpath import splitext
from typing import BinaryIO, NamedTuple

from briarpatch.arguments import as_tuple, checked_path, checked_text
from briarpatch.collections import shards, video
from briarpatch.collections.folders import Entry, Folder, open_folder, split
from briarpatch.collections.folders.interface import NO_SUCH_FILE
from briarpatch.collections.outputs import naming
from briarpatch.collections.results import FileKind
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.photos import formats

# Beyond this a file may be a video, so its first bytes are read before the rest.
LARGE_FILE = 16 * 2**20

Location = str | os.PathLike[str]


class InputFile(NamedTuple):
    """One input file."""

    folder: Folder
    entry: Entry
    named: bool
    """By the user, who thus takes it for something that can be protected."""

    @property
    def location(self) -> str:
        return self.folder.locate(self.entry.name)

    @property
    def address(self) -> str:
        return self.folder.address(self.entry.name)

    @property
    def size(self) -> int:
        return self.entry.size

    def read(self, length: int | None = None) -> bytes:
        if (content := self.folder.read(self.entry.name, length)) is None:
            raise PhotoError(NO_SUCH_FILE)
        return content

    def open(self) -> BinaryIO:
        if (file := self.folder.open(self.entry.name)) is None:
            raise PhotoError(NO_SUCH_FILE)
        return file

    def sniff(self, *, expect_clips: bool) -> tuple[FileKind, bytes]:
        """What it is, and its content: all of a photo or a small file, and the start of others."""
        name, large = self.entry.name, self.size > LARGE_FILE
        content = self.read(formats.HEAD_LENGTH if large else None)
        if formats.identify(content):
            return FileKind.PHOTO, self.read() if large else content
        if shards.has_shard_suffix(name):  # a tar file begins with a name, which may be anything
            return FileKind.SHARD, content
        if video.is_clip(content):
            return FileKind.CLIP, content
        if (expect_clips or self.named) and splitext(name)[1].lower() in video.CLIP_SUFFIXES:
            raise PhotoError("is not a video that can be read" if content else "is empty")
        if naming.passes_for_photo(name):
            raise PhotoError(formats.why_unknown(content))
        return FileKind.OTHER, content


def as_location(name: str, given: object) -> str:
    checked_path(name, given)  # but a Path would spoil a URL
    return checked_text(name, given)


def as_locations(inputs: Location | Iterable[Location]) -> list[str]:
    if not (locations := [as_location("inputs", each) for each in as_tuple(inputs)]):
        raise BriarPatchError("there are no inputs: name a photo or a folder")
    return locations


def find_files(
    locations: Iterable[str],
    include_hidden: bool,
    enter: Callable[[Hashable], bool] = lambda _: True,
    on_folder: Callable[[Folder], object] = lambda _: None,
) -> Iterator[InputFile]:
    """`on_folder` is shown each input that is a folder, and `enter` each of its subfolders."""
    shared_folder = cache(open_folder)
    for location in locations:
        folder = open_folder(location)
        if folder.is_folder():
            on_folder(folder)
            yield from (
                InputFile(folder, each, False) for each in folder.walk(enter, include_hidden)
            )
        else:
            parent, name = split(location)
            yield InputFile(shared_folder(parent), shared_folder(parent).entry(name), True)
