"""DINOv2 from Transformers, with and without registers."""

from typing import Any

from briarpatch.encoders.families import adapts
from briarpatch.encoders.transformer import CLASS_TOKEN, Block, ClassToken, Transformer


@adapts("transformers.Dinov2Model", "transformers.Dinov2WithRegistersModel")
def dinov2(model: Any, size: int) -> Transformer:
    start = model.embeddings
    registers = [start.register_tokens] if hasattr(start, "register_tokens") else []
    return Transformer(
        size=size,
        embed=start.patch_embeddings.projection,
        leading=[start.cls_token, *registers],
        positions=start.position_embeddings,
        antialias=bool(registers),
        blocks=[_block(layer, model.config.num_attention_heads) for layer in model.encoder.layer],
        norm=model.layernorm,
        pool=ClassToken(),
        pools=CLASS_TOKEN,
    )


def _block(layer: Any, heads: int) -> Block:
    attention, network = layer.attention, layer.mlp
    return Block(
        heads=heads,
        attention_norm=layer.norm1,
        projections=[attention.q_proj, attention.k_proj, attention.v_proj],
        merge=attention.o_proj,
        attention_gain=layer.layer_scale1.lambda1,
        network_norm=layer.norm2,
        widen=network.fc1,
        activation=network.activation_fn,
        narrow=network.fc2,
        network_gain=layer.layer_scale2.lambda1,
    )
