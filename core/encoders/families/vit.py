"""ViT from Transformers, which DINO's and MAE's checkpoints are too."""

from typing import Any

from briarpatch.encoders.families import adapts
from briarpatch.encoders.transformer import CLASS_TOKEN, Block, ClassToken, Transformer


@adapts("transformers.ViTModel", "transformers.ViTMAEModel")
def vit(model: Any, size: int) -> Transformer:
    start = model.embeddings
    return Transformer(
        size=size,
        embed=start.patch_embeddings.projection,
        leading=[start.cls_token],
        positions=start.position_embeddings,
        blocks=[_block(layer, model.config.num_attention_heads) for layer in model.layers],
        norm=model.layernorm,
        pool=getattr(model, "pooler", None) or ClassToken(),
        pools=CLASS_TOKEN,
    )


def _block(layer: Any, heads: int) -> Block:
    attention, network = layer.attention, layer.mlp
    return Block(
        heads=heads,
        attention_norm=layer.layernorm_before,
        projections=[attention.q_proj, attention.k_proj, attention.v_proj],
        merge=attention.o_proj,
        network_norm=layer.layernorm_after,
        widen=network.fc1,
        activation=network.activation_fn,
        narrow=network.fc2,
    )
