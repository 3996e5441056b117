"""A vision transformer, said in one way whichever library the model comes from.

The adapters in `families` build it from a model's own layers, so it shares the model's weights.
"""

import math
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

EVERY_TOKEN, CLASS_TOKEN = slice(None), slice(1)


class Block(nn.Module):
    """Attention, then a two-layer network, each behind a layer norm and beside a shortcut."""

    def __init__(
        self,
        *,
        heads: int,
        attention_norm: nn.Module,
        projections: Sequence[nn.Module],
        merge: nn.Module,
        network_norm: nn.Module,
        widen: nn.Module,
        activation: nn.Module,
        narrow: nn.Module,
        attention_gain: Tensor | None = None,
        network_gain: Tensor | None = None,
    ) -> None:
        """`projections` give query, key and value: three layers, or one for all three."""
        super().__init__()
        self.heads, self.attention_norm, self.network_norm = heads, attention_norm, network_norm
        self.projections, self.merge = nn.ModuleList(projections), merge
        self.widen, self.activation, self.narrow = widen, activation, narrow
        self.attention_gain, self.network_gain = attention_gain, network_gain

    def forward(
        self, tokens: Tensor, queries: slice = EVERY_TOKEN, favour: Tensor | None = None
    ) -> Tensor:
        """The `queries` of N×T×D tokens, after this block."""
        attention, values = self.attend(tokens, queries, favour)
        merged = self.merge((attention @ values).transpose(1, 2).flatten(2))
        tokens = _some(tokens, queries) + _times(self.attention_gain, merged)
        hidden = self.activation(self.widen(self.network_norm(tokens)))
        return tokens + _times(self.network_gain, self.narrow(hidden))

    def attend(
        self, tokens: Tensor, queries: slice = EVERY_TOKEN, favour: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """For each head, how much each query takes from each token, and what it takes.

        `favour` is added to the logit of each token.
        """
        normed = self.attention_norm(tokens)
        parts = [projection(normed) for projection in self.projections]
        query, key, value = (
            part.unflatten(2, (self.heads, -1))
            for part in (parts if len(parts) == 3 else parts[0].chunk(3, dim=2))
        )
        likeness = _some(query, queries).transpose(1, 2) @ key.permute(0, 2, 3, 1)
        logits = likeness * key.shape[3] ** -0.5
        return (logits if favour is None else logits + favour).softmax(-1), value.transpose(1, 2)


class ClassToken(nn.Module):
    def forward(self, tokens: Tensor) -> Tensor:
        return tokens[:, 0]


class Transformer(nn.Module):
    """Normalised images of one size to their embedding."""

    resize: Tensor | None

    def __init__(
        self,
        *,
        size: int,
        embed: nn.Conv2d,
        leading: Sequence[Tensor],
        positions: Tensor,
        blocks: Sequence[Block],
        norm: nn.Module,
        pool: nn.Module,
        pools: slice,
        first_norm: nn.Module | None = None,
        antialias: bool = False,
        resists: bool = False,
    ) -> None:
        """`leading` are the class token and the registers, if any. `pool` reads the tokens `pools`.

        `positions` are those of a square grid, after those of as many leading tokens as have one.
        A model that `resists` gives way only to a fine and loud carrier, as CLIP and SigLIP do.
        """
        super().__init__()
        self.size, self.patch_size, self.resists = size, embed.stride[0], resists
        self.embed, self.leading, self.positions = embed, nn.ParameterList(leading), positions
        self.first_norm, self.blocks = first_norm or nn.Identity(), nn.ModuleList(blocks)
        self.norm, self.pool, self.pools, self.antialias = norm, pool, pools, antialias

        stored = math.isqrt(positions.shape[-2])
        resize = functional.interpolate(
            torch.eye(stored)[None, None],
            (self.across, stored),
            mode="bicubic",
            antialias=antialias,
        )
        self.register_buffer("resize", None if stored == self.across else resize[0, 0])

    @property
    def across(self) -> int:
        """How many patches fit along a side."""
        return int(self.size // self.patch_size)

    def at_size(self, size: int, pool: nn.Module) -> Self:
        """The same weights on images of another size, with a `pool` that reads every token."""
        return type(self)(
            size=size,
            embed=self.embed,
            leading=list(self.leading),
            positions=self.positions,
            blocks=self.each_block(),
            norm=self.norm,
            pool=pool,
            pools=EVERY_TOKEN,
            first_norm=self.first_norm,
            antialias=self.antialias,
        )

    def each_block(self) -> list[Block]:
        return [block for block in self.blocks if isinstance(block, Block)]

    def forward(self, images: Tensor) -> Tensor:
        embedding: Tensor = self.pool(self.run(images, self.pools))
        return embedding

    def run(self, images: Tensor, queries: slice = EVERY_TOKEN) -> Tensor:
        """The last layer's tokens."""
        tokens = self.first_norm(self.tokenise(images))
        for block in self.blocks[:-1]:
            tokens = block(tokens)
        last: Tensor = self.norm(self.blocks[-1](tokens, queries))
        return last

    def tokenise(self, images: Tensor) -> Tensor:
        """The leading tokens, then one for each patch, row by row."""
        patches = self.embed(images).flatten(2).mT
        count, _, width = patches.shape
        leading = [token.view(1, -1, width).expand(count, -1, -1) for token in self.leading]
        tokens = torch.cat([*leading, patches], 1)
        return tokens + self._positions(tokens.shape[1] - patches.shape[1])

    def _positions(self, leading: int) -> Tensor:
        """Resized by products with a small matrix, which every runtime folds into a constant."""
        width = self.positions.shape[-1]
        rows = self.positions.view(-1, width)
        stored = math.isqrt(len(rows))
        placed = len(rows) - stored**2
        if self.resize is None and placed == leading:
            return self.positions
        grid = rows[placed:]
        if self.resize is not None:
            grid = (self.resize @ grid.reshape(stored, -1)).view(self.across, stored, width)
            grid = (self.resize @ grid).view(-1, width)
        parts = [rows[:placed], rows.new_zeros(leading - placed, width), grid]
        return torch.cat([part for part in parts if len(part)])


def _some(tokens: Tensor, which: slice) -> Tensor:
    """An exported graph would keep a slice that takes everything."""
    return tokens if which == EVERY_TOKEN else tokens[:, which]


def _times(gain: Tensor | None, tokens: Tensor) -> Tensor:
    return tokens if gain is None else gain * tokens
