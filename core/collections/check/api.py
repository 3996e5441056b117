"""`check_files`, of which `briarpatch check` is a thin call."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from briarpatch.collections import shards, video
from briarpatch.collections.check.results import CheckedFile, CheckReport
from briarpatch.collections.folders import open_folder
from briarpatch.collections.folders.interface import NOT_ORDINARY
from briarpatch.collections.inputs.files import InputFile, Location, as_locations, find_files
from briarpatch.collections.inputs.labels_file import LabelsFile, with_labelled
from briarpatch.collections.protect import options as checks
from briarpatch.collections.results import FileKind, naming_file
from briarpatch.collections.shards import Sample
from briarpatch.collections.workers.dispatch import dispatch, warm_up
from briarpatch.collections.workers.pool import open_pool
from briarpatch.collections.workers.worker import Mapper, cause_of
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.files import same_file, write_atomically
from briarpatch.patch import Patch
from briarpatch.photos import Photo, formats
from briarpatch.progress import Listener, reporting, track
from briarpatch.protecting.inspection import find_disc, inspect
from briarpatch.protecting.protector import Protector

__all__ = ["CheckReport", "CheckedFile", "check_files"]

MOST_NAMED = 100
"""How many of a shard's photos without the disc are named."""


def check_files(
    inputs: Location | Iterable[Location],
    *,
    patch: Location | Patch | None = "adaptive",
    seed: int | None = None,
    readings: bool = True,
    include_hidden: bool = False,
    images: Location | None = None,
    leave_fields: str | Iterable[str] = (),
    picture: Location | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
    on_result: Callable[[CheckedFile], object] | None = None,
) -> CheckReport:
    """Look for the patch's disc in each photo, clip and shard in `inputs`, in their order.

    Inputs, `on_result` and the options are as for `protect_files`; docs/checking.md has the rest.
    With `readings`, a photo that is itself one of the inputs also gets the `Finding` of `check`.
    """
    locations = as_locations(inputs)
    task = CheckTask(
        checks.checked_whole_number("seed", seed, 0),
        checks.checked_fields(leave_fields),
        draws=picture is not None,
    )
    workers = checks.checked_whole_number("workers", workers, 1)
    if picture is not None:
        _check_picture_path(Path(picture), locations, overwrite)
    report = CheckReport()
    with reporting(progress):
        patch = patch if isinstance(patch, Patch) else Patch.load(patch)
        folder = None if images is None else os.fsdecode(images)
        found = track(find_files(locations, include_hidden), "Listing", None, "files")
        jobs = list(_as_jobs(found, folder, readings or task.draws))
        with open_pool(cluster, workers) as pool:
            warm_up(patch, "onnxruntime", pool)
            with closing(dispatch(task, jobs, patch, "onnxruntime", pool, in_order=True)) as run:
                for _, checked in run:
                    report.count(checked)
                    (on_result or report.results.append)(checked)
                    if picture is not None and checked.picture:
                        write_atomically(Path(picture), checked.picture)
    if not report.counts and not report.failed:
        raise BriarPatchError(f"no photos were found in {', '.join(locations)}")
    return report


def _check_picture_path(picture: Path, locations: list[str], overwrite: bool) -> None:
    if len(locations) > 1 or open_folder(locations[0]).is_folder():
        raise BriarPatchError("`picture=...` shows one photo at a time.")
    if picture.suffix.lower() != ".png":
        raise BriarPatchError(f"{picture}: the picture is a PNG, so its name must end in .png")
    if same_file(picture, Path(locations[0])):
        raise BriarPatchError(f"{picture}: is the photo being checked")
    if os.path.lexists(picture) and not overwrite:
        raise BriarPatchError(f"{picture}: exists. Pass `overwrite=True` to replace it.")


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


