"""WebDataset shards: tar files in which neighbours with the same stem make one sample."""

import gzip
import io
import re
import tarfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from typing import BinaryIO, Self

from briarpatch.collections import video
from briarpatch.collections.outputs import naming
from briarpatch.collections.shards.samples import Member, Sample
from briarpatch.errors import PhotoError
from briarpatch.photos import formats

LARGEST_SAMPLE = 2**31
BUFFER_BYTES = 2**16

Members = list[tuple[tarfile.TarInfo, Member]]


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """tarfile takes a damaged or missing header for the end, and would drop the rest."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if str(error) == "end of file header":
                raise
            raise tarfile.ReadError(str(error)) from error


class TarShard:
    def __init__(self, source: BinaryIO, leave_fields: Collection[str], *, gzipped: bool) -> None:
        self._source, self._gzipped = source, gzipped
        self._endings_to_leave = tuple(f".{field.removeprefix('.')}" for field in leave_fields)

    def samples(self) -> Iterator[Sample[Members]]:
        for _, group in groupby(self._members(), lambda pair: _key(pair[0].name)):
            members = list(group)
            files = [
                member
                for header, member in members
                if header.isfile() and not header.name.endswith(self._endings_to_leave)
            ]
            photos = [member for member in files if _is_photo(member)]
            yield Sample(photos, members, any(video.is_clip(each.content) for each in files))

    def write(self, samples: Iterable[Sample[Members]], target: BinaryIO) -> None:
        with ExitStack() as stack:
            stream: BinaryIO | gzip.GzipFile = target
            if self._gzipped:  # photos hardly shrink; with no name or time, a seed fixes the bytes
                stream = stack.enter_context(gzip.GzipFile("", "wb", 1, target, mtime=0))
            archive = stack.enter_context(
                tarfile.open(fileobj=stream, mode="w|", bufsize=BUFFER_BYTES, encoding="utf-8")
            )
            for sample in samples:
                _keep_names_apart(sample.rest)
                for header, member in sample.rest:
                    archive.addfile(_header_for(header, member), io.BytesIO(member.content))
                _forget_members(archive)

    def _members(self) -> Iterator[tuple[tarfile.TarInfo, Member]]:
        try:
            with tarfile.open(
                fileobj=self._source,
                mode="r|*",
                bufsize=BUFFER_BYTES,
                tarinfo=_Header,
                encoding="utf-8",
            ) as archive:
                key, held = None, 0
                while header := archive.next():
                    held = header.size + (held if key == _key(header.name) else 0)
                    key = _key(header.name)
                    if held > LARGEST_SAMPLE:
                        raise PhotoError(f"its sample {key} is over 2 GiB, the limit for a sample")
                    has_content = not (header.islnk() or header.issym())
                    file = archive.extractfile(header) if has_content else None
                    label = header.name.encode(errors="backslashreplace").decode()
                    yield header, Member(label, header.name, file.read() if file else b"")
                    _forget_members(archive)
        except (tarfile.TarError, zlib.error, EOFError) as error:
            raise PhotoError(f"is a damaged or truncated tar file: {error}") from error


def _key(name: str) -> str:
    """The path up to the first dot of the file's name, as WebDataset has it."""
    return re.sub(r"(?<=[^/])\.[^/]*$", "", name)


def _is_photo(member: Member) -> bool:
    """WebDataset unpacks `a.jpg.gz` as it reads, so that must fail rather than be copied."""
    name = member.file_name.removesuffix(".gz")
    return bool(formats.identify(member.content)) or naming.passes_for_photo(name)


def _keep_names_apart(members: Members) -> None:
    """Converting `a.png` beside `a.jpg` gives `a.png.jpg`, which is still in the same sample."""
    taken = {header.name for header, member in members if member.file_name == header.name}
    for header, member in members:
        if member.file_name != header.name:
            suffix = "." + member.file_name.rpartition(".")[2]
            name = header.name + suffix if member.file_name in taken else member.file_name
            while name in taken:
                name += suffix
            taken.add(name)
            member.file_name = name


def _header_for(header: tarfile.TarInfo, member: Member) -> tarfile.TarInfo:
    header.name, header.size = member.file_name, len(member.content)
    if header.issparse():  # its holes were filled in as it was read
        header.type = tarfile.REGTYPE
    header.pax_headers = {  # these would overrule the name and the size
        key: value
        for key, value in header.pax_headers.items()
        if key not in ("path", "size") and not key.startswith("GNU.sparse.")
    }
    return header


def _forget_members(archive: tarfile.TarFile) -> None:
    """Even as a stream, a TarFile lists all that it has seen. Python 3.13 adds `stream=True`."""
    archive.members.clear()  # type: ignore[attr-defined]
