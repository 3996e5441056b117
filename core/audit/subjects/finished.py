"""Copies that no patch of this audit painted: a folder of them, or a function that makes them."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path

import numpy as np
from PIL import Image

from briarpatch.audit.observation import for_each_photo
from briarpatch.audit.options import AuditOptions
from briarpatch.audit.owner import Owner
from briarpatch.audit.subjects.photos import Original, PhotoSubject, Protected
from briarpatch.audit.subjects.subject import Survey
from briarpatch.collections.outputs.naming import passes_for_photo
from briarpatch.errors import BriarPatchError
from briarpatch.files import same_file
from briarpatch.photos import Photo
from briarpatch.protecting.one_photo import Painted
from briarpatch.tables.labels import Labels


class FinishedFolder(PhotoSubject):
    method = "finished photos"

    def __init__(self, folder: Path, owner: Owner, options: AuditOptions) -> None:
        super().__init__(owner, options)
        self.name, self.placements, self.copies = folder.absolute().name, 1, 1
        self._folder = folder
        self._copy_of: dict[Path, Path] = {}

    def survey(self, labels: Labels) -> Survey:
        self._copy_of = find_copies(labels.photos, self._folder)
        copies, workers = list(self._copy_of.values()), self.options.workers
        for_each_photo(lambda path: Photo.open(path).size, copies, "Reading the copies", workers)
        return super().survey(labels)

    def protect(self, original: Original, count: int) -> Iterator[Protected]:
        yield Protected(Photo.open(self._copy_of[original.path]))


class GivenFunction(PhotoSubject):
    method = "a function"

    def __init__(
        self, function: Callable[[Image.Image], object], owner: Owner, options: AuditOptions
    ) -> None:
        super().__init__(owner, options)
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self._turn = function, threading.Lock()  # it need not be thread-safe

    def protect(self, original: Original, count: int) -> Iterator[Protected]:
        for _ in range(count):
            with self._turn:
                copy = self._function(original.photo.to_image().convert("RGB"))
            yield Protected(self._as_photo(copy, original.path))

    def _as_photo(self, copy: object, path: Path) -> Photo:
        match copy:
            case Painted():
                return Photo.from_image(copy.image)
            case Image.Image():
                return Photo.from_image(copy)
            case np.ndarray(dtype=np.uint8, shape=(_, _) | (_, _, 3 | 4)):
                return Photo.from_image(Image.fromarray(copy))
            case bytes():
                return Photo.decode(copy, f"what {self.name} made of {path}")
        raise BriarPatchError(
            f"`patch=...` must return a PIL image, an H×W×3 array of uint8 or a file's bytes. "
            f"For {path}, {self.name} returned {type(copy).__name__}."
        )


def find_copies(originals: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """A copy has its original's name, in any format. Folders' names settle a tie."""
    if not folder.is_dir():
        raise BriarPatchError(f"{folder}: is not a folder")
    by_stem = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if passes_for_photo(path.name):
            by_stem[path.stem].append(path)

    found = {path: by_stem[path.name] + by_stem[path.stem] for path in originals}
    if missing := [path for path, candidates in found.items() if not candidates]:
        raise BriarPatchError(
            f"{folder}: {len(missing):,} of {len(found):,} photos have no copy here, "
            f"such as {missing[0]}"
        )
    copies = {path: _likeliest(path, candidates) for path, candidates in found.items()}
    original_of: dict[Path, Path] = {}
    for original, copy in copies.items():
        if not same_file(other := original_of.setdefault(copy, original), original):
            raise BriarPatchError(f"{copy}: may be the copy of {other} or of {original}")
    return copies


def _likeliest(original: Path, candidates: Sequence[Path]) -> Path:
    def likeness(copy: Path) -> tuple[int, bool]:
        inner_first = [path.absolute().parent.parts[::-1] for path in (original, copy)]
        shared = takewhile(bool, map(eq, *inner_first))
        return sum(shared), original.name in (copy.name, copy.stem)

    others = [path for path in candidates if not same_file(path, original)]
    if not others:
        raise BriarPatchError(f"{candidates[0]}: is the original itself, not a protected copy")
    best, *rest = sorted(others, key=likeness, reverse=True)
    if rest and likeness(rest[0]) == likeness(best):
        raise BriarPatchError(f"{original}: its copy may be {best} or {rest[0]}")
    return best
