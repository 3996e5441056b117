"""One photo with one disc: the file that `protect` would write, and what the vendor reads."""

from dataclasses import dataclass
from pathlib import Path

from briarpatch.audit.baselines import noise_disc
from briarpatch.audit.edits import EDITS, Edit
from briarpatch.disc.geometry import Box, Placement
from briarpatch.photos import Photo, formats
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.inspection import Reading, read
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.placing import Point
from briarpatch.protecting.protector import Protector, Settled


@dataclass(frozen=True)
class Output:
    name: str
    content: bytes
    placements: list[Placement]
    changes: tuple[str, ...]
    faces: list[Box]
    """Those that the disc was to stay off."""
    covered: float

    def open(self) -> Photo:
        return Photo.decode(self.content, self.name)


def paint(
    photo: Photo,
    kit: Kit,
    seed: int | None,
    aim: Point | None = None,
    *,
    avoid_faces: bool = True,
    is_noise: bool = False,
) -> Output:
    """Paints on `photo`. `aim` is in fractions of its sides, and overrules the seed's position."""
    (width, height), faces = photo.size, find_faces(photo) if avoid_faces else []
    discs = kit.protect(
        photo,
        seed=seed,
        avoid=faces,
        aim=aim and (aim[0] * width, aim[1] * height),
        settled=[Settled(picture=noise_disc(patch)) for patch in kit.patches if is_noise],
    )
    name = Path(photo.name)
    if photo.format in formats.STAND_INS:
        name = name.with_suffix(photo.suffix())
    if is_noise:
        name = name.with_stem(f"{name.stem}-noise-only")
    placements, covered = [disc.placement for disc in discs], max(disc.covered for disc in discs)
    return Output(name.name, photo.encode(), placements, photo.changes(), faces, covered)


def read_with_disc(protector: Protector, photo: Photo) -> tuple[Reading, dict[Edit, Reading]]:
    """As it is, and after each of the audit's edits."""
    image = photo.to_image().convert("RGB")
    edited = {edit: read(protector, Photo.from_image(edit.apply(image))) for edit in EDITS.values()}
    return read(protector, photo), edited
