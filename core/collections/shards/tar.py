"""WebDataset shards: tar files in which neighbours with the same stem make one sample."""

import gzip
import io
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO

from briarpatch.collections.screening import FieldRules, Member, Screen
from briarpatch.collections.screening.rules import METADATA
from briarpatch.collections.screening.screen import ONLY_A_PATH
from briarpatch.collections.shards import tar_reading
from briarpatch.collections.shards.samples import Sample
from briarpatch.errors import PhotoError
from briarpatch.photos import formats

BUFFER_BYTES = 2**16

Members = list[tuple[tarfile.TarInfo, Member]]


class TarShard:
    def __init__(self, source: BinaryIO, rules: FieldRules, *, gzipped: bool) -> None:
        self._source, self._rules, self._gzipped = source, rules, gzipped

    def samples(self) -> Iterator[Sample[Members]]:
        members = tar_reading.read_members(self._source)
        for _, group in groupby(members, lambda pair: _key(pair[0].name)):
            screen, kept, held = Screen(self._rules), [], 0
            for header, content in group:
                if (held := held + len(content)) > tar_reading.LARGEST_SAMPLE:
                    raise PhotoError(tar_reading.TOO_LARGE)
                if member := _screened(header, content, screen):
                    kept.append((header, member))
            yield Sample(screen, kept)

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
                    archive.addfile(self._header_for(header, member), io.BytesIO(member.content))
                tar_reading.forget_members(archive)

    def _header_for(self, old: tarfile.TarInfo, member: Member) -> tarfile.TarInfo:
        """A new one, so that no owner and no extended attribute comes along unasked."""
        header = tarfile.TarInfo(member.file_name)
        header.size, header.mode = len(member.content), old.mode & 0o777
        if old.isdir() or old.islnk():
            header.type, header.linkname = old.type, old.linkname
        if self._rules.keep_metadata:
            header.mtime, header.uid, header.gid = old.mtime, old.uid, old.gid
            header.uname, header.gname = old.uname, old.gname
        return header


def _screened(header: tarfile.TarInfo, content: bytes, screen: Screen) -> Member | None:
    member = Member(header.name.encode(errors="backslashreplace").decode(), header.name, content)
    if header.isdir() or header.islnk():  # a hard link leads to an earlier member
        return member
    if _is_from_finder(member):
        screen.notes.add(METADATA)
        return None
    if header.issym():  # it may hold a path on the owner's machine
        screen.file(replace(member, problem=ONLY_A_PATH))
        screen.notes.add(METADATA)
        return None
    return screen.file(member)


def _is_from_finder(member: Member) -> bool:
    """In `._a.jpg`, macOS keeps such things as the address that `a.jpg` was downloaded from."""
    name = member.file_name.rpartition("/")[2]
    return name.startswith(("._", ".DS_Store")) and not formats.identify(member.content)


def _key(name: str) -> str:
    """The path up to the first dot of the file's name, as WebDataset has it."""
    return re.sub(r"(?<=[^/])\.[^/]*$", "", re.sub(r"(^|/)\._", r"\1", name))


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
