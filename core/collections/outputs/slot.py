"""One output file: what lies at its name now, and how to put another there.

Each output has a record of its own, so workers share no file. The record is written first and
holds the output's hash: wherever a run stops, an output is either vouched for or absent.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import BinaryIO, Protocol

import msgspec

from briarpatch.collections.folders import RECORDS_FOLDER, Folder, NameTakenError
from briarpatch.collections.outputs import records
from briarpatch.collections.outputs.origin import Origin, blocks_of, sha256
from briarpatch.collections.outputs.records import Record, ShardContents
from briarpatch.disc.geometry import Placement

Placements = tuple[Placement, ...]


class Holder(Enum):
    """What lies at an output's name."""

    NOBODY = auto()
    FINISHED = auto()
    """Just what this run would make."""
    OUTDATED = auto()
    """The same input, with another patch or other options."""
    NAMESAKE = auto()
    """The output of another input."""
    OTHER_VERSION = auto()
    STRANGER = auto()


class Publisher(Protocol):
    def __call__(self, placements: Placements = (), shard: ShardContents | None = None) -> None: ...


class OutputSlot:
    def __init__(self, out: Folder, name: str, origin: Origin, *, large: bool) -> None:
        self.name, self.location = name, out.locate(name)
        self.holder = Holder.STRANGER
        self.record: Record | None = None
        self._out, self._origin, self._large = out, origin, large
        self._present: str | None = None

    def look(self) -> None:
        self._present = self._hash_present()
        self.holder = Holder.NOBODY if self._present is None else self._recognise(self._present)

    def fill(self, content: bytes, placements: Placements = ()) -> None:
        """Raises `NameTakenError` if another run has filled the slot since `look`."""
        with self._as_it_was():
            self._vouch(sha256([content]), placements, None)
            self._out.write(self.name, content, new=self.holder is Holder.NOBODY)

    @contextmanager
    def filling(self) -> Iterator[tuple[BinaryIO, Publisher]]:
        """`fill` for a large file: a stream to write it to, and the function that publishes it."""
        with self._out.draft(self.name, new=self.holder is Holder.NOBODY) as draft:

            def publish(placements: Placements = (), shard: ShardContents | None = None) -> None:
                with self._as_it_was():
                    self._vouch(draft.finish(), placements, shard)
                    draft.publish()

            yield draft.file, publish

    @contextmanager
    def _as_it_was(self) -> Iterator[None]:
        """Only the file that `look` saw may be replaced. `new` guards an empty slot likewise."""
        if self._present is None:
            yield
            return
        with self._out.holding(self.name):
            if self._hash_present() != self._present:
                raise NameTakenError(self.location)
            yield

    def _hash_present(self) -> str | None:
        if self._large:
            file = self._out.open(self.name)
            return None if file is None else sha256(blocks_of(file))
        content = self._out.read(self.name)
        return None if content is None else sha256([content])

    def _vouch(self, output: str, placements: Placements, shard: ShardContents | None) -> None:
        hashes = self._origin.source_hash, self._origin.recipe_hash, output, self._present
        text = msgspec.json.encode(Record(records.VERSION, *hashes, placements, shard))
        try:
            self._out.write(self._record_name(), text, new=self.holder is Holder.NOBODY)
        except NameTakenError:
            # It may belong to a run that is about to win the output's name, so it must stay.
            self._out.write(self._record_name(output), text)

    def _record_name(self, output: str | None = None) -> str:
        name = self.name.encode(errors="surrogatepass")  # it need not be UTF-8
        spare = f"-{output[:16]}" if output else ""
        return f"{RECORDS_FOLDER}/{sha256([name])[:32]}{spare}.json"

    def _recognise(self, present: str) -> Holder:
        for name in self._record_name(), self._record_name(present):
            text = self._out.read(name) or b""
            try:
                if (version := records.version_of(text)) > records.VERSION:
                    return Holder.OTHER_VERSION
                record = records.read_record(text, self._origin)
            except msgspec.DecodeError:
                continue
            if present not in (record.output, record.replaces):
                continue
            if record.source != self._origin.source_hash:
                return Holder.NAMESAKE
            if version < records.VERSION and record.recipe:
                self._out.write(name, msgspec.json.encode(record))
            self.record = record
            is_finished = (present, record.recipe) == (record.output, self._origin.recipe_hash)
            return Holder.FINISHED if is_finished else Holder.OUTDATED
        return Holder.STRANGER
