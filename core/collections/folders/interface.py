"""What every kind of folder offers."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple, Protocol

from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.files import PARTIAL_SUFFIX

RECORDS_FOLDER = ".briarpatch"
NO_SUCH_FILE = "cannot be read: No such file or directory"
NOT_ORDINARY = "is not an ordinary file"
DEEPEST = 100
TOO_DEEP = f"lies more than {DEEPEST} folders deep, which is the limit"

# Where Synology, QNAP, Windows, macOS and Linux keep thumbnails, snapshots and deleted files.
_SYSTEM_NAMES = frozenset(
    {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "__macosx", "lost+found"}
    | {"$recycle.bin", "recycler", "system volume information", "thumbs.db", "desktop.ini"}
)


class BatchStoppedError(BriarPatchError):
    """No later photo could be written either. Once that is mended, the batch can continue."""


class NameTakenError(PhotoError):
    """A file that was to be new exists already."""

    def __init__(self, location: str) -> None:
        super().__init__(f"{location} was written by another run or program in the meantime")


class Entry(NamedTuple):
    name: str
    size: int = 0
    problem: str | None = None
    hidden: bool = False
    """A hidden or system file, or such a folder with all that is in it."""


class Draft(NamedTuple):
    """A large file that does not show under its name until it is published."""

    file: BinaryIO
    """Seekable in a local folder only."""
    finish: Callable[[], str]
    """Ends the writing, and returns the SHA-256 of what was written."""
    publish: Callable[[], None]


class Folder(Protocol):
    """Travels to workers, so it does not depend on the working directory."""

    def locate(self, name: str = "") -> str:
        """The file as the user would write it."""

    def address(self, name: str = "") -> str:
        """The file as any process would write it."""

    def identity(self, name: str = "") -> Hashable | None:
        """Equal for two ways to reach the same file. None if there can be none."""

    def is_folder(self) -> bool: ...

    def prepare(self, overwrite: bool) -> None:
        """Fail once, and not for every photo, if nothing could be written here."""

    def entry(self, name: str) -> Entry: ...

    def walk(self, enter: Callable[[Hashable], bool], include_hidden: bool) -> Iterator[Entry]:
        """Every file at any depth, in the subfolders whose identity `enter` accepts."""

    def read(self, name: str, length: int | None = None) -> bytes | None:
        """A file or its start, or None if it does not exist."""

    def open(self, name: str) -> BinaryIO | None:
        """A seekable stream of a large file, or None if it does not exist."""

    def modified(self, name: str) -> float:
        """In seconds since the epoch."""

    def entity_tag(self, name: str) -> str | None:
        """A store's own fingerprint of a file's content, which saves downloading it for a hash."""

    def write(self, name: str, content: bytes, *, new: bool = False) -> None:
        """Replace a file in one step. With `new`, raise `NameTakenError` if there is one."""

    def holding(self, name: str) -> AbstractContextManager[object]:
        """Keep other runs from replacing a file meanwhile, if this kind of folder can."""

    def draft(self, name: str, *, new: bool) -> AbstractContextManager[Draft]:
        """Like `write`, for a file that does not fit in memory. Unpublished, it leaves nothing."""

    def tidy_up(self, subfolders: Iterable[str]) -> None:
        """Clear away what a killed run was writing, and what `prepare` made to no purpose."""


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def is_bookkeeping(name: str) -> bool:
    return name == RECORDS_FOLDER or name.endswith(PARTIAL_SUFFIX)
