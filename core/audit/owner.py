"""The data owner, who turns a photo's view into what the vendor gets."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import onnx

from briarpatch.arrays import Floats, Pixels
from briarpatch.photos import Photo
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.protecting.protector import Encoding, Protector

Layers = dict[str, Floats]
"""The "scores" that the vendor gets, and whichever other layers of the encoder can be read."""


@dataclass(frozen=True)
class Owner:
    encoder: str
    preprocessing: Preprocessing
    score_names: list[str]
    sends_embedding: bool
    """Whether the scores are the encoder's whole embedding."""
    run: Callable[[Pixels], Layers]

    @classmethod
    def of_patch(cls, protector: Protector) -> Self:
        card = protector.patch.card
        offered = onnx.load_from_string(protector.patch.encoder.onnx).graph.output
        layers = (*Encoding._fields, *({"tokens"} & {output.name for output in offered}))

        def run(view: Pixels) -> Layers:
            batches = protector.run_encoder(view[None], *layers)
            return {name: batch[0] for name, batch in zip(layers, batches, strict=True)}

        return cls(card.encoder, card.preprocessing, card.score_names, bool(card.carried), run)

    @classmethod
    def of_encoder(cls, spec: str, view: str | None = None) -> Self:
        """One who sends this encoder's features."""
        from briarpatch.audit.attackers.transfer import OtherEncoder  # it alone needs PyTorch

        encoder = OtherEncoder(spec)
        preprocessing, names = encoder.preprocessing.with_view(view), numbered(encoder.width)
        return cls(spec, preprocessing, names, True, lambda view: {"scores": encoder(view)})

    def remembering(self) -> Self:
        """For the versions of one photo, many of which give the very same view."""
        seen: dict[bytes, Layers] = {}

        def run(view: Pixels) -> Layers:
            if (key := fingerprint(view)) not in seen:
                seen[key] = self.run(view)
            return seen[key]

        return replace(self, run=run)

    def read(self, photo: Photo | Pixels) -> Layers:
        return self.run(photo.view(self.preprocessing) if isinstance(photo, Photo) else photo)

    def scores(self, photo: Photo | Pixels) -> Floats:
        return self.read(photo)["scores"]


def fingerprint(numbers: Pixels | Floats) -> bytes:
    return hashlib.sha256(numbers.tobytes()).digest()


def numbered(count: int) -> list[str]:
    """Names for the numbers of an embedding."""
    return [f"number {index}" for index in range(count)]
