"""Whether a carrier can hold an encoder, as the grip foretells it."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from briarpatch.errors import BriarPatchError

if TYPE_CHECKING:
    from briarpatch.encoders.encoder import Encoder

__all__ = ["Forecast", "NoGripError"]


class NoGripError(BriarPatchError):
    """No carrier can hold this encoder, so none was trained."""


@dataclass(frozen=True)
class Forecast:
    holds: bool
    verdict: str
    grip: float | None = None
    """How much the first block's output still changes with the photo. With no disc it is 1."""
    seconds: float | None = None
    """How long the whole run would take on this machine."""

    @classmethod
    def without_transformer(cls, encoder: "Encoder") -> Self:
        return cls(
            False,
            f"A carrier cannot hold {encoder.spec}: it {encoder.why_no_transformer}. A carrier "
            "needs the attention of a DINOv2, ViT, CLIP or SigLIP from Transformers, timm or "
            "open_clip.",
        )

    @classmethod
    def measured(cls, encoder: "Encoder", grip: float, loosest: float, seconds: float) -> Self:
        holds = grip <= loosest
        verdict = (
            f"A carrier {'can' if holds else 'cannot'} hold {encoder.spec}: with the disc, its "
            f"first block's output changes {grip:.1%} as much with the photo as without, and the "
            f"limit is {loosest:.0%}."
        )
        if holds:
            verdict += f" Training will take about {math.ceil(seconds / 60)} min on this machine."
        return cls(holds, verdict, grip, seconds)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
