"""The figures that the product quotes for a patch."""

from functools import cache
from pathlib import Path

import msgspec

from briarpatch.patch.file import Patch


class Measured(msgspec.Struct, frozen=True):
    on: str
    """Which photos, in words."""
    figures: dict[str, float]
    """With the keys of `Card.validation`."""


def measured(patch: Patch) -> Measured:
    """For a shipped patch, those of docs/results.md. For any other, its training's own."""
    figures = patch.card.validation
    own = Measured(f"{figures.get('photos', 0):,.0f} photos held out from training", figures)
    return _published().get(patch.digest, own)


@cache
def _published() -> dict[str, Measured]:
    content = (Path(__file__).with_name("shipped") / "published.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, Measured])
