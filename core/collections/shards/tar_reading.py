"""Read every member of a tar file, or fail.

tarfile alone takes a damaged header for the end, stops at the first of several joined archives, and
never reaches the checksum of a gzip file.
"""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO, cast

from briarpatch.errors import PhotoError

LARGEST_SAMPLE = 2**31
TOO_LARGE = "holds a sample of over 2 GiB, which is the limit"
BLOCK = 512
_ZEROS = bytes(BLOCK)
_GZIP = b"\x1f\x8b"


def read_members(source: BinaryIO) -> Iterator[tuple[tarfile.TarInfo, bytes]]:
    is_gzipped = source.read(len(_GZIP)) == _GZIP
    source.seek(0)
    tape = _Tape(gzip.GzipFile(fileobj=source, mode="rb") if is_gzipped else source)
    try:
        yield from _one_archive(tape)
        while _another_follows(tape):
            yield from _one_archive(tape)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise PhotoError(f"is a damaged or truncated tar file: {error}") from error


def forget_members(archive: tarfile.TarFile) -> None:
    """A TarFile lists all that it has seen. Python 3.13 adds `stream=True`."""
    archive.members.clear()  # type: ignore[attr-defined]


class _Tape:
    """A stream that can give its last read again. A gzip file would start over for that."""

    def __init__(self, stream: BinaryIO | gzip.GzipFile) -> None:
        self._stream, self._again, self.last = stream, b"", b""

    def read(self, size: int) -> bytes:
        if size > LARGEST_SAMPLE:
            raise PhotoError(TOO_LARGE)
        self.last, self._again = self._again or self._stream.read(size), b""
        return self.last

    def unread(self) -> None:
        self._again = self.last

    def tell(self) -> int:
        return self._stream.tell() - len(self._again)

    def seek(self, position: int) -> None:
        self._stream.seek(position)

    def seekable(self) -> bool:
        return True


def _one_archive(tape: _Tape) -> Iterator[tuple[tarfile.TarInfo, bytes]]:
    with tarfile.TarFile(fileobj=cast(BinaryIO, tape), encoding="utf-8") as archive:
        while header := archive.next():
            if header.size > LARGEST_SAMPLE:
                raise PhotoError(TOO_LARGE)
            file = None if header.islnk() or header.issym() else archive.extractfile(header)
            yield header, file.read() if file else b""
            forget_members(archive)


def _another_follows(tape: _Tape) -> bool:
    """An archive ends with two blocks of zeros or more. One alone was a header, if more follows."""
    position, zeros = tape.tell() - len(tape.last), 0
    while tape.last == _ZEROS:
        zeros += 1
        tape.read(BLOCK)
    is_over = not any(tape.last)
    if zeros < (1 if is_over else 2):
        raise tarfile.ReadError(f"there is no header at byte {position:,}")
    tape.unread()
    return not is_over
