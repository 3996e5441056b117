"""SigLIP from Transformers. It has no class token, and pools with a head of its own."""

from typing import Any

from briarpatch.encoders.families import adapts
from briarpatch.encoders.families.clip import clip_block
from briarpatch.encoders.transformer import EVERY_TOKEN, Transformer


@adapts("transformers.SiglipVisionModel")
def siglip(model: Any, size: int) -> Transformer:
    return Transformer(
        size=size,
        embed=model.embeddings.patch_embedding,
        leading=[],
        positions=model.embeddings.position_embedding.weight,
        blocks=list(map(clip_block, model.encoder.layers)),
        norm=model.post_layernorm,
        pool=model.head,
        pools=EVERY_TOKEN,
        resists=True,
    )
