"""`protect` and `check` for Python callers."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from briarpatch.arrays import Pixels
from briarpatch.disc.boxes import checked_boxes
from briarpatch.disc.geometry import Placement
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.files import write_atomically
from briarpatch.patch import Patch, find_patch
from briarpatch.photos import Photo
from briarpatch.photos.formats import SUFFIXES, WRITABLE
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.inspection import Finding, inspect
from briarpatch.protecting.protector import Protector

__all__ = ["Painted", "check", "protect"]

PathLike = str | os.PathLike[str]
Source = PathLike | Image.Image | Pixels


class Painted:
    """A photo with its disc, as `protect` returns it."""

    def __init__(
        self, photo: Photo, placement: Placement, origin: Path | None, covered: float = 0
    ) -> None:
        self.placement = placement
        self.covered = covered
        """The largest share of a face or a box to avoid that lies under the disc, from 0 to 1."""
        self._photo, self._origin = photo, origin

    @property
    def image(self) -> Image.Image:
        """Upright, RGB or RGBA."""
        return self._photo.to_image()

    @property
    def array(self) -> Pixels:
        """Upright, H×W×3 or, with transparency, H×W×4."""
        return np.array(self.image)

    def save(self, path: PathLike) -> None:
        """Write it in the format that the suffix names. The original is never replaced."""
        path, origin = Path(path), self._origin
        if origin and origin.exists() and path.exists() and path.samefile(origin):
            raise BriarPatchError(f"{path}: is the original, which is never overwritten")
        write_atomically(path, self._photo.encode(_format_of(path)))


def protect(
    photo: Source,
    *,
    patch: PathLike | None = None,
    seed: int | None = None,
    keep_clear: Iterable[Sequence[float]] = (),
    avoid: Iterable[Sequence[float]] = (),
    avoid_faces: bool = False,
    second_disc: bool = False,
) -> Painted:
    """Paint a disc on a copy of a file, a Pillow image or an H×W×3 uint8 RGB array.

    `patch` is a patch file or a shipped patch's name ("adaptive" by default), and stays loaded.
    `keep_clear` holds (x, y, width, height) boxes on the upright photo that are never painted.
    Boxes in `avoid`, and faces with `avoid_faces`, are painted on only if no position is free.
    Raises `PhotoError` if the photo cannot be read, has no position left, or already has a disc.
    """
    opened = _open(photo)
    disc = shared_protector(patch).protect(
        opened,
        seed=seed,
        keep_clear=checked_boxes("keep_clear", keep_clear),
        avoid=[
            *checked_boxes("avoid", avoid, may_be_empty=True),
            *(find_faces(opened) if avoid_faces else []),
        ],
        second_disc=second_disc,
    )
    origin = photo if isinstance(photo, str | os.PathLike) else getattr(photo, "filename", None)
    return Painted(
        opened, disc.placement, Path(origin).absolute() if origin else None, disc.covered
    )


def check(photo: Source, *, patch: PathLike | None = None, seed: int | None = None) -> Finding:
    """Whether a photo has the patch's disc, and its scores now and, if it has none, with one."""
    return inspect(shared_protector(patch), _open(photo), seed)[0]


def _format_of(path: Path) -> str:
    for format in WRITABLE:
        if path.suffix.lower() in SUFFIXES[format]:
            return format
    raise BriarPatchError(f"{path}: its suffix must name one of {', '.join(WRITABLE)}")


def _open(photo: Source) -> Photo:
    if isinstance(photo, Image.Image):
        return Photo.from_image(photo)
    if not isinstance(photo, np.ndarray):
        return Photo.open(photo)
    if (
        photo.dtype != np.uint8
        or photo.ndim not in (2, 3)
        or photo.shape[2:] not in ((), (3,), (4,))
    ):
        raise PhotoError(f"the array: must be H×W×3 uint8, not {photo.shape} {photo.dtype}")
    return Photo.from_image(Image.fromarray(photo))


def shared_protector(patch: PathLike | None) -> Protector:
    """Loaded once in each process, and again if the file changes."""
    path = find_patch(patch).absolute()
    return _load(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=4)
def _load(path: Path, _modified: int) -> Protector:
    return Protector(Patch.load(path))
