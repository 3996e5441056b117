"""timm's one class for ViT, DINOv2, CLIP and SigLIP."""

from typing import Any

from torch import Tensor, nn

from briarpatch.encoders.families import adapts
from briarpatch.encoders.transformer import CLASS_TOKEN, EVERY_TOKEN, Block, Transformer


@adapts("timm.VisionTransformer")
def timm_vit(model: Any, size: int) -> Transformer:
    return Transformer(
        size=size,
        embed=model.patch_embed.proj,
        leading=[token for token in (model.cls_token, model.reg_token) if token is not None],
        positions=model.pos_embed,
        antialias=True,
        first_norm=model.norm_pre,
        blocks=list(map(_block, model.blocks)),
        norm=model.norm,
        pool=nn.Sequential(_Pool(model), model.fc_norm),
        pools=CLASS_TOKEN if model.global_pool == "token" else EVERY_TOKEN,
        # CLIP has a norm before its first block, and SigLIP pools by attention.
        resists=not isinstance(model.norm_pre, nn.Identity) or model.attn_pool is not None,
    )


@adapts("open_clip.TimmModel")
def timm_vit_in_open_clip(model: Any, size: int) -> Transformer:
    transformer = timm_vit(model.trunk, size)
    transformer.pool = nn.Sequential(transformer.pool, model.trunk.head, model.head)
    return transformer


class _Pool(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.attention, self.kind = model.attn_pool, model.global_pool
        is_skipped = self.kind != "token" and not model.pool_include_prefix
        self.skipped = model.num_prefix_tokens * is_skipped

    def forward(self, tokens: Tensor) -> Any:
        from timm.models.vision_transformer import global_pool_nlc

        tokens = tokens[:, self.skipped :]
        return self.attention(tokens) if self.attention else global_pool_nlc(tokens, self.kind, 0)


def _block(layer: Any) -> Block:
    return Block(
        heads=layer.attn.num_heads,
        attention_norm=layer.norm1,
        projections=[layer.attn.qkv],
        merge=layer.attn.proj,
        attention_gain=getattr(layer.ls1, "gamma", None),
        network_norm=layer.norm2,
        widen=layer.mlp.fc1,
        activation=layer.mlp.act,
        narrow=layer.mlp.fc2,
        network_gain=getattr(layer.ls2, "gamma", None),
    )
