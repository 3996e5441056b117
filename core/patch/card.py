"""What a patch is for and how it was made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import Positions
from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import BetweenLoaders, Preprocessing

MAX_NOISE = 4096
NEAR_CHANCE = 0.6
"""An attacker whose AUC is over this was not held."""
LEAST_EFFECT = 0.2
"""The share of the vendor's lead over chance that a patch must take away."""
LEAST_SCALE, MOST_SCALE = 0.875, 16
MODEL_NAMES = {
    "hf:facebook/dinov2-small": "DINOv2-small",
    "hf:google/siglip-base-patch16-224": "SigLIP",
    "open_clip:ViT-B-32-quickgelu/openai": "CLIP",
    "timm:resnet18.a1_in1k": "ResNet-18",
}


def model_name(spec: str) -> str:
    return MODEL_NAMES.get(spec.partition("@")[0], spec)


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
    least_scale: float = LEAST_SCALE
    """The fewest pixels of a photo, for each pixel of the view, that hold a carrier's pattern."""

    def __post_init__(self) -> None:
        if not 0 <= self.noise <= MAX_NOISE:
            raise ValueError(f"no generator takes {self.noise} random numbers")
        if not 0 <= (self.tolerance or 0) <= self.preprocessing.size:
            raise ValueError(f"no disc has a tolerance of {self.tolerance} pixels")
        if not 0 <= self.least_scale <= MOST_SCALE:
            raise ValueError(f"no disc needs {self.least_scale} pixels for each of the view's")

    @property
    def disc_preprocessing(self) -> Preprocessing:
        """Of the view in which the disc lies exactly at its trained positions.

        A disc with some tolerance spends it on serving loaders that round differently.
        """
        return BetweenLoaders(**vars(self.preprocessing)) if self.tolerance else self.preprocessing

    def region(self, width: int, height: int) -> Box:
        """The part of a photo that the disc is placed in."""
        return self.disc_preprocessing.region(width, height)

    @property
    def needs_the_grid(self) -> bool:
        """Whether the disc works only where it meets the encoder's patches as in training."""
        return bool(self.carried)

    @property
    def least_side(self) -> int:
        """The shortest side of a photo on which the disc can work. 0 for any."""
        return math.ceil(self.least_scale * self.preprocessing.resize) if self.needs_the_grid else 0

    @property
    def has_encoder_at_hand(self) -> bool:
        """Whether the encoder needs no weights from the hub but those that protecting needs."""
        return self.hub_weights in (None, (self.reader or self).hub_weights)

    @property
    def model_name(self) -> str:
        """The encoder, as people call it."""
        return model_name(self.encoder)

    @property
    def output(self) -> str:
        """What the vendor gets of the encoder."""
        return "embedding" if self.carried else "scores"

    @property
    def target(self) -> str:
        """What the disc works against, in plain words."""
        if self.carried:
            return self.model_name
        return f"only {len(self.score_names)} scores of {self.model_name}"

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
    def fed_names(self) -> list[str]:
        """The scores that the generator is fed."""
        return self.carried or self.score_names

    @property
    def exposure(self) -> str:
        """What the vendor gets, in words that follow "its"."""
        names, most = self.score_names, 4
        if self.carried:
            return f"embedding ({len(names)} numbers)"
        more = f" and {len(names) - most} more" if len(names) > most else ""
        return f"scores ({', '.join(names[:most])}{more})"
