"""The patches that a visitor can choose between."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from briarpatch.errors import BriarPatchError
from briarpatch.patch import SHIPPED, Patch, load_patches
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Protector

OWN = "own"


def own_patch(path: Path) -> Protector:
    return _protector(Patch.from_bytes(path.read_bytes(), path.name))


class Choices:
    """The shipped patches and one from `--patch`, which a visitor's own replaces for them."""

    def __init__(self, sources: Sequence[str]) -> None:
        patches = load_patches(sources, weak_patch=True)
        own = [patch for patch in patches if patch.name not in SHIPPED]
        if len(own) > 1:
            raise BriarPatchError("The demo takes one patch of your own, beside the shipped ones")
        self._given = _protector(own[0]) if own else None
        self.default = [patch.name if patch.name in SHIPPED else OWN for patch in patches]
        _ = self.kit(self.default, None).provider  # any download or failure comes before the page

    def titles(self, own: Protector | None) -> dict[str, str]:
        """A patch goes by the model that it is for."""
        titles = {name: _title(_shipped(name).patch) for name in SHIPPED}
        return titles | ({OWN: "Your patch"} if own or self._given else {})

    def kit(self, names: Sequence[str], own: Protector | None) -> Kit:
        if not names:
            raise BriarPatchError("Choose at least one model.")
        return Kit.of(self._get(name, own or self._given) for name in names)

    def _get(self, name: str, own: Protector | None) -> Protector:
        if name in SHIPPED:
            return _shipped(name)
        if own is None:
            raise BriarPatchError("Your patch is not loaded. Load it on the Evidence tab.")
        return own


def _title(patch: Patch) -> str:
    card = patch.card
    if card.needs_the_grid:
        return card.model_name
    return f"{len(card.score_names)} scores of {card.model_name} ({patch.name})"


def _protector(patch: Patch) -> Protector:
    return Protector(patch, threads=1)  # as `protect` runs it, for the same bits


@cache
def _shipped(name: str) -> Protector:
    return _protector(Patch.load(name))
