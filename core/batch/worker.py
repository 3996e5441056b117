"""Protect a chunk of files from start to end, on whichever thread or machine was handed it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from briarpatch.arrays import Floats, Pixels
from briarpatch.backends import Backend
from briarpatch.batch import naming
from briarpatch.batch.folders import Folder
from briarpatch.batch.jobs import Job, Result, Settings, Status
from briarpatch.batch.records import Origin, Slot, fingerprint
from briarpatch.errors import PhotoError
from briarpatch.geometry import Placement
from briarpatch.patch import Patch
from briarpatch.photos import Photo, formats
from briarpatch.photos.writing import JPEG_GROWTH
from briarpatch.protector import Protector

# Decoded photos wait for one call of the encoder only while they are small.
PIXELS_PER_CALL = 4_000_000
# Beyond this a file may be a video, so its first bytes are read before the rest.
LARGE_FILE = 16 * 2**20
KEPT_PROTECTORS = 2

T = TypeVar("T")

_loaded: dict[tuple[str, Backend], Protector] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class Order:
    """What all chunks of a batch share. A patch is large, so it comes only when asked for."""

    out: Folder
    settings: Settings
    patch_digest: str
    patch_content: bytes | None = None


def prepare(order: Order) -> str:
    """Load the patch that comes with `order`, and name the provider that runs it."""
    protector = _load(order)
    assert protector is not None
    return protector.provider


def protect_chunk(jobs: Sequence[Job], order: Order) -> list[Result] | None:
    """A result for each job, or None to ask for the patch."""
    protector = _load(order)
    return None if protector is None else list(_Pipeline(protector, order).run(jobs))


def _load(order: Order) -> Protector | None:
    key = order.patch_digest, order.settings.backend
    with _loading:
        if key not in _loaded and order.patch_content is not None:
            patch = Patch.from_bytes(order.patch_content, "the patch")
            # Every core has a chunk of its own, so threads inside the encoder would only fight.
            _loaded[key] = Protector(patch, threads=1, backend=order.settings.backend)
            if len(_loaded) > KEPT_PROTECTORS:
                del _loaded[next(iter(_loaded))]
        return _loaded.get(key)


@dataclass
class _Waiting:
    """A photo that lacks only its disc."""

    job: Job
    slot: Slot
    photo: Photo
    view: Pixels
    placement: Placement
    notes: tuple[str, ...]


class _Pipeline:
    def __init__(self, protector: Protector, order: Order) -> None:
        self._card, self._protector = protector.patch.card, protector
        self._out, self._settings = order.out, order.settings
        self._recipe = fingerprint(
            f"{order.patch_digest} {replace(order.settings, overwrite=False)}"
        )

    def run(self, jobs: Sequence[Job]) -> Iterator[Result]:
        waiting: list[_Waiting] = []
        for job in jobs:
            step = _or_failure(job, partial(self._start, job))
            if isinstance(step, Result):
                yield step
                continue
            waiting.append(step)
            del step  # or it would outlive the call below, and two large photos would be held
            if sum(np.prod(each.photo.size) for each in waiting) >= PIXELS_PER_CALL:
                yield from self._finish_all(waiting)
                waiting = []
        if waiting:
            yield from self._finish_all(waiting)

    def _start(self, job: Job) -> _Waiting | Result:
        settings = self._settings
        content = _read(job, formats.HEAD_LENGTH if job.size > LARGE_FILE else None)
        format = formats.identify(content)
        if format is None:
            if job.named or _passes_for_photo(job.name):
                raise PhotoError(formats.why_unknown(content))
            return Result(job.location, Status.NOT_A_PHOTO)
        if job.size > LARGE_FILE:
            content = _read(job)

        name = naming.output_name(job, format, settings.format)
        if name in job.off_limits:
            raise PhotoError(
                f"its output would replace the input {self._out.locate(name)}; "
                "choose another output folder"
            )
        address = job.folder.address(job.name)
        origin = Origin(fingerprint(address), fingerprint(content), self._recipe)
        slot = Slot(self._out, name, origin, settings.overwrite)
        if slot.finished:
            return Result(job.location, Status.ALREADY_DONE, slot.location, slot.finished)

        photo = Photo.decode(content, job.location)
        view = photo.view(self._card.preprocessing)
        placement = self._protector.place(
            photo,
            view,
            seed=settings.seed,
            keep_clear=settings.keep_clear,
            second_disc=settings.second_disc,
        )
        notes = photo.changes(settings.format)
        if naming.is_renamed(job, name):
            notes += ("renamed, since another input has the same name",)
        return _Waiting(job, slot, photo, view, placement, notes)

    def _finish_all(self, waiting: list[_Waiting]) -> Iterator[Result]:
        scores, discs = self._protector.generate(np.stack([each.view for each in waiting]))
        for each, own_scores, disc in zip(waiting, scores, discs, strict=True):
            yield _or_failure(each.job, partial(self._finish, each, own_scores, disc))

    def _finish(self, waiting: _Waiting, scores: Floats, disc: Floats) -> Result:
        photo, placement, settings = waiting.photo, waiting.placement, self._settings
        photo.paint(disc, placement)
        content = photo.encode(settings.format, keep_metadata=settings.keep_metadata)
        waiting.slot.fill(content, placement)
        notes = waiting.notes
        stays_jpeg = photo.format == formats.identify(content) == "JPEG"
        if stays_jpeg and len(content) > JPEG_GROWTH * waiting.job.size:
            notes += (f"grew by more than {JPEG_GROWTH - 1:.0%}, at the same JPEG quality",)
        return Result(
            waiting.job.location,
            Status.WRITTEN,
            waiting.slot.location,
            placement,
            dict(zip(self._card.score_names, scores.tolist(), strict=True)),
            notes=notes,
        )


def _or_failure(job: Job, step: Callable[[], T]) -> T | Result:
    try:
        return step()
    except PhotoError as error:
        return Result.failure(job.location, str(error))
    except MemoryError:
        return Result.failure(job.location, "there is not enough memory; try fewer --workers")


def _read(job: Job, length: int | None = None) -> bytes:
    content = job.folder.read(job.name, length)
    if content is None:
        raise PhotoError("has disappeared")
    return content


def _passes_for_photo(name: str) -> bool:
    """On other systems' disks, macOS leaves a `._a.jpg` with attributes beside each `a.jpg`."""
    return naming.has_photo_suffix(name) and not name.rpartition("/")[2].startswith("._")
