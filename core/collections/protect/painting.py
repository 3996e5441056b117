"""From a photo's bytes to the bytes of its copy with a disc, for loose photos and shards alike."""

from typing import NamedTuple

from briarpatch.collections.options import ProtectOptions
from briarpatch.disc.geometry import Box
from briarpatch.photos import Photo, formats
from briarpatch.photos.writing import JPEG_GROWTH
from briarpatch.protecting.boxes import BoxFile
from briarpatch.protecting.faces import COVERS_A_BOX, find_faces
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Disc

NO_BOXES = "not listed in the file of boxes"


class Boxes(NamedTuple):
    """A photo's boxes, and a note if it is not listed, so that a misspelt name shows."""

    own: tuple[Box, ...]
    notes: tuple[str, ...]


class PaintedFile(NamedTuple):
    content: bytes
    discs: tuple[Disc, ...]
    notes: tuple[str, ...]


def paint_file(
    content: bytes, name: str, kit: Kit, options: ProtectOptions, boxes: Boxes
) -> PaintedFile:
    photo = Photo.decode(content, name)
    discs = kit.protect(
        photo,
        seed=options.seed,
        keep_clear=options.keep_clear,
        avoid=[*boxes.own, *(find_faces(photo) if options.avoid_faces else ())],
        second_disc=options.second_disc,
    )
    written = photo.encode(options.format, keep_metadata=options.keep_metadata)
    notes = photo.changes(options.format) + boxes.notes
    stays_jpeg = photo.format == formats.identify(written) == "JPEG"
    if stays_jpeg and len(written) > JPEG_GROWTH * len(content):
        notes += (f"grew by more than {JPEG_GROWTH - 1:.0%}, at the same JPEG quality",)
    return PaintedFile(written, discs, notes + (COVERS_A_BOX,) * any(d.covered for d in discs))


def boxes_of(address: str, listed: BoxFile | None) -> Boxes:
    boxes = listed.of(address) if listed else ()
    return Boxes(boxes or (), (NO_BOXES,) * (boxes is None))
