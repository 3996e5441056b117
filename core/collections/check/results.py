"""Which files of a batch have the disc."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from briarpatch.collections.results import (
    LEFT_OUT_AS_HIDDEN,
    REPORT_VERSION,
    FileKind,
    Summarised,
    counted,
)
from briarpatch.disc.geometry import Placement
from briarpatch.protecting.inspection import Finding
from briarpatch.protecting.sighting import Count, Sighting, worst

__all__ = ["CheckReport", "CheckedFile"]


@dataclass(frozen=True)
class CheckedFile:
    """One input file. Its kind is `OTHER` if it failed or was left out."""

    input: str
    kind: FileKind = FileKind.OTHER
    with_disc: int = 0
    """On how many of its photos, or of a clip's frames, the discs hold."""
    without_disc: int = 0
    lost: int = 0
    """How many of those without have a disc that does nothing."""
    sightings: tuple[Sighting, ...] = ()
    """One for each patch. Of many photos or frames, the first that is lost, or else that holds."""
    finding: Finding | None = None
    lacking: tuple[str, ...] = ()
    """The first of a shard's photos without the disc."""
    errors: tuple[str, ...] = ()
    """Why the file failed, or some photos of a shard."""
    hidden: bool = False
    picture: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, location: str, kind: FileKind, count: Count) -> Self:
        holds, lost = count.states["holds"], count.states["lost"]
        return cls(location, kind, holds, count.states.total() - holds, lost, count.sightings)

    @property
    def disc(self) -> Placement | None:
        """Where the first disc is, if all hold."""
        holds = self.sightings and worst(self.sightings).holds
        return self.sightings[0].placement if holds else None

    @property
    def disc_found(self) -> bool:
        """Whether the discs hold on every photo or frame."""
        return self.with_disc > 0 and not self.without_disc and not self.errors

    def to_dict(self) -> dict[str, Any]:
        """The file's line in the output of `briarpatch check --json`."""
        fields: dict[str, Any] = {"input": self.input}
        if self.kind is FileKind.OTHER:
            left_out = "hidden" if self.hidden else "not_a_photo"
            return fields | ({"error": self.errors[0]} if self.errors else {"left_out": left_out})
        fields |= {"disc_found": self.disc_found} | (self.finding.to_dict() if self.finding else {})
        fields["sightings"] = [each.to_dict() for each in self.sightings]
        fields["disc"] = self.disc._asdict() if self.disc else None
        if self.kind is not FileKind.PHOTO:
            unit = "frames" if self.kind is FileKind.CLIP else "photos"
            fields |= {"kind": self.kind.value, unit: self.with_disc + self.without_disc}
            fields |= {f"{unit}_with_disc": self.with_disc, f"{unit}_lost": self.lost}
        if self.kind is FileKind.SHARD:
            fields |= {"lacking": list(self.lacking), "errors": list(self.errors)}
        return fields


@dataclass(repr=False)
class CheckReport(Summarised):
    """What `check_files` found."""

    results: list[CheckedFile] = field(default_factory=list)
    """In the order of the inputs. Empty if `on_result` was given them instead."""
    counts: Counter[tuple[FileKind, bool]] = field(default_factory=Counter)
    """Photos and clips, by whether they have the disc. A shard's photos count one by one."""
    lost: int = 0
    """How many of those without have a disc that does nothing."""
    failed: int = 0
    """How many files, and photos in shards, could not be checked."""
    not_photos: int = 0
    hidden: int = 0

    @property
    def with_disc(self) -> int:
        """How many photos have the disc, and how many clips have it on every frame."""
        return self.counts[FileKind.PHOTO, True] + self.counts[FileKind.CLIP, True]

    @property
    def without_disc(self) -> int:
        return self.counts.total() - self.with_disc

    def count(self, checked: CheckedFile) -> None:
        self.failed += len(checked.errors)
        self.lost += bool(checked.lost) if checked.kind is FileKind.CLIP else checked.lost
        if checked.kind is FileKind.CLIP:
            self.counts[FileKind.CLIP, checked.disc_found] += 1
        elif checked.kind is not FileKind.OTHER:
            self.counts[FileKind.PHOTO, True] += checked.with_disc
            self.counts[FileKind.PHOTO, False] += checked.without_disc
        elif checked.hidden:
            self.hidden += 1
        elif not checked.errors:
            self.not_photos += 1

    def headline(self) -> str:
        kinds = [kind for kind in FileKind if self.counts[kind, True] + self.counts[kind, False]]
        return "; ".join(
            f"{counted(self.counts[kind, True], kind)} with the disc, "
            f"{self.counts[kind, False]:,} without"
            for kind in kinds or [FileKind.PHOTO]
        )

    def tallies(self) -> dict[str, int]:
        return {
            "of those without have a disc that does nothing: protect the original again": self.lost,
            "left out as not a photo": self.not_photos,
            LEFT_OUT_AS_HIDDEN: self.hidden,
            "could not be checked": self.failed,
        }

    def to_dict(self) -> dict[str, Any]:
        counts = "with_disc", "without_disc", "lost", "failed", "not_photos", "hidden"
        return {
            "version": REPORT_VERSION,
            "counts": {name: getattr(self, name) for name in counts},
            "results": [checked.to_dict() for checked in self.results],
        }
