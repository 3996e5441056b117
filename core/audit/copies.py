"""Protect a photo as `protect` does, and read the file back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from briarpatch.disc.geometry import Box
from briarpatch.photos import Photo
from briarpatch.photos.enlarging import large_enough
from briarpatch.protecting.protector import NOTHING_SETTLED, Disc, Protector, Settled


class PhotoFile(NamedTuple):
    """A photo that was never on disk."""

    content: bytes
    name: str


class Copy(NamedTuple):
    content: bytes
    disc: Disc

    def open(self) -> Photo:
        return Photo.decode(self.content, "a protected copy")


def open_photo(source: Path | PhotoFile) -> Photo:
    return Photo.open(source) if isinstance(source, Path) else Photo.decode(*source)


def protected_copies(
    protector: Protector,
    source: Path | PhotoFile,
    seeds: Iterable[int],
    settled: Settled = NOTHING_SETTLED,
    faces: Sequence[Box] = (),
) -> Iterator[Copy]:
    """For each seed, the file that `protect --seed` writes if it finds these faces."""
    for seed in seeds:
        photo = large_enough(open_photo(source), protector.patch.card.least_side)
        disc = protector.protect(photo, seed=seed, avoid=faces, settled=settled)
        settled = replace(settled, scores=disc.scores)
        yield Copy(photo.encode(), disc)
