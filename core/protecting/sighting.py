"""What looking for a patch's disc on a photo has shown."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from briarpatch.disc.geometry import Placement

__all__ = ["Sighting"]

State = Literal["holds", "lost", "none"]
Cause = Literal["cropped", "turned", "too small", "degraded"]

_EXPLANATIONS: dict[Cause, str] = {
    "cropped": "the photo was cropped or padded, or the disc was painted for another view",
    "turned": "the photo was turned",
    "too small": "the photo is too small",
    "degraded": "the photo was compressed, blurred or recoloured too much",
}


@dataclass(frozen=True)
class Sighting:
    patch: str
    """The name of the patch whose disc was looked for."""
    placement: Placement | None = None
    cause: Cause | None = None
    """Why a disc that is there does nothing."""

    @property
    def state(self) -> State:
        return "lost" if self.cause else "holds" if self.placement else "none"

    @property
    def holds(self) -> bool:
        return self.state == "holds"

    def to_dict(self) -> dict[str, Any]:
        disc = self.placement and self.placement._asdict()
        return {"patch": self.patch, "state": self.state, "cause": self.cause, "disc": disc}

    def __str__(self) -> str:
        if self.cause:
            return f"the {self.patch} disc is there and does nothing: {_EXPLANATIONS[self.cause]}"
        return f"the {self.patch} disc holds" if self.placement else f"no {self.patch} disc"


def worst(sightings: Iterable[Sighting]) -> Sighting:
    """The one that speaks for a photo, which passes only if all of its discs hold."""
    return min(sightings, key=lambda each: ("none", "lost", "holds").index(each.state))


@dataclass
class Count:
    """Over the photos of a shard or the frames of a clip."""

    states: Counter[State] = field(default_factory=Counter)
    sightings: tuple[Sighting, ...] = ()
    """Of the first one whose disc does nothing, or else the first that has a disc."""

    def add(self, sightings: tuple[Sighting, ...]) -> None:
        state = worst(sightings).state
        is_news = not self.states[state] and state != "none" and not self.states["lost"]
        if is_news or not self.sightings:
            self.sightings = sightings
        self.states[state] += 1
