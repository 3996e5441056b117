"""One photo with one disc: the file that `protect` would write, and what the vendor reads."""

from dataclasses import dataclass
from pathlib import Path

from briarpatch.audit.baselines import noise_disc
from briarpatch.audit.edits import EDITS, Edit
from briarpatch.demo.aiming import Point, centre_zones, moved_towards
from briarpatch.demo.choices import Choice
from briarpatch.geometry import Placement
from briarpatch.inspection import Reading, read
from briarpatch.photos import Photo, formats
from briarpatch.protector import Protector


@dataclass(frozen=True)
class Output:
    name: str
    content: bytes
    placement: Placement
    changes: tuple[str, ...]

    def open(self) -> Photo:
        return Photo.decode(self.content, self.name)


def paint(photo: Photo, choice: Choice, seed: int | None, aim: Point | None = None) -> Output:
    """Paints on `photo`. `aim` is in fractions of its sides, and overrules the seed's position."""
    protector, card = choice.protector, choice.protector.patch.card
    view = photo.view(card.preprocessing)
    placement = protector.place(photo, view, seed=seed)
    if aim:
        width, height = photo.size
        zones = centre_zones(card.positions, card.preprocessing.region(width, height))
        placement = moved_towards(placement, (aim[0] * width, aim[1] * height), zones)
    if choice.is_noise:
        disc = noise_disc(protector.patch)
    else:
        _, (disc,) = protector.generate(view[None])
    photo.paint(disc, placement)

    name = Path(photo.name)
    if photo.format in formats.STAND_INS:
        name = name.with_suffix(photo.suffix())
    return Output(name.name, photo.encode(), placement, photo.changes())


def read_after_edits(protector: Protector, photo: Photo) -> dict[Edit, Reading]:
    """The edits are the audit's."""
    image = photo.to_image().convert("RGB")
    return {edit: read(protector, Photo.from_image(edit.apply(image))) for edit in EDITS.values()}
