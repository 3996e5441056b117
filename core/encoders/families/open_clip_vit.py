"""CLIP from open_clip. Its embedding is the class token after the projection."""

from typing import Any

from torch import Tensor, nn

from briarpatch.encoders.families import adapts
from briarpatch.encoders.layers import linear
from briarpatch.encoders.transformer import CLASS_TOKEN, Block, Transformer


@adapts("open_clip.VisionTransformer")
def open_clip_vit(model: Any, size: int) -> Transformer:
    return Transformer(
        size=size,
        embed=model.conv1,
        leading=[model.class_embedding],
        positions=model.positional_embedding,
        first_norm=model.ln_pre,
        blocks=list(map(_block, model.transformer.resblocks)),
        norm=model.ln_post,
        pool=_Projection(model.proj),
        pools=CLASS_TOKEN,
        resists=True,
    )


class _Projection(nn.Module):
    """Not a linear layer, whose transposed matrix could not be borrowed from the hub."""

    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.matrix = matrix

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens[:, 0] @ self.matrix


def _block(layer: Any) -> Block:
    return Block(
        heads=layer.attn.num_heads,
        attention_norm=layer.ln_1,
        projections=[linear(layer.attn.in_proj_weight, layer.attn.in_proj_bias)],
        merge=layer.attn.out_proj,
        attention_gain=getattr(layer.ls_1, "gamma", None),
        network_norm=layer.ln_2,
        widen=layer.mlp.c_fc,
        activation=layer.mlp.gelu,
        narrow=layer.mlp.c_proj,
        network_gain=getattr(layer.ls_2, "gamma", None),
    )
