"""What a user wants to know of a patch before choosing it."""

import os
from dataclasses import asdict, dataclass
from typing import Any

from briarpatch.patch.card import Card, model_name
from briarpatch.patch.file import Patch, find_patch
from briarpatch.patch.published import measured


@dataclass(frozen=True)
class Description:
    name: str
    method: str
    encoder: str
    exposure: str
    sensitive: list[str]
    tasks: list[str]
    only: str | None
    area: float
    validation: dict[str, float]
    file_bytes: int
    download_bytes: int | None
    """Of the weights that protecting borrows from the hub. None if it is not known."""
    model: str
    reader: str
    """The model whose weights those are."""
    measured_on: str
    sha256: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def describe_patch(source: str | os.PathLike[str]) -> Description:
    patch = Patch.load(source)
    card = patch.card
    return Description(
        os.fspath(source),
        card.method,
        card.encoder,
        card.exposure,
        card.attributes,
        card.task_names,
        card.only,
        card.positions.area,
        measured(patch).figures,
        find_patch(source).stat().st_size,
        _download_bytes(card),
        card.model_name,
        model_name((card.reader or card).encoder),
        measured(patch).on,
        patch.digest,
    )


def _download_bytes(card: Card) -> int | None:
    return card.training.get("download_bytes") if (card.reader or card).hub_weights else 0