def _as_jobs(
    sources: Iterable[InputFile], images: str | None, readings: bool
) -> Iterator[CheckJob]:
    for source in sources:
        tables: dict[str, LabelsFile] = {}
        *labelled, source = with_labelled([source], images, tables)
        if source.named and source.entry.problem == NOT_ORDINARY:  # a pipe, such as /dev/stdin
            source = source._replace(entry=source.entry._replace(problem=None))
        if tables:
            yield from (CheckJob(photo, False) for photo in labelled)
        else:
            yield CheckJob(source, readings and source.named)


@dataclass(frozen=True)
class CheckTask:
    seed: int | None
    leave_fields: tuple[str, ...]
    draws: bool
    title: str = "Checking"

    def run(self, job: CheckJob, protector: Protector, spread: Mapper) -> CheckedFile:
        source = job.source
        if source.entry.hidden:
            return CheckedFile(source.location, hidden=True)
        if source.entry.problem:
            raise PhotoError(source.entry.problem)
        kind, content = source.sniff(expect_clips=True)
        if kind is FileKind.PHOTO:
            return self._photo(Photo.decode(content, source.location), protector, job.gets_reading)
        if self.draws and kind is not FileKind.OTHER:
            raise PhotoError(f"is a {kind}, and `picture=...` shows one photo")
        if kind is FileKind.CLIP:
            with source.open() as file:
                clip = video.check_clip(file, source.location, protector)
            lacking = clip.frames - clip.with_disc
            return CheckedFile(source.location, kind, clip.with_disc, lacking, clip.disc)
        if kind is FileKind.SHARD:
            shard = self._shard(source, protector, spread)
            if shard.with_disc or shard.without_disc or shard.errors:
                return shard
        if source.named:
            raise PhotoError(
                shards.NO_PHOTOS if kind is FileKind.SHARD else formats.why_unknown(content)
            )
        return CheckedFile(source.location)

    def failure(self, location: str, cause: str) -> CheckedFile:
        return CheckedFile(location, errors=(naming_file(location, cause),))

    def _photo(self, photo: Photo, protector: Protector, gets_reading: bool) -> CheckedFile:
        finding, pictures = None, None
        if gets_reading:
            finding, pictures = inspect(protector, photo, self.seed)
        disc = finding.disc if finding else find_disc(protector, photo)
        checked = CheckedFile(photo.name, FileKind.PHOTO, int(bool(disc)), int(not disc), disc)
        if not (self.draws and finding and pictures):
            return replace(checked, finding=finding)
        from briarpatch.protecting.side_by_side import draw_comparison

        drawn = draw_comparison(finding, pictures, protector.patch.card, photo.name)
        return replace(checked, finding=finding, picture=drawn)

    def _shard(self, source: InputFile, protector: Protector, spread: Mapper) -> CheckedFile:
        def search(sample: Sample[Any]) -> list[tuple[str, bool | str]]:
            """Each photo's label, with whether it has the disc or why that is not known."""
            found: list[tuple[str, bool | str]] = []
            for member in sample.photos:
                try:
                    if member.problem:
                        raise PhotoError(member.problem)
                    photo = Photo.decode(member.content, member.label)
                    found.append((member.label, find_disc(protector, photo) is not None))
                except Exception as error:  # noqa: BLE001 (no one photo may end a shard)
                    found.append((member.label, cause_of(error)))
            return found + [("a sample", "holds a clip, which is not searched")] * sample.holds_clip

        with_disc, without_disc, lacking, errors = 0, 0, [], []
        with source.open() as file:
            samples = shards.open_shard(file, source.entry.name, self.leave_fields).samples()
            for found in track(spread(search, samples), source.location, None, "samples"):
                for label, outcome in found:
                    if isinstance(outcome, str):
                        errors.append(f"{source.location}:{naming_file(label, outcome)}")
                    elif outcome:
                        with_disc += 1
                    elif (without_disc := without_disc + 1) <= MOST_NAMED:
                        lacking.append(label)
        return CheckedFile(
            source.location,
            FileKind.SHARD,
            with_disc,
            without_disc,
            lacking=tuple(lacking),
            errors=tuple(dict.fromkeys(errors)),
        )
