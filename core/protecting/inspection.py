"""One photo's scores without and with the disc, and what the encoder guesses from them."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from PIL import Image

from briarpatch.disc.geometry import Placement
from briarpatch.errors import PhotoError
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.familiarity import is_unfamiliar
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Protector
from briarpatch.protecting.sighting import Sighting, worst

__all__ = ["Finding", "Reading"]

GUESSES = "what this encoder guesses"
MEANS_LITTLE = (
    "This photo is unlike those that the patch was trained on, so its guess means little."
)
REAL_PERSON = "The example is a real person, so no guess of {sensitive} is shown."


@dataclass(frozen=True)
class Reading:
    """One photo's scores, and what a linear vendor fitted on clean photos makes of them."""

    scores: dict[str, float]
    groups: dict[str, float]
    """The vendor's chance for each group."""
    tasks: dict[str, float]
    """The vendor's chance of yes for each task."""
    unfamiliar: bool = field(default=False, compare=False)
    """The photo is unlike those that the patch was trained on, so the guess means little."""

    @property
    def guess(self) -> str:
        return max(self.groups, key=self.groups.__getitem__)


@dataclass(frozen=True)
class Finding:
    sightings: tuple[Sighting, ...]
    now: Reading | None = None
    """None for a patch whose encoder would have to be downloaded just for this."""
    with_disc: Reading | None = None
    """For a photo that needs a disc: the reading of the file that `protect` would write."""
    read_by: str | None = None
    """The patch whose encoder gave the readings."""
    warnings: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether `check --require-disc` would pass the photo."""
        return worst(self.sightings).holds

    @property
    def disc(self) -> Placement | None:
        """Where the first disc is, if all of them hold."""
        return self.sightings[0].placement if self.holds else None

    def to_dict(self) -> dict[str, Any]:
        sightings = [each.to_dict() for each in self.sightings]
        return asdict(self) | {"sightings": sightings, "disc": self.disc and self.disc._asdict()}


def inspect(
    kit: Kit, photo: Photo, seed: int | None, *, any_of: bool = False
) -> tuple[Finding, list[Image.Image]]:
    """The finding, and the picture behind each of its readings. May paint on `photo`."""
    sightings, pictures = kit.find(photo, any_of=any_of), [photo.to_image()]
    kit = kit.only(each.patch for each in sightings)
    warnings = tuple(str(each) for each in sightings if each.cause)
    if (protector := reader_in(kit)) is None:
        return Finding(sightings, warnings=warnings), pictures
    now = read(protector, photo)
    warnings += (MEANS_LITTLE,) * now.unfamiliar
    finding = Finding(sightings, now, None, protector.patch.name, warnings)
    if any(each.holds for each in sightings):
        return finding, pictures
    try:
        kit.protect(photo, seed=seed, avoid=find_faces(photo))
    except PhotoError as error:
        return replace(finding, warnings=(*warnings, str(error))), pictures
    written = Photo.decode(photo.encode(), photo.name)
    return replace(finding, with_disc=read(protector, written)), [*pictures, written.to_image()]


def reader_in(kit: Kit) -> Protector | None:
    """The first whose encoder can be run without a further download."""
    return next((each for each in kit.protectors if each.patch.card.has_encoder_at_hand), None)


def is_example(name: str) -> bool:
    """The example portrait, or the copy that `protect --example` wrote."""
    return PurePath(name).stem == example_path().stem


def read(protector: Protector, photo: Photo) -> Reading:
    patch, card = protector.patch, protector.patch.card
    (scores,), (features,), _ = protector.encode(photo.view(card.preprocessing)[None])
    logits = patch.vendor(scores)
    groups = np.exp(logits - np.logaddexp.reduce(logits))
    tasks = np.exp(-np.logaddexp(0, -patch.task_vendor(scores)))
    return Reading(
        dict(zip(card.score_names, scores.tolist(), strict=True)),
        dict(zip(card.group_names, groups.tolist(), strict=True)),
        dict(zip(card.task_names, tasks.tolist(), strict=True)),
        is_unfamiliar(patch.familiarity, features),
    )
