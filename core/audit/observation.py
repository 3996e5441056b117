"""Protect photos as `protect` does, read the files back, and note all that a vendor could see."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import numpy as np
import onnx
from numpy.typing import NDArray

from briarpatch.arrays import Floats, Indices, Pixels
from briarpatch.audit.attackers.tampering import cut_out, paint_out, pool_outside
from briarpatch.audit.edits import EDITS
from briarpatch.audit.options import AuditOptions
from briarpatch.collections.workers.pool import open_pool
from briarpatch.photos import Photo
from briarpatch.progress import track
from briarpatch.protecting.protector import NOTHING_SETTLED, Disc, Encoding, Protector, Settled

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

Users = NDArray[np.bool_]
"""Which photos are sent with a disc."""

Notes = dict[str, list[Floats]]
"""Of one photo. Each list holds what the clean photo gives, then what its copies give."""


class Signal(NamedTuple):
    """One thing that a vendor can read, for clean photos (N×D) and C copies of each (C×N×D)."""

    clean: Floats
    patched: Floats

    def take(self, rows: Indices) -> Self:
        return type(self)(self.clean[rows], self.patched[:, rows])

    def used_by(self, users: Users) -> Self:
        """As it would be if everybody else sent the clean photo."""
        return self._replace(patched=np.where(users[:, None], self.patched, self.clean))


@dataclass(frozen=True)
class Observations:
    of_all: dict[str, Signal]
    of_sample: dict[str, Signal]
    """What takes a pass of the encoder to itself, for the photos in `sample` only."""
    sample: Indices

    def used_by(self, users: Users) -> Self:
        return type(self)(
            {key: pair.used_by(users) for key, pair in self.of_all.items()},
            {key: pair.used_by(users[self.sample]) for key, pair in self.of_sample.items()},
            self.sample,
        )


class Copy(NamedTuple):
    content: bytes
    disc: Disc

    def open(self) -> Photo:
        return Photo.decode(self.content, "a protected copy")


class Survey(NamedTuple):
    fingerprints: list[bytes]
    """Equal for photos that are the same to the encoder."""
    with_a_disc: int


def for_each_photo(
    work: Callable[[Job], Outcome], photos: Sequence[Job], title: str, workers: int | None = None
) -> list[Outcome]:
    with open_pool(None, workers) as pool:
        return list(track(pool.executor.map(work, photos), title, len(photos)))


def survey(protector: Protector, photos: Sequence[Path], workers: int | None = None) -> Survey:
    """A quick first look, which also stops at an unreadable photo before much time is spent."""
    preprocessing = protector.patch.card.preprocessing

    def look(path: Path) -> tuple[bytes, bool]:
        photo = Photo.open(path)
        view = photo.view(preprocessing)
        sighting = protector.detector.find(view, preprocessing.region(*photo.size))
        return hashlib.sha256(view.tobytes()).digest(), sighting is not None

    fingerprints, found = zip(*for_each_photo(look, photos, "Reading", workers), strict=True)
    return Survey(list(fingerprints), sum(found))


def protected_copies(
    protector: Protector, path: Path, seeds: Iterable[int], settled: Settled = NOTHING_SETTLED
) -> Iterator[Copy]:
    """For each seed, the file that `protect --seed` writes."""
    for seed in seeds:
        photo = Photo.open(path)
        disc = protector.protect(photo, seed=seed, second_disc=True, settled=settled)
        settled = replace(settled, scores=disc.scores)
        yield Copy(photo.encode(), disc)


def encode(protector: Protector, photo: Photo | Pixels) -> Encoding:
    view = photo.view(protector.patch.card.preprocessing) if isinstance(photo, Photo) else photo
    return Encoding(*(batch[0] for batch in protector.encode(view[None])))


@dataclass(frozen=True)
class Observer:
    protector: Protector
    noise_disc: Floats
    seeds: range
    placements: int
    layers: tuple[str, ...]
    """The outputs of the encoder's graph that are read."""
    other_encoder: Callable[[Photo], Floats] | None

    @classmethod
    def of(cls, protector: Protector, noise_disc: Floats, options: AuditOptions) -> Self:
        offered = onnx.load_from_string(protector.patch.encoder.onnx).graph.output
        layers = (*Encoding._fields, *({"tokens"} & {output.name for output in offered}))
        other = None
        if options.transfer:
            from briarpatch.audit.attackers.transfer import OtherEncoder  # it alone needs PyTorch

            other = OtherEncoder(options.transfer)
        return cls(protector, noise_disc, options.seeds, options.placements, layers, other)

    def observe(self, photos: Sequence[Path], sample: Indices, workers: int | None) -> Observations:
        chosen = set(sample.tolist())

        def observe_row(row: int) -> tuple[Notes, Notes]:
            return self._observe_one(photos[row], row in chosen)

        seen = for_each_photo(observe_row, range(len(photos)), "Encoding", workers)
        of_all, of_sample = zip(*seen, strict=True)
        return Observations(_gather(of_all), _gather([of_sample[row] for row in sample]), sample)

    def _observe_one(self, path: Path, in_sample: bool) -> tuple[Notes, Notes]:
        protector, preprocessing = self.protector, self.protector.patch.card.preprocessing
        seeds = self.seeds if in_sample else self.seeds[: self.placements]
        first, *others = protected_copies(protector, path, seeds)
        photos, placement = (Photo.open(path), first.open()), first.disc.placement
        views = [photo.view(preprocessing) for photo in photos]
        region = preprocessing.region(*photos[0].size)

        passes = [protector.run_encoder(view[None], *self.layers) for view in views]
        seen = {name: [each[index][0] for each in passes] for index, name in enumerate(self.layers)}
        copies = seen["scores"] + [encode(protector, copy.open()).scores for copy in others]
        seen["scores"] = copies[: 1 + self.placements]
        seen["disc"] = [cut_out(view, region, placement) for view in views]
        if "tokens" in seen:
            seen["tokens"] = [pool_outside(grid, region, placement) for grid in seen["tokens"]]
        if self.other_encoder:
            seen["transfer"] = [self.other_encoder(photo) for photo in photos]
        if not in_sample:
            return seen, {}

        clean = copies[0]
        as_noise = Settled(scores=first.disc.scores, picture=self.noise_disc)
        noise = encode(protector, next(protected_copies(protector, path, seeds, as_noise)).open())
        costly = {
            "copies": copies,
            "noise_scores": [clean, noise.scores],
            "noise_outputs": [seen["outputs"][0], noise.outputs],
            "inpainted": [clean, encode(protector, paint_out(views[1], region, placement)).scores],
        }
        # Where clean photos are sent too, they are edited too, or the edit would mark a group.
        # Otherwise those four passes are saved.
        before = self._edited(photos[0]) if protector.patch.card.only else {}
        for key, scores in self._edited(photos[1]).items():
            costly[key] = [before.get(key, clean), scores]
        return seen, costly

    def _edited(self, photo: Photo) -> dict[str, Floats]:
        image = photo.to_image().convert("RGB")
        return {
            key: encode(self.protector, Photo.from_image(edit.apply(image))).scores
            for key, edit in EDITS.items()
        }


def _gather(notes: Sequence[Notes]) -> dict[str, Signal]:
    return {
        key: Signal(
            np.stack([each[key][0] for each in notes]),
            np.stack([each[key][1:] for each in notes], axis=1),
        )
        for key in notes[0]
    }
