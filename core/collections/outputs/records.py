"""Remember which outputs are finished, so that a stopped run can continue.

Each output has a record of its own, so workers share no file. The record is written first and
holds the output's hash: wherever a run stops, an output is either vouched for or absent. Output
folders get shared, so a photo's record holds only hashes and what anyone can see in the picture.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import BinaryIO

import msgspec

from briarpatch.collections.folders import RECORDS_FOLDER, Folder, NameTakenError
from briarpatch.disc.geometry import Placement

VERSION = 1


def fingerprint(content: bytes | str) -> str:
    if isinstance(content, str):
        content = content.encode(errors="surrogatepass")  # a file's name need not be UTF-8
    return hashlib.sha256(content).hexdigest()


def fingerprint_stream(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    with file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


class Origin(msgspec.Struct, frozen=True):
    """Fingerprints of what an output is made from."""

    address: str
    content: str
    options: str = msgspec.field(name="recipe")


class ShardContents(msgspec.Struct, frozen=True):
    photos: int
    left_out: list[tuple[str, str]]
    """The name of the photo that failed and the cause, for each sample that the output lacks."""


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    version: int
    origin: Origin
    output: str
    replaces: str | None
    """The earlier output, which a run that stops between the two writes leaves in place."""
    placement: Placement | None
    shard: ShardContents | None = None


class _Versioned(msgspec.Struct):
    version: int


class Holder(Enum):
    """What lies at an output's name."""

    NOBODY = auto()
    FINISHED = auto()
    """Just what this run would make."""
    OUTDATED = auto()
    """The same input, with another patch or other options."""
    PREDECESSOR = auto()
    """The output of another file that once had this input's path."""
    NAMESAKE = auto()
    """The output of another file at another path."""
    OTHER_VERSION = auto()
    STRANGER = auto()


class OutputSlot:
    """One output file: what lies there now, and how to put another there."""

    def __init__(self, out: Folder, name: str, origin: Origin, *, large: bool) -> None:
        self.name, self.location = name, out.locate(name)
        self.holder = Holder.STRANGER
        self.record: Record | None = None
        self._out, self._origin, self._large = out, origin, large
        self._present: str | None = None

    def look(self) -> None:
        self._present = self._fingerprint_present()
        self.holder = Holder.NOBODY if self._present is None else self._recognise(self._present)

    def fill(self, content: bytes, placement: Placement | None = None) -> None:
        """Raises `NameTakenError` if another run has filled the slot since `look`."""
        with self._as_it_was():
            self._vouch(fingerprint(content), placement, None)
            self._out.write(self.name, content, new=self.holder is Holder.NOBODY)

    @contextmanager
    def filling(
        self,
    ) -> Iterator[tuple[BinaryIO, Callable[[Placement | None, ShardContents | None], None]]]:
        """`fill` for a large file: a stream to write it to, and the function that publishes it."""
        with self._out.draft(self.name, new=self.holder is Holder.NOBODY) as draft:

            def publish(placement: Placement | None, shard: ShardContents | None) -> None:
                with self._as_it_was():
                    self._vouch(draft.finish(), placement, shard)
                    draft.publish()

            yield draft.file, publish

    @contextmanager
    def _as_it_was(self) -> Iterator[None]:
        """Only the file that `look` saw may be replaced. `new` guards an empty slot likewise."""
        if self._present is None:
            yield
            return
        with self._out.holding(self.name):
            if self._fingerprint_present() != self._present:
                raise NameTakenError(self.location)
            yield

    def _fingerprint_present(self) -> str | None:
        if self._large:
            file = self._out.open(self.name)
            return None if file is None else fingerprint_stream(file)
        content = self._out.read(self.name)
        return None if content is None else fingerprint(content)

    def _vouch(self, output: str, placement: Placement | None, shard: ShardContents | None) -> None:
        record = Record(VERSION, self._origin, output, self._present, placement, shard)
        text = msgspec.json.encode(record)
        try:
            self._out.write(self._record_name(), text, new=self.holder is Holder.NOBODY)
        except NameTakenError:
            # It may belong to a run that is about to win the output's name, so it must stay.
            self._out.write(self._record_name(output), text)

    def _record_name(self, output: str | None = None) -> str:
        spare = f"-{output[:16]}" if output else ""
        return f"{RECORDS_FOLDER}/{fingerprint(self.name)[:32]}{spare}.json"

    def _recognise(self, present: str) -> Holder:
        for name in self._record_name(), self._record_name(present):
            text = self._out.read(name) or b""
            try:
                if msgspec.json.decode(text, type=_Versioned).version != VERSION:
                    return Holder.OTHER_VERSION
                record = msgspec.json.decode(text, type=Record)
            except (msgspec.DecodeError, UnicodeError):
                continue
            if present in (record.output, record.replaces):
                self.record = record
                return self._relation(record, intact=present == record.output)
        return Holder.STRANGER

    def _relation(self, record: Record, intact: bool) -> Holder:
        theirs, ours = record.origin, self._origin
        if theirs.content != ours.content:
            return Holder.PREDECESSOR if theirs.address == ours.address else Holder.NAMESAKE
        return Holder.FINISHED if intact and theirs.options == ours.options else Holder.OUTDATED
