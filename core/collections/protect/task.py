"""Protect one input file of any kind, from reading it to publishing its output."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, cast

from briarpatch.collections import shards, video
from briarpatch.collections.folders import NameTakenError
from briarpatch.collections.inputs.files import LARGE_FILE
from briarpatch.collections.inputs.sidecars import may_be_copied
from briarpatch.collections.outputs import naming
from briarpatch.collections.outputs.claiming import Destination
from briarpatch.collections.outputs.records import (
    Origin,
    OutputSlot,
    ShardContents,
    fingerprint,
    fingerprint_stream,
)
from briarpatch.collections.protect.listing import Job
from briarpatch.collections.protect.options import ProtectOptions
from briarpatch.collections.protect.painting import boxes_of, paint_file
from briarpatch.collections.results import FileKind, FileResult, Status
from briarpatch.collections.shards import Sample, Shard
from briarpatch.collections.workers.worker import Mapper, cause_of
from briarpatch.errors import PhotoError
from briarpatch.photos import formats
from briarpatch.progress import track
from briarpatch.protecting.protector import Protector

HOLDS_CLIP = "with a clip in the sample, which was copied without a disc"


@dataclass(frozen=True)
class ProtectTask:
    destination: Destination
    options: ProtectOptions
    patch_digest: str
    title: str = "Protecting"

    def run(self, job: Job, protector: Protector, spread: Mapper) -> FileResult:
        work = _Work(job, self.destination, self.options, self.patch_digest, protector, spread)
        try:
            return work.run()
        except NameTakenError:  # a second look tells whether the other run made the same file
            return work.run()

    def failure(self, location: str, cause: str) -> FileResult:
        return FileResult.failure(location, cause)


@dataclass(frozen=True)
class _Work:
    job: Job
    destination: Destination
    options: ProtectOptions
    patch_digest: str
    protector: Protector
    spread: Mapper

    def run(self) -> FileResult:
        source, options = self.job.source, self.options
        kind, content = source.sniff(expect_clips=options.videos)
        if kind is FileKind.PHOTO:
            return self._photo(content)
        if kind is FileKind.CLIP and (source.named or options.videos):
            return self._clip()
        if kind is FileKind.SHARD and self._holds_photos():
            return self._shard()
        if kind is FileKind.OTHER and options.copy_others and may_be_copied(source.entry.name):
            return self._copy(content)
        if source.named:
            raise PhotoError(
                shards.NO_PHOTOS if kind is FileKind.SHARD else formats.why_unknown(content)
            )
        return FileResult(source.location, Status.NOT_A_PHOTO, kind=kind)

    def _photo(self, content: bytes) -> FileResult:
        job, format = self.job, cast(str, formats.identify(content))
        name = naming.output_name(job.output_name, job.converted_stem, format, self.options.format)
        slot, notes = self.destination.claim(job, name, self._origin(fingerprint(content)))
        if self.destination.is_done(slot):
            return self._done(slot, FileKind.PHOTO)
        boxes, unlisted = boxes_of(job.source.address, job.boxes)
        painted = paint_file(content, job.location, self.protector, self.options, boxes)
        slot.fill(painted.content, painted.disc.placement)
        names = self.protector.patch.card.fed_names
        return replace(
            self._written(slot, FileKind.PHOTO, painted.notes + unlisted + notes),
            placement=painted.disc.placement,
            scores=dict(zip(names, painted.disc.scores.tolist(), strict=True)),
        )

    def _clip(self) -> FileResult:
        job, options = self.job, self.options
        slot, notes = self._claim_large()
        if self.destination.is_done(slot):
            return self._done(slot, FileKind.CLIP)
        boxes, unlisted = boxes_of(job.source.address, job.boxes)
        with (
            job.source.open() as source,
            slot.filling() as (target, publish),
            tempfile.TemporaryFile() as scratch,  # a container's index is written out of order
        ):
            clip = video.protect_clip(
                source,
                target if target.seekable() else cast(BinaryIO, scratch),
                job.location,
                self.protector,
                seed=options.seed,
                keep_clear=options.keep_clear,
                avoid=boxes,
                avoid_faces=options.avoid_faces,
                second_disc=options.second_disc,
                keep_metadata=options.keep_metadata,
            )
            scratch.seek(0)
            shutil.copyfileobj(scratch, target)
            publish(clip.placement, None)
        result = self._written(slot, FileKind.CLIP, clip.notes + unlisted + notes)
        return replace(result, placement=clip.placement)

    def _holds_photos(self) -> bool:
        with self.job.source.open() as source:
            return any(sample.photos for sample in self._open_shard(source).samples())

    def _open_shard(self, source: BinaryIO) -> Shard[Any]:
        return shards.open_shard(source, self.job.source.entry.name, self.options.leave_fields)

    def _shard(self) -> FileResult:
        slot, notes = self._claim_large()
        if self.destination.is_done(slot):
            assert slot.record is not None
            return self._with_contents(self._done(slot, FileKind.SHARD), slot.record.shard)
        photos, left_out, photo_notes = 0, [], Counter[str]()

        def protected(samples: Iterator[Sample[Any]]) -> Iterator[Sample[Any]]:
            nonlocal photos
            outcomes = self.spread(self._paint_sample, samples)
            for sample, found, failure in track(outcomes, self.job.location, None, "samples"):
                if failure:
                    left_out.append(failure)
                    continue
                photos += len(sample.photos)
                photo_notes.update(found + [HOLDS_CLIP] * sample.holds_clip)
                yield sample

        with self.job.source.open() as source, slot.filling() as (target, publish):
            shard = self._open_shard(source)
            shard.write(protected(shard.samples()), target)
            publish(None, contents := ShardContents(photos, left_out))
        result = replace(self._written(slot, FileKind.SHARD, notes), photo_notes=dict(photo_notes))
        return self._with_contents(result, contents)

    def _paint_sample(
        self, sample: Sample[Any]
    ) -> tuple[Sample[Any], list[str], tuple[str, str] | None]:
        """The sample, its notes, and the label and the cause if one of its photos failed."""
        notes: list[str] = []
        for member in sample.photos:
            name, label = member.file_name, member.label
            if member.problem:
                return sample, [], (label, member.problem)
            boxes, unlisted = boxes_of(f"{self.job.source.address}/{name}", self.job.boxes)
            try:
                painted = paint_file(member.content, label, self.protector, self.options, boxes)
            except Exception as error:  # noqa: BLE001 (no one photo may end a shard)
                return sample, [], (label, cause_of(error).removeprefix(f"{label}: "))
            (stem,), format = naming.converted_stems([name]), formats.identify(member.content)
            member.file_name = naming.output_name(name, stem, str(format), self.options.format)
            member.content = painted.content
            notes += painted.notes + unlisted
        return sample, notes, None

    def _with_contents(self, result: FileResult, contents: ShardContents | None) -> FileResult:
        assert contents is not None
        left_out = (
            FileResult.failure(f"{result.input}:{label}", cause)
            for label, cause in contents.left_out
        )
        return replace(result, photos=contents.photos, left_out=tuple(left_out))

    def _copy(self, content: bytes) -> FileResult:
        job, large = self.job, self.job.size > LARGE_FILE
        digest = self._fingerprint_large() if large else fingerprint(content)
        origin = Origin(fingerprint(job.source.address), digest, fingerprint("a copy"))
        slot, notes = self.destination.claim(job, job.output_name, origin, large=large)
        if self.destination.is_done(slot):
            return self._done(slot, FileKind.OTHER)
        if large:
            with job.source.open() as source, slot.filling() as (target, publish):
                shutil.copyfileobj(source, target)
                publish(None, None)
        else:
            slot.fill(content)
        return replace(self._written(slot, FileKind.OTHER, notes), status=Status.COPIED)

    def _claim_large(self) -> tuple[OutputSlot, tuple[str, ...]]:
        origin = self._origin(self._fingerprint_large())
        return self.destination.claim(self.job, self.job.output_name, origin, large=True)

    def _fingerprint_large(self) -> str:
        source = self.job.source
        tag = source.folder.entity_tag(source.entry.name)
        return fingerprint(tag) if tag else fingerprint_stream(source.open())

    def _origin(self, content: str) -> Origin:
        options = self.options.describe(self.patch_digest, self.job.boxes)
        return Origin(fingerprint(self.job.source.address), content, fingerprint(options))

    def _done(self, slot: OutputSlot, kind: FileKind) -> FileResult:
        placement = slot.record.placement if slot.record else None
        return FileResult(
            self.job.location, Status.ALREADY_DONE, slot.location, placement, kind=kind
        )

    def _written(self, slot: OutputSlot, kind: FileKind, notes: tuple[str, ...]) -> FileResult:
        return FileResult(self.job.location, Status.WRITTEN, slot.location, notes=notes, kind=kind)
