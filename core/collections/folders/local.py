"""A folder on a disk, or on a network drive."""

import errno
import hashlib
import os
import secrets
import stat
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from briarpatch import files
from briarpatch.collections.folders.interface import (
    DEEPEST,
    NOT_ORDINARY,
    RECORDS_FOLDER,
    TOO_DEEP,
    BatchStoppedError,
    Draft,
    Entry,
    NameTakenError,
    is_bookkeeping,
    is_hidden,
)
from briarpatch.errors import BriarPatchError, PhotoError

_LONGEST_WRITE = 1.0


class LocalFolder:
    def __init__(self, path: str) -> None:
        self._given = path
        self._root = Path(os.path.realpath(path))  # Path.resolve raises for a link that loops
        self._made: list[Path] = []

    def locate(self, name: str = "") -> str:
        return os.path.join(self._given, name) if name else self._given  # noqa: PTH118

    def address(self, name: str = "") -> str:
        return str(self._root / name)

    def identity(self, name: str = "") -> Hashable | None:
        return files.identity(self._root / name)

    def is_folder(self) -> bool:
        return os.path.isdir(self._root)  # noqa: PTH112 (Path.is_dir raises without permission)

    def prepare(self, overwrite: bool) -> None:
        records = self._root / RECORDS_FOLDER
        lineage = records, *records.parents
        nearest = next(filter(os.path.lexists, lineage))
        if not nearest.is_dir():
            cause = "a link that leads back to itself" if nearest.is_symlink() else "a file"
            raise BriarPatchError(
                f"{self._given}: cannot be the output folder: {nearest} is {cause}"
            )
        if not os.access(nearest, os.W_OK):
            raise BriarPatchError(f"{self._given}: cannot be written: Permission denied")
        try:
            records.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BriarPatchError(f"{self._given}: cannot be written: {error.strerror}") from error
        self._made = list(lineage[: lineage.index(nearest)])

    def entry(self, name: str) -> Entry:
        try:
            status = (self._root / name).stat()
        except OSError as error:
            return Entry(name, problem=f"cannot be read: {error.strerror}")
        if not stat.S_ISREG(status.st_mode):  # reading a pipe would wait for ever
            return Entry(name, problem=NOT_ORDINARY)
        return Entry(name, status.st_size)

    def walk(self, enter: Callable[[Hashable], bool], include_hidden: bool) -> Iterator[Entry]:
        def entries(prefix: str, above: tuple[Hashable | None, ...]) -> Iterator[Entry]:
            try:
                with os.scandir(self._root / prefix) as listing:
                    children = sorted(
                        (child.name, os.path.isdir(child), _is_hidden(child))  # noqa: PTH112
                        for child in listing
                        if not is_bookkeeping(child.name)
                    )
            except OSError as error:
                yield Entry(prefix, problem=f"cannot be listed: {error.strerror}")
                return
            for name, is_folder, hidden in children:
                identity = self.identity(prefix + name) if is_folder else None
                if identity and (identity in above or not enter(identity)):  # links can loop
                    continue
                if hidden and not include_hidden:
                    yield Entry(prefix + name, hidden=True)
                elif is_folder and len(above) > DEEPEST:
                    yield Entry(prefix + name, problem=TOO_DEEP)
                elif is_folder:
                    yield from entries(f"{prefix}{name}/", (*above, identity))
                else:
                    yield self.entry(prefix + name)

        return entries("", (self.identity(),))

    def read(self, name: str, length: int | None = None) -> bytes | None:
        if (file := self.open(name)) is None:
            return None
        with file:
            return file.read(length or -1)

    def open(self, name: str) -> BinaryIO | None:
        try:
            return (self._root / name).open("rb")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise PhotoError(f"{self.locate(name)}: cannot be read: {error.strerror}") from error

    def modified(self, name: str) -> float:
        return (self._root / name).stat().st_mtime

    def entity_tag(self, name: str) -> None:
        return None

    def write(self, name: str, content: bytes, *, new: bool = False) -> None:
        with self._partial_file(name) as partial:
            partial.write_bytes(content)
            self._publish(partial, name, new)

    @contextmanager
    def holding(self, name: str) -> Iterator[None]:
        with ExitStack() as stack:
            if sys.platform != "win32":  # which would not let this run replace it either
                with suppress(OSError):
                    _lock(stack.enter_context((self._root / name).open("r+b")), wait=True)
            yield

    @contextmanager
    def draft(self, name: str, *, new: bool) -> Iterator[Draft]:
        with self._partial_file(name) as partial, partial.open("w+b") as file:
            _lock(file)

            def finish() -> str:
                file.seek(0)
                return hashlib.file_digest(file, "sha256").hexdigest()

            def publish() -> None:
                file.close()  # Windows renames no open file
                self._publish(partial, name, new)

            yield Draft(file, finish, publish)

    def tidy_up(self, subfolders: Iterable[str]) -> None:
        found = [
            path
            for subfolder in subfolders
            for path in (self._root / subfolder).glob(f".*{files.PARTIAL_SUFFIX}")
            if _is_unlocked(path)
        ]
        if found:
            time.sleep(_LONGEST_WRITE)  # lets another run into this folder finish a photo
        for path in filter(_is_unlocked, found):
            with suppress(OSError):
                path.unlink()
        with suppress(OSError):  # at the first that is not empty
            for folder in self._made:
                folder.rmdir()

    @contextmanager
    def _partial_file(self, name: str) -> Iterator[Path]:
        """Unlike `files.partial_file`, this never makes the folder itself a second time."""
        self._stop_if_gone()
        partial = (self._root / name).with_name(f".{secrets.token_hex(8)}{files.PARTIAL_SUFFIX}")
        try:
            for parent in reversed(Path(name).parents[:-1]):
                (self._root / parent).mkdir(exist_ok=True)
            try:
                yield partial
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise BatchStoppedError(f"{self._given}: the disk is full") from error
            self._stop_if_gone()
            cause = error.strerror or error
            raise PhotoError(f"{self.locate(name)}: cannot be written: {cause}") from error

    def _stop_if_gone(self) -> None:
        if not os.path.lexists(self._root / RECORDS_FOLDER):
            raise BatchStoppedError(f"{self._given}: was moved or deleted during the run")

    def _publish(self, partial: Path, name: str, new: bool) -> None:
        path = self._root / name
        if new:
            # Unlike a rename, a link fails if the name is taken. Memory cards have no links.
            with suppress(OSError):
                os.link(partial, path)
                return
            if os.path.lexists(path):
                raise NameTakenError(self.locate(name))
        partial.replace(path)


def _is_hidden(child: os.DirEntry[str]) -> bool:
    marked = 0
    with suppress(OSError):
        if sys.platform == "win32":
            attributes = child.stat(follow_symlinks=False).st_file_attributes
            marked = attributes & stat.FILE_ATTRIBUTE_HIDDEN
        elif sys.platform == "darwin":
            marked = child.stat(follow_symlinks=False).st_flags & stat.UF_HIDDEN
    return bool(marked) or is_hidden(child.name)


def _lock(file: BinaryIO, *, wait: bool = False) -> bool:
    """Mark a file as being written until it is closed. False if somebody else has done so."""
    if sys.platform != "win32":  # where an open file cannot be removed anyway
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # some drives have no locks
    return True


def _is_unlocked(path: Path) -> bool:
    with suppress(OSError), path.open("r+b") as file:
        return _lock(file)
    return False
