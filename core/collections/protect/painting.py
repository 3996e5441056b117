"""From a photo's bytes to the bytes of its copy with a disc, for loose photos and shards alike."""

from typing import NamedTuple

from briarpatch.collections.protect.options import ProtectOptions
from briarpatch.disc.geometry import Box
from briarpatch.photos import Photo, formats
from briarpatch.photos.writing import JPEG_GROWTH
from briarpatch.protecting.boxes import BoxFile
from briarpatch.protecting.faces import COVERS_A_BOX, find_faces
from briarpatch.protecting.protector import Disc, Protector

NO_BOXES = "not listed in the file of boxes"


class PaintedFile(NamedTuple):
    content: bytes
    disc: Disc
    notes: tuple[str, ...]


def paint_file(
    content: bytes, name: str, protector: Protector, options: ProtectOptions, boxes: tuple[Box, ...]
) -> PaintedFile:
    photo = Photo.decode(content, name)
    disc = protector.protect(
        photo,
        seed=options.seed,
        keep_clear=options.keep_clear,
        avoid=[*boxes, *(find_faces(photo) if options.avoid_faces else ())],
        second_disc=options.second_disc,
    )
    written = photo.encode(options.format, keep_metadata=options.keep_metadata)
    notes = photo.changes(options.format)
    stays_jpeg = photo.format == formats.identify(written) == "JPEG"
    if stays_jpeg and len(written) > JPEG_GROWTH * len(content):
        notes += (f"grew by more than {JPEG_GROWTH - 1:.0%}, at the same JPEG quality",)
    return PaintedFile(written, disc, notes + (COVERS_A_BOX,) * (disc.covered > 0))


def boxes_of(address: str, listed: BoxFile | None) -> tuple[tuple[Box, ...], tuple[str, ...]]:
    """A photo's boxes, and a note if it is not listed, so that a misspelt name shows."""
    boxes = listed.of(address) if listed else ()
    return boxes or (), (NO_BOXES,) * (boxes is None)
