"""The light model that reads a carrier's tasks from the photo, whatever the owner's encoder is."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.loading import load_encoder

LIGHT_READER = "hf:facebook/dinov2-small"
SHRINK = 2
ZOOMS = (1, 7 / 5)
"""A reader may leave out the rim of the view, to see its middle more sharply."""


class _ClassAndMean(nn.Module):
    """The mean of the patch tokens makes up for some of the detail that a small view loses."""

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)


def is_light_reader(model: Encoder) -> bool:
    """With the hub's weights, by whose names `LightReader` finds its layers."""
    pool = model.transformer and model.transformer.pool
    return isinstance(pool, _ClassAndMean) and model.hub_weights is not None


def light_readers() -> list[Encoder]:
    """On a view of half the size, which has a quarter of the tokens. They differ in their zoom."""
    whole = load_encoder(LIGHT_READER)
    assert whole.transformer, whole.why_no_transformer
    full = whole.preprocessing
    network = whole.transformer.at_size(full.size // SHRINK, _ClassAndMean())
    small = replace(whole, backbone=network, transformer=network)
    views = (replace(full, size=network.size, resize=int(z * full.resize / SHRINK)) for z in ZOOMS)
    return [replace(small, preprocessing=view) for view in views]
