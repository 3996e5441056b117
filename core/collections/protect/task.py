"""Protect one input file of any kind, from reading it to publishing its output."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, cast

from msgspec import structs

from briarpatch.collections import shards, video
from briarpatch.collections.folders import NameTakenError
from briarpatch.collections.inputs.sidecars import screen_file
from briarpatch.collections.options import ProtectOptions
from briarpatch.collections.outputs import naming
from briarpatch.collections.outputs.claiming import Destination
from briarpatch.collections.outputs.origin import Origin, Recipe, blocks_of, sha256
from briarpatch.collections.outputs.records import ShardContents
from briarpatch.collections.outputs.slot import OutputSlot, Placements
from briarpatch.collections.protect.listing import Job
from briarpatch.collections.protect.painting import PaintedFile, boxes_of, paint_file
from briarpatch.collections.protect.shard import ShardPainter
from briarpatch.collections.results import FileKind, FileResult, Status
from briarpatch.collections.screening import FieldRules, Member
from briarpatch.collections.shards import Shard
from briarpatch.collections.workers.worker import Mapper
from briarpatch.disc.geometry import Placement
from briarpatch.errors import PhotoError
from briarpatch.photos import formats
from briarpatch.protecting.kit import Kit

NOT_COPIED = "not copied, as it may tell what the disc hides (`leave_fields=...` names its suffix)"


@dataclass(frozen=True)
class ProtectTask:
    destination: Destination
    options: ProtectOptions
    rules: FieldRules
    recipe: Recipe
    title: str = "Protecting"

    def run(self, job: Job, kit: Kit, spread: Mapper) -> FileResult:
        work = _Work(job, self.destination, self.options, self.rules, self.recipe, kit, spread)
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
    rules: FieldRules
    recipe: Recipe
    kit: Kit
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
        if kind is FileKind.OTHER and options.copy_others:
            return self._copy()
        if source.named:
            raise PhotoError(
                shards.NO_PHOTOS if kind is FileKind.SHARD else formats.why_unknown(content)
            )
        return FileResult(source.location, Status.NOT_A_PHOTO, kind=kind)

    def _photo(self, content: bytes) -> FileResult:
        job, format = self.job, cast(str, formats.identify(content))
        name = naming.output_name(job.output_name, job.converted_stem, format, self.options.format)
        slot, notes = self.destination.claim(job, name, Origin(lambda: [content], self._recipe()))
        if self.destination.is_done(slot):
            return self._done(slot, FileKind.PHOTO)
        boxes = boxes_of(job.source.address, job.boxes)
        painted = paint_file(content, job.location, self.kit, self.options, boxes)
        placements = tuple(disc.placement for disc in painted.discs)
        slot.fill(painted.content, placements)
        names = self.kit.patches[0].card.fed_names
        return replace(
            self._written(slot, FileKind.PHOTO, painted.notes + notes),
            placements=self._by_name(placements),
            scores=dict(zip(names, painted.discs[0].scores.tolist(), strict=True)),
        )

    def _clip(self) -> FileResult:
        job, options = self.job, self.options
        slot, notes = self._claim_large(self._recipe())
        if self.destination.is_done(slot):
            return self._done(slot, FileKind.CLIP)
        boxes = boxes_of(job.source.address, job.boxes)
        with (
            job.source.open() as source,
            slot.filling() as (target, publish),
            tempfile.TemporaryFile() as scratch,  # a container's index is written out of order
        ):
            clip = video.protect_clip(
                source,
                target if target.seekable() else cast(BinaryIO, scratch),
                job.location,
                self.kit,
                seed=options.seed,
                keep_clear=options.keep_clear,
                avoid=boxes.own,
                avoid_faces=options.avoid_faces,
                second_disc=options.second_disc,
                keep_metadata=options.keep_metadata,
            )
            scratch.seek(0)
            shutil.copyfileobj(scratch, target)
            publish(clip.placements)
        result = self._written(slot, FileKind.CLIP, clip.notes + boxes.notes + notes)
        return replace(result, placements=self._by_name(clip.placements))

    def _holds_photos(self) -> bool:
        with self.job.source.open() as source:
            return any(sample.screen.photos for sample in self._open_shard(source).samples())

    def _open_shard(self, source: BinaryIO) -> Shard[Any]:
        return shards.open_shard(source, self.job.source.entry.name, self.rules)

    def _shard(self) -> FileResult:
        job, options, rules = self.job, self.options, self.rules
        slot, notes = self._claim_large(
            self._recipe(leave_fields=rules.leave, drop_fields=rules.drop)
        )
        if self.destination.is_done(slot):
            assert slot.record is not None
            return self._with_contents(self._done(slot, FileKind.SHARD), slot.record.shard)

        def paint(photo: Member) -> PaintedFile:
            boxes = boxes_of(f"{job.source.address}/{photo.file_name}", job.boxes)
            return paint_file(photo.content, photo.label, self.kit, options, boxes)

        painter = ShardPainter(paint, options.format)
        with job.source.open() as source, slot.filling() as (target, publish):
            contents = painter.write(self._open_shard(source), target, job.location, self.spread)
            publish(shard=contents)
        result = replace(
            self._written(slot, FileKind.SHARD, notes), photo_notes=dict(painter.notes)
        )
        return self._with_contents(result, contents)

    def _with_contents(self, result: FileResult, contents: ShardContents | None) -> FileResult:
        assert contents is not None
        left_out = (
            FileResult.failure(f"{result.input}:{label}", cause)
            for label, cause in contents.left_out
        )
        return replace(result, photos=contents.photos, left_out=tuple(left_out))

    def _copy(self) -> FileResult:
        job = self.job
        screen, kept = screen_file(job.source, self.rules)
        if kept is None:
            return FileResult(job.location, Status.NOT_A_PHOTO, notes=(NOT_COPIED,))
        # It is known by what is left of it, so that what was removed cannot be guessed.
        origin = Origin(lambda: [job.source.read()], Recipe(), sha256([kept.content]).encode())
        slot, notes = self.destination.claim(job, job.output_name, origin)
        if self.destination.is_done(slot):
            return self._done(slot, FileKind.OTHER)
        slot.fill(kept.content)
        notes += tuple(sorted(screen.notes))
        return replace(self._written(slot, FileKind.OTHER, notes), status=Status.COPIED)

    def _claim_large(self, recipe: Recipe) -> tuple[OutputSlot, tuple[str, ...]]:
        source = self.job.source
        tag = source.folder.entity_tag(source.entry.name)
        origin = Origin(lambda: [tag.encode()] if tag else blocks_of(source.open()), recipe)
        return self.destination.claim(self.job, self.job.output_name, origin, large=True)

    def _recipe(self, **more: tuple[str, ...]) -> Recipe:
        listed = self.job.boxes.boxes if self.job.boxes else {}
        boxes = tuple(("/".join(name), own) for name, own in listed.items())
        return structs.replace(self.recipe, boxes=boxes, **more)

    def _done(self, slot: OutputSlot, kind: FileKind) -> FileResult:
        placements = self._by_name(slot.record.placements if slot.record else ())
        return FileResult(
            self.job.location, Status.ALREADY_DONE, slot.location, placements, kind=kind
        )

    def _by_name(self, placements: Placements) -> dict[str, Placement]:
        return dict(zip((patch.name for patch in self.kit.patches), placements, strict=False))

    def _written(self, slot: OutputSlot, kind: FileKind, notes: tuple[str, ...]) -> FileResult:
        return FileResult(self.job.location, Status.WRITTEN, slot.location, notes=notes, kind=kind)
