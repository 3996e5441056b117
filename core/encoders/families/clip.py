"""CLIP from Transformers. Its embedding is the class token after the projection."""

from typing import Any

from torch import nn

from briarpatch.encoders.families import adapts
from briarpatch.encoders.transformer import CLASS_TOKEN, Block, ClassToken, Transformer


@adapts(
    "transformers.CLIPModel",
    "transformers.CLIPVisionModelWithProjection",
    "transformers.CLIPVisionModel",
)
def clip(model: Any, size: int) -> Transformer:
    tower = getattr(model, "vision_model", model)
    return Transformer(
        size=size,
        embed=tower.embeddings.patch_embedding,
        leading=[tower.embeddings.class_embedding],
        positions=tower.embeddings.position_embedding.weight,
        first_norm=tower.pre_layrnorm,
        blocks=list(map(clip_block, tower.encoder.layers)),
        norm=tower.post_layernorm,
        pool=nn.Sequential(ClassToken(), getattr(model, "visual_projection", nn.Identity())),
        pools=CLASS_TOKEN,
        resists=True,
    )


def clip_block(layer: Any) -> Block:
    attention, network = layer.self_attn, layer.mlp
    return Block(
        heads=attention.config.num_attention_heads,
        attention_norm=layer.layer_norm1,
        projections=[attention.q_proj, attention.k_proj, attention.v_proj],
        merge=attention.out_proj,
        network_norm=layer.layer_norm2,
        widen=network.fc1,
        activation=network.activation_fn,
        narrow=network.fc2,
    )
