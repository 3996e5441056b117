"""The encoder that the carrier in files/second/ was trained for. Never edit this."""

import torch
from released.frozen import SIDE, noise
from timm.models.vision_transformer import VisionTransformer

from briarpatch import Preprocessing


def encoder():
    model = VisionTransformer(SIDE, 4, num_classes=2, embed_dim=16, depth=2, num_heads=2)
    for name, weight in model.named_parameters():
        if "norm" not in name:
            values = torch.from_numpy(noise(name, weight.numel()) / 64 - 2).view_as(weight)
            weight.data = values.float() / (weight[0].numel() ** 0.5 if weight.ndim > 1 else 16)
    return model, Preprocessing(SIDE, SIDE, mean=(0.5,) * 3, std=(0.25,) * 3), ["first", "second"]
