"""A transformer rebuilt for the one gradient that training needs: that of its input.

Every norm's and shortcut's gain is folded into a neighbouring product, and no product keeps its
input for the backward pass.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from briarpatch.encoders.transformer import Block, Transformer
from briarpatch.encoders.window import Window

CELLS_ACROSS = 4
"""A sketch keeps one token for each cell of this grid."""
SLIVER = 2
"""A patch with no more than this many pixels inside a window counts as outside."""


class FrozenTransformer(nn.Module):
    """Takes float32 images of one size. The shortcuts stay in float32 at any precision."""

    start: Tensor

    def __init__(self, source: Transformer, dtype: torch.dtype) -> None:
        super().__init__()
        self.patch_size, self.across, self.pools = source.patch_size, source.across, source.pools
        self.embed = _Product(source.embed.weight.flatten(1), None, dtype)
        self.register_buffer("start", source.tokenise(torch.zeros(1, 3, source.size, source.size)))
        self.leading = self.start.shape[1] - self.across**2
        self.blocks = nn.ModuleList(_folded(block, dtype) for block in source.each_block())
        self.first_norm, self.norm, self.pool = copy.deepcopy(
            (source.first_norm, source.norm, source.pool)
        )

    def forward(self, images: Tensor) -> Tensor:
        embedding: Tensor = self.pool(self._through(self.blocks, self._tokenise(images)))
        return embedding

    def sketch(self, images: Tensor, window: Window) -> Tensor:
        """Nearly `forward`, if a disc in `window` has its grip, from a quarter of the work.

        After the first block the tokens outside the window are then much alike. So those of each
        cell are merged into their mean, which counts for as many as it stands for.
        """
        if self.across < 2 * CELLS_ACROSS:  # too few tokens to gain from merging
            return self.forward(images)
        cell = torch.arange(self.across) * CELLS_ACROSS // self.across
        cells = functional.pad((cell[:, None] * CELLS_ACROSS + cell).flatten(), (self.leading, 0))
        is_kept = self._inside(window) | (torch.arange(len(cells)) < self.leading)
        names = torch.where(is_kept, torch.arange(-len(cells), 0), cells).to(images.device)
        _, merged_into, counts = names.unique(return_inverse=True, return_counts=True)
        means = functional.one_hot(merged_into).T / counts[:, None]
        tokens = means @ self.blocks[0](self._tokenise(images))
        tokens = self._through(self.blocks[1:], tokens, counts.log().to(self.embed.weight.dtype))
        embedding: Tensor = self.pool(tokens[:, merged_into[self.pools]])
        return embedding

    def first_block(
        self, images: Tensor, every: int, window: Window | None = None, favour: float = 0
    ) -> Tensor:
        """`every` nth token after one block, scaled to a variance of one.

        `favour` is added to the attention logits of the tokens in `window`.
        """
        favours = (favour * self._inside(window)).to(self.embed.weight) if window else None
        tokens = self.blocks[0](self._tokenise(images), slice(None, None, every), favours)
        return functional.layer_norm(tokens, tokens.shape[2:])

    def _inside(self, window: Window) -> Tensor:
        step, inside = self.patch_size, torch.zeros(self.across, self.across, dtype=torch.bool)
        top, left = (max(0, (edge + SLIVER) // step) for edge in (window.top, window.left))
        bottom, right = (-((SLIVER - edge) // step) for edge in (window.bottom, window.right))
        inside[top:bottom, left:right] = True
        return functional.pad(inside.flatten(), (self.leading, 0))

    def _tokenise(self, images: Tensor) -> Tensor:
        step, side = self.patch_size, self.patch_size * self.across
        squares = images[..., :side, :side].unflatten(3, (-1, step)).unflatten(2, (-1, step))
        rows = squares.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)
        patches = self.embed(rows.to(self.embed.weight.dtype))
        tokens: Tensor = self.first_norm(
            self.start + functional.pad(patches, (0, 0, self.leading, 0))
        )
        return tokens

    def _through(self, blocks: nn.Module, tokens: Tensor, favour: Tensor | None = None) -> Tensor:
        """The tokens that are pooled."""
        every = list(blocks.children())
        for block in every[:-1]:
            tokens = block(tokens, favour=favour)
        last: Tensor = self.norm(every[-1](tokens, self.pools, favour) if every else tokens)
        return last


def _folded(source: Block, dtype: torch.dtype) -> Block:
    def after(norm: Any, layer: Any) -> tuple[Tensor, Tensor]:
        return layer.weight * norm.weight, layer(norm(torch.zeros_like(norm.weight)))

    def before(layer: Any, gain: Tensor | None) -> tuple[Tensor, Tensor]:
        gain = torch.ones(layer.out_features) if gain is None else gain
        return layer.weight * gain[:, None], layer(torch.zeros(layer.in_features)) * gain

    parts = [after(source.attention_norm, projection) for projection in source.projections]
    weight, bias = map(torch.cat, zip(*parts, strict=True))
    return Block(
        heads=source.heads,
        attention_norm=_BareNorm(source.attention_norm, dtype),
        projections=[_Product(weight, bias, dtype)],
        merge=_Product(*before(source.merge, source.attention_gain), dtype),
        network_norm=_BareNorm(source.network_norm, dtype),
        widen=_Product(*after(source.network_norm, source.widen), dtype),
        activation=source.activation,
        narrow=_Product(*before(source.narrow, source.network_gain), dtype),
    )


class _BareNorm(nn.Module):
    """A norm without its gain and bias."""

    def __init__(self, source: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.epsilon, self.dtype = source.eps, dtype

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.layer_norm(tokens.to(self.dtype), tokens.shape[2:], eps=self.epsilon)


class _Product(nn.Module):
    weight: Tensor
    transposed: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.register_buffer("weight", weight.to(dtype).contiguous())
        self.register_buffer("transposed", weight.T.to(dtype).contiguous())
        self.register_buffer("bias", None if bias is None else bias.to(dtype))

    def forward(self, tokens: Tensor) -> Any:
        return _FrozenProduct.apply(tokens, self)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tokens: Tensor, layer: _Product) -> Tensor:
        ctx.layer = layer
        return _multiply(tokens, layer.weight, layer.bias)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return _multiply(upstream, ctx.layer.transposed, None), None


def _multiply(tokens: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A convolution runs on oneDNN, which can be twice as fast as the BLAS behind `linear`."""
    if tokens.is_cuda:
        return functional.linear(tokens, weight, bias)
    count, length, width = tokens.shape
    pixels = tokens.reshape(length, count, 1, width).permute(0, 3, 1, 2)
    product = functional.conv2d(pixels, weight[:, :, None, None], bias)
    return product.permute(0, 2, 3, 1).reshape(count, length, -1)
