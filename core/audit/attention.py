"""Where the tokens look that make a transformer's embedding, without and with the disc.

An audit leaves this out: it takes the encoder in PyTorch, and a patch file must never be able to
name Python code that is then run.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from briarpatch.arrays import Floats
from briarpatch.audit.attackers.tampering import distances_to_tokens
from briarpatch.audit.copies import protected_copies
from briarpatch.audit.findings import Change
from briarpatch.disc.geometry import Placement
from briarpatch.encoders.encoder import Encoder
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.progress import track
from briarpatch.protecting.protector import Protector, Settled
from briarpatch.stats.estimates import rounded


@dataclass(frozen=True)
class Attention:
    photos: int
    maps: Change[list[list[float]]]
    """Each patch token's share of the attention, over all photos, layers and heads."""
    on_disc: Change[float]
    """The share of the tokens that the disc touches, taken together."""
    disc: tuple[float, float, float]
    """Its centre and its radius, in widths of the view."""


def measure_attention(encoder: Encoder, patch: Patch, photos: Sequence[Path]) -> Attention:
    """Every photo gets its disc where the first one did, so that the maps can be averaged."""
    protector, card = Protector(patch), patch.card
    first = next(protected_copies(protector, photos[0], [0])).disc.placement
    region = card.region(*Photo.open(photos[0]).size)
    x, y = (first.x - region.x) / region.width, (first.y - region.y) / region.height

    maps = []
    for path in track(photos, "Following the attention", len(photos)):
        clean = Photo.open(path)
        own = card.region(*clean.size)
        radius = card.positions.radius(own)
        centre = own.x + x * own.width, own.y + y * own.height
        place = Placement(*centre, radius, first.angle, own.aspect)
        (copy,) = protected_copies(protector, path, [0], Settled(placement=place))
        maps.append([_attention(encoder, photo) for photo in (clean, copy.open())])
    means = np.mean(maps, axis=0)
    touched = distances_to_tokens(means.shape[1:], region, first) < first.radius
    return Attention(
        len(photos),
        Change(*rounded(means)),
        Change(*rounded(means[:, touched].sum(1))),
        tuple(rounded([x, y, first.radius / region.height])),
    )


@torch.inference_mode()
def _attention(encoder: Encoder, photo: Photo) -> Floats:
    """Rows×columns shares, which leave out what is taken from the leading tokens."""
    if (transformer := encoder.transformer) is None:
        raise BriarPatchError(f"{encoder.spec} is not a plain vision transformer")
    view = torch.tensor(photo.view(encoder.preprocessing))
    tokens = transformer.first_norm(transformer.tokenise(encoder.normalise(view[None])))
    across, layers = transformer.across, []
    for block in transformer.each_block():
        layers.append(block.attend(tokens, transformer.pools)[0][0].mean(1)[:, -(across**2) :])
        tokens = block(tokens)
    taken = torch.cat(layers).sum(0)
    return np.asarray((taken / taken.sum()).view(across, across).numpy())
