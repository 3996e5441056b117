"""Look for the discs in one input file of any kind."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from briarpatch.collections import shards, video
from briarpatch.collections.check.results import CheckedFile
from briarpatch.collections.inputs.files import InputFile
from briarpatch.collections.inputs.sidecars import screen_file
from briarpatch.collections.results import FileKind, naming_file
from briarpatch.collections.screening import Field, FieldRules
from briarpatch.collections.shards import Sample
from briarpatch.collections.workers.worker import Mapper, cause_of
from briarpatch.errors import PhotoError
from briarpatch.photos import Photo, formats
from briarpatch.progress import track
from briarpatch.protecting.inspection import inspect
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.sighting import Count, Sighting, worst

MOST_NAMED = 100
"""How many of a shard's photos without the disc are named."""

_Found = tuple[str, tuple[Sighting, ...] | str]
"""A photo's label, with what is on it or why that is not known."""


class CheckJob(NamedTuple):
    source: InputFile
    gets_reading: bool
    """From the encoder, which costs far more than looking for a disc."""

    @property
    def location(self) -> str:
        return self.source.location

    @property
    def size(self) -> int:
        return self.source.size


@dataclass(frozen=True)
class CheckTask:
    seed: int | None
    rules: FieldRules
    is_gate: bool
    draws: bool
    any_of: bool
    title: str = "Checking"

    def run(self, job: CheckJob, kit: Kit, spread: Mapper) -> CheckedFile:
        source = job.source
        if source.entry.hidden:
            return CheckedFile(source.location, hidden=True)
        if source.entry.problem:
            raise PhotoError(source.entry.problem)
        kind, content = source.sniff(expect_clips=True)
        if kind is FileKind.PHOTO:
            return self._photo(Photo.decode(content, source.location), kit, job.gets_reading)
        if self.draws and kind is not FileKind.OTHER:
            raise PhotoError(f"is a {kind}, and `picture=...` shows one photo")
        if kind is FileKind.CLIP:
            with source.open() as file:
                count = video.check_clip(file, source.location, kit, any_of=self.any_of)
            return CheckedFile.of(source.location, kind, count)
        if kind is FileKind.SHARD:
            shard = self._shard(source, kit, spread)
            if shard.with_disc or shard.without_disc or shard.errors:
                return shard
        if source.named:
            raise PhotoError(
                shards.NO_PHOTOS if kind is FileKind.SHARD else formats.why_unknown(content)
            )
        if self.is_gate and kind is FileKind.OTHER:
            for field, what in screen_file(source, self.rules)[0].doubts.items():
                raise PhotoError(_not_looked_into(field, what))
        return CheckedFile(source.location)

    def failure(self, location: str, cause: str) -> CheckedFile:
        return CheckedFile(location, errors=(naming_file(location, cause),))

    def _photo(self, photo: Photo, kit: Kit, gets_reading: bool) -> CheckedFile:
        count = Count()
        if not gets_reading:
            count.add(kit.find(photo, any_of=self.any_of))
            return CheckedFile.of(photo.name, FileKind.PHOTO, count)
        finding, pictures = inspect(kit, photo, self.seed, any_of=self.any_of)
        count.add(finding.sightings)
        checked = replace(CheckedFile.of(photo.name, FileKind.PHOTO, count), finding=finding)
        if not self.draws:
            return checked
        if not finding.read_by:
            raise PhotoError(
                "`picture=...` shows an encoder's guesses, and this patch's is not run"
            )
        from briarpatch.protecting.side_by_side import draw_comparison

        (patch,) = kit.only([finding.read_by]).patches
        return replace(checked, picture=draw_comparison(finding, pictures, patch.card, photo.name))

    def _shard(self, source: InputFile, kit: Kit, spread: Mapper) -> CheckedFile:
        count, lacking, errors = Count(), list[str](), []
        with source.open() as file:
            samples = shards.open_shard(file, source.entry.name, self.rules).samples()
            searches = spread(lambda sample: self._search(sample, kit), samples)
            for found in track(searches, source.location, None, "samples"):
                for label, outcome in found:
                    if isinstance(outcome, str):
                        errors.append(f"{source.location}:{naming_file(label, outcome)}")
                        continue
                    count.add(outcome)
                    if not worst(outcome).holds and len(lacking) < MOST_NAMED:
                        lacking.append(label)
        checked = CheckedFile.of(source.location, FileKind.SHARD, count)
        return replace(checked, lacking=tuple(lacking), errors=tuple(dict.fromkeys(errors)))

    def _search(self, sample: Sample[Any], kit: Kit) -> list[_Found]:
        found: list[_Found] = []
        for member in sample.screen.photos:
            try:
                if member.problem:
                    raise PhotoError(member.problem)
                photo = Photo.decode(member.content, member.label)
                found.append((member.label, kit.find(photo, any_of=self.any_of)))
            except Exception as error:  # noqa: BLE001 (no one photo may end a shard)
                found.append((member.label, cause_of(error)))
        return found + [
            (f"field {'.'.join(field)}", _not_looked_into(field, what))
            for field, what in sample.screen.doubts.items()
        ]


def _not_looked_into(field: Field, what: str) -> str:
    return (
        f"was not looked into, since it holds {what}. "
        f'Remove it, or pass `leave_fields="{".".join(field)}"` to let it through'
    )
