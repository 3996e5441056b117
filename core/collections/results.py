"""What became of each file of a batch, and of the batch as a whole."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from html import escape
from typing import Any, Self, TypeVar

from briarpatch.arguments import checked_path, refusal
from briarpatch.disc.geometry import Placement
from briarpatch.files import write_atomically

__all__ = ["BatchReport", "FileResult", "Status"]

Result = TypeVar("Result")

REPORT_VERSION = 1
LEFT_OUT_AS_HIDDEN = "left out as a hidden or system entry (`include_hidden=True` takes them)"


class Status(StrEnum):
    WRITTEN = "written"
    ALREADY_DONE = "already_done"
    FAILED = "failed"
    NOT_A_PHOTO = "not_a_photo"
    HIDDEN = "hidden"
    COPIED = "copied"


class FileKind(StrEnum):
    PHOTO = "photo"
    CLIP = "clip"
    SHARD = "shard"
    LABELS = "labels"
    OTHER = "other"


@dataclass(frozen=True)
class FileResult:
    """What became of one input file. Notes say what changed besides the disc."""

    input: str
    status: Status
    output: str | None = None
    placements: dict[str, Placement] = field(default_factory=dict)
    """By the name of each patch."""
    scores: dict[str, float] | None = None
    """The first patch's, of the clean photo. A photo that was already done has none."""
    error: str | None = None
    notes: tuple[str, ...] = ()
    """In words that follow a count of photos."""
    kind: FileKind = FileKind.OTHER
    photos: int = 0
    """How many photos a shard's output holds."""
    photo_notes: dict[str, int] = field(default_factory=dict)
    """How many of a shard's photos each note is about."""
    left_out: tuple["FileResult", ...] = ()
    """A failure for each sample that a shard's output lacks."""

    @property
    def placement(self) -> Placement | None:
        """Of the first disc."""
        return next(iter(self.placements.values()), None)

    @classmethod
    def failure(cls, location: str, cause: str) -> Self:
        return cls(location, Status.FAILED, error=naming_file(location, cause))

    def to_dict(self) -> dict[str, Any]:
        """The file's line in the output of `briarpatch protect --json`."""
        fields: dict[str, Any] = {"input": self.input, "status": self.status.value}
        if self.output is None:
            return fields | ({"error": self.error} if self.error else {})
        fields["output"] = self.output
        if self.placement:
            fields |= {"placement": self.placement._asdict(), "scores": self.scores}
            fields["placements"] = {name: at._asdict() for name, at in self.placements.items()}
        if self.kind is FileKind.SHARD:
            fields |= {"photos": self.photos, "left_out": len(self.left_out)}
        if self.kind is not FileKind.PHOTO:
            fields["kind"] = self.kind.value
        return fields | {"notes": [*self.notes, *self.photo_notes]}


class Summarised(ABC):
    """A report on many files, which shows itself as the summary that the command prints."""

    @abstractmethod
    def headline(self) -> str: ...

    @abstractmethod
    def tallies(self) -> dict[str, int]:
        """Everything that the headline does not tell, in words that follow their count."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def remarks(self) -> list[str]:
        return [f"{count:,} {words}" for words, count in self.tallies().items() if count]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_dict` as JSON. Its scores reveal the attribute, so keep it from the vendor."""
        write_atomically(checked_path("path", path), json.dumps(self.to_dict(), indent=1).encode())

    def __repr__(self) -> str:
        return "\n  ".join(map(one_line, [self.headline(), *self.remarks()]))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


@dataclass(repr=False)
class BatchReport(Summarised):
    """What `protect_files` did."""

    output: str
    results: list[FileResult] = field(default_factory=list)
    """In the order that they finished. Empty if `on_result` was given them instead."""
    counts: Counter[Status] = field(default_factory=Counter)
    """How many files have each status."""
    written: Counter[FileKind] = field(default_factory=Counter)
    """How many files of each kind were written."""
    notes: Counter[str] = field(default_factory=Counter)
    photos_in_shards: int = 0
    samples_left_out: int = 0
    clips_left_out: int = 0
    """Videos in folders, which are among the files that count as not a photo."""
    warnings: list[str] = field(default_factory=list)
    provider: str = ""
    """What ran the networks, as ONNX Runtime names it."""

    @property
    def failed(self) -> int:
        """How many files failed, and how many samples were left out of shards."""
        return self.counts[Status.FAILED] + self.samples_left_out

    def count(self, result: FileResult) -> None:
        self.counts[result.status] += 1
        self.notes.update(result.notes)
        self.notes.update(result.photo_notes)
        self.samples_left_out += len(result.left_out)
        self.clips_left_out += result.status is Status.NOT_A_PHOTO and result.kind is FileKind.CLIP
        if result.status is Status.WRITTEN:
            self.written[result.kind] += 1
            self.photos_in_shards += result.photos

    def headline(self) -> str:
        shards = counted(self.written[FileKind.SHARD], "shard")
        parts = {
            FileKind.PHOTO: counted(self.written[FileKind.PHOTO], "photo"),
            FileKind.CLIP: counted(self.written[FileKind.CLIP], "clip"),
            FileKind.SHARD: f"{counted(self.photos_in_shards, 'photo')} in {shards}",
            FileKind.LABELS: counted(self.written[FileKind.LABELS], "labels file"),
        }
        written = " and ".join(words for kind, words in parts.items() if self.written[kind])
        return f"Wrote {written} to {self.output}" if written else "Wrote no photos"

    def tallies(self) -> dict[str, int]:
        return dict(sorted(self.notes.items())) | {
            "already done (`overwrite=True` redoes them)": self.counts[Status.ALREADY_DONE],
            "copied, with whatever they say about the photos": self.counts[Status.COPIED],
            "left out as not a photo": self.counts[Status.NOT_A_PHOTO],
            "of those a video (`videos=True` protects them)": self.clips_left_out,
            LEFT_OUT_AS_HIDDEN: self.counts[Status.HIDDEN],
            "left out of a shard, since a photo in the sample failed": self.samples_left_out,
            "failed": self.counts[Status.FAILED],
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": REPORT_VERSION,
            "output": self.output,
            "counts": {status.value: self.counts[status] for status in Status},
            "notes": dict(self.notes),
            "photos_in_shards": self.photos_in_shards,
            "samples_left_out": self.samples_left_out,
            "warnings": self.warnings,
            "provider": self.provider,
            "results": [
                each.to_dict() for result in self.results for each in (*result.left_out, result)
            ],
        }


def receiver(
    on_result: Callable[[Result], object] | None, results: list[Result]
) -> Callable[[Result], object]:
    if not (on_result is None or callable(on_result)):
        raise refusal("on_result", "a function", on_result)
    return on_result or results.append


def one_line(text: str) -> str:
    """A file's name may hold a line break, with which it could pass for a line of a summary."""
    return re.sub("[\n-\r\x1c-\x1e\x85\u2028\u2029]", lambda found: ascii(found[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def naming_file(location: str, cause: str) -> str:
    """A message that starts with the file, whether or not `cause` did."""
    return f"{location}: {cause.removeprefix(f'{location}: ')}"
