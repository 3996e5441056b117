"""What a patch is for and how it was made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import Positions
from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import Preprocessing

MAX_NOISE = 4096
LEAST_EFFECT = 0.2
"""The share of the vendor's lead over chance that a patch must take away."""


def auc_keys(attributes: Sequence[str]) -> dict[str, str]:
    """How each attribute's AUC is named in `Card.validation`, after "clean_" or "patched_"."""
    first, *others = attributes
    return {first: "auc"} | {name: f"auc:{name}" for name in others}


@dataclass(frozen=True)
class ReaderCard:
    """The model that reads a carrier's tasks from the photo, whatever the owner's encoder is."""

    encoder: str
    hub_weights: HubWeights | None
    preprocessing: Preprocessing


@dataclass(frozen=True)
class Card:
    method: str
    encoder: str
    hub_weights: HubWeights | None
    preprocessing: Preprocessing
    positions: Positions
    score_names: list[str]
    """What the vendor gets: a few scores, or each number of an embedding."""
    sensitive: str
    group_names: list[str]
    task_names: list[str]
    only: str | None = None
    """The one group that is meant to use the patch, if it is not for everybody."""
    training: dict[str, Any] = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    carried: list[str] = field(default_factory=list)
    """The scores that the patch's own reader gives its generator. Empty if it has no reader."""
    noise: int = 0
    """How many standard normal numbers the generator takes beside the scores."""
    also_sensitive: list[str] = field(default_factory=list)
    """Further attributes that it was trained to hide."""
    tolerance: float | None = None
    """How many pixels of the view a carrier may lie off its place. None for other methods."""
    reader: ReaderCard | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.noise <= MAX_NOISE:
            raise ValueError(f"no generator takes {self.noise} random numbers")
        if not 0 <= (self.tolerance or 0) <= self.preprocessing.size:
            raise ValueError(f"no disc has a tolerance of {self.tolerance} pixels")

    def region(self, width: int, height: int) -> Box:
        """The part of a photo that the disc is placed in.

        A disc with some tolerance spends it on serving loaders that round differently.
        """
        if self.tolerance:
            return self.preprocessing.middle_region(width, height)
        return self.preprocessing.region(width, height)

    @property
    def fed_preprocessing(self) -> Preprocessing:
        """Of the view from which the generator's scores are worked out."""
        return self.reader.preprocessing if self.reader else self.preprocessing

    @property
    def is_weak(self) -> bool:
        """Whether it was measured to take away too little of the vendor's lead on an attribute."""
        figures = self.validation
        pairs = [
            (figures[f"clean_{key}"], figures[f"patched_{key}"])
            for key in auc_keys(self.attributes).values()
            if {f"clean_{key}", f"patched_{key}"} <= figures.keys()
        ]
        return any(
            clean > 0.5 and clean - patched < LEAST_EFFECT * (clean - 0.5)
            for clean, patched in pairs
        )

    @property
    def attributes(self) -> list[str]:
        """All that it was trained to hide."""
        return [self.sensitive, *self.also_sensitive]

    @property
    def protects_embedding(self) -> bool:
        """Whether the vendor gets the encoder's whole embedding, and not a few scores."""
        return bool(self.carried)

    @property
    def fed_names(self) -> list[str]:
        """The scores that the generator is fed."""
        return self.carried or self.score_names

    @property
    def exposure(self) -> str:
        """What the vendor gets, in words that follow "its"."""
        names, most = self.score_names, 4
        if self.protects_embedding:
            return f"embedding ({len(names)} numbers)"
        more = f" and {len(names) - most} more" if len(names) > most else ""
        return f"scores ({', '.join(names[:most])}{more})"
