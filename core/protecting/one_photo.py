"""`protect` and `check` for Python callers."""

import io
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from briarpatch.arguments import MOST_SEED, checked_choice, checked_path, refusal
from briarpatch.arrays import Pixels
from briarpatch.disc.boxes import box_from
from briarpatch.disc.geometry import Box
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.files import same_file, write_atomically
from briarpatch.options import option, takes_options
from briarpatch.options.shared import SeveralPatchesOptions
from briarpatch.patch import SHIPPED, PatchSource, find_patch, load_patches
from briarpatch.patch.file import DEFAULT
from briarpatch.photos import Photo
from briarpatch.photos.formats import SUFFIXES, WRITABLE
from briarpatch.protecting.faces import COVERS_A_BOX, find_faces
from briarpatch.protecting.inspection import Finding, inspect
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.options import DiscOptions
from briarpatch.protecting.protector import Disc

__all__ = ["Painted", "check", "protect"]

PhotoSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | Pixels


class PhotoOptions(DiscOptions):
    avoid: tuple[Box, ...] = option(
        (), check=lambda name, box: box_from(f"`{name}=...`", box, may_be_empty=True)
    )


class PhotoCheckOptions(SeveralPatchesOptions):
    seed: int | None = option(None, "place the trial disc as `protect` does", high=MOST_SEED)


class Painted:
    """A photo with its discs, as `protect` returns it."""

    def __init__(self, photo: Photo, discs: dict[str, Disc], origin: Path | None) -> None:
        self.placements = {name: disc.placement for name, disc in discs.items()}
        """By the name of each patch."""
        self.placement = next(iter(self.placements.values()))
        self.covered = max(disc.covered for disc in discs.values())
        """The largest share of a face or a box to avoid that lies under a disc, from 0 to 1."""
        self.warnings = photo.changes() + (COVERS_A_BOX,) * (self.covered > 0)
        """What the command would note about this photo."""
        self._photo, self._origin = photo, origin

    @property
    def image(self) -> Image.Image:
        """Upright, RGB or RGBA."""
        return self._photo.to_image()

    @property
    def array(self) -> Pixels:
        """Upright, H×W×3 or, with transparency, H×W×4."""
        return np.array(self.image)

    @property
    def suffix(self) -> str:
        """That of the file which `to_bytes()` gives, such as ".jpg"."""
        return self._photo.suffix()

    def to_bytes(self, format: str | None = None) -> bytes:
        """The file, in the original's format unless `format` names another, such as "png"."""
        if format is not None:
            format = checked_choice("format", str(format).lower(), [*map(str.lower, WRITABLE)])
        return self._photo.encode(format)

    def save(self, path: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """Write to a binary stream, or to a path in the format that its suffix names.

        The original is never replaced.
        """
        if not isinstance(path, str | os.PathLike):
            content = self.to_bytes(format)
            try:
                path.write(content)
            except (AttributeError, TypeError):
                raise refusal("path", "a path or a binary stream", path) from None
            except (OSError, ValueError) as error:
                raise BriarPatchError(f"the stream: cannot be written: {error}") from error
            return
        target = checked_path("path", path)
        if self._origin and same_file(target, self._origin):
            raise BriarPatchError(f"{target}: is the original, which is never overwritten")
        write_atomically(target, self.to_bytes(format or _format_of(target)))


@takes_options
def protect(photo: PhotoSource, *, options: PhotoOptions) -> Painted:
    """Paint a disc for each patch on a copy of a photo.

    `photo` is a path, a file's bytes, a binary stream, a Pillow image or an H×W×3 uint8 RGB array.
    Boxes in `avoid` are treated like faces: they are painted on only if no position is free.
    Raises `PhotoError` if the photo cannot be read, is too small, has no room, or has a disc.
    """
    kit, opened = shared_kit(options.patch, options.view), _open(photo)
    patches = load_patches(kit.patches, weak_patch=options.weak_patch)
    discs = kit.protect(
        opened,
        seed=options.seed,
        keep_clear=options.keep_clear,
        avoid=[*options.avoid, *(find_faces(opened) if options.avoid_faces else ())],
        second_disc=options.second_disc,
    )
    names = (patch.name for patch in patches)
    return Painted(opened, dict(zip(names, discs, strict=True)), _origin_of(photo))


@takes_options
def check(photo: PhotoSource, *, options: PhotoCheckOptions) -> Finding:
    """Whether a photo's discs hold, and what the encoder guesses without and with them.

    With no `patch`, the disc of any shipped patch will do.
    """
    kit = shared_kit(options.patch or tuple(SHIPPED), options.view)
    return inspect(kit, _open(photo), options.seed, any_of=not options.patch)[0]


def shared_kit(sources: Sequence[PatchSource] | None = None, view: str | None = None) -> Kit:
    """Loaded once in each process, and again if a file changes. Weak patches are taken."""
    paths = tuple(find_patch(source).absolute() for source in sources or [DEFAULT])
    return _load(paths, view, tuple(path.exists() and path.stat().st_mtime_ns for path in paths))


@lru_cache(maxsize=4)
def _load(paths: tuple[Path, ...], view: str | None, _modified: tuple[int, ...]) -> Kit:
    return Kit(load_patches(paths, view, weak_patch=True))


def _format_of(path: Path) -> str:
    for format in WRITABLE:
        if path.suffix.lower() in SUFFIXES[format]:
            return format
    raise BriarPatchError(f"{path}: its suffix must name one of {', '.join(WRITABLE)}")


def _origin_of(photo: PhotoSource) -> Path | None:
    """The file behind a path, an opened image or an opened file."""
    names = (photo, getattr(photo, "filename", None), getattr(photo, "name", None))
    paths = (name for name in names if isinstance(name, str | os.PathLike) and name)
    return next((Path(path).absolute() for path in paths), None)


def _open(photo: PhotoSource) -> Photo:
    match photo:
        case str() | os.PathLike():
            checked_path("photo", photo)
            return Photo.open(photo)
        case bytes() | bytearray() | memoryview():
            return Photo.decode(bytes(photo), "the photo")
        case Image.Image():
            return Photo.from_image(photo)
        case np.ndarray(dtype=np.uint8, shape=(_, _) | (_, _, 3) | (_, _, 4)):
            return Photo.from_image(Image.fromarray(photo))
        case np.ndarray():
            raise PhotoError(f"the array: must be H×W×3 uint8, not {photo.shape} {photo.dtype}")
    if not hasattr(photo, "read") or isinstance(photo, io.TextIOBase):
        raise refusal("photo", "a path, bytes, a binary stream, an image or an array", photo)
    try:
        content = photo.read()
    except (OSError, ValueError) as error:
        raise PhotoError(f"the stream: cannot be read: {error}") from error
    if not isinstance(content, bytes):
        raise refusal("photo", "a stream whose read() gives bytes", photo)
    return Photo.decode(content, "the photo")
