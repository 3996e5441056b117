"""`open_clip:MODEL/WEIGHTS`, where WEIGHTS is one of open_clip's tags or a file."""

from typing import Any

import open_clip
from torch import Tensor, nn

from briarpatch.encoders.sources import Model
from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import Preprocessing

FILENAME = "open_clip_model.safetensors"


def load(name: str) -> Model:
    architecture, _, weights = name.partition("/")
    if not weights:
        raise ValueError("expected open_clip:MODEL/WEIGHTS, such as ViT-B-32-quickgelu/openai")
    model, _, processor = open_clip.create_model_and_transforms(architecture, weights)
    config = open_clip.get_model_preprocess_cfg(model)
    size = config["size"] if isinstance(config["size"], int) else config["size"][0]
    preprocessing = Preprocessing(
        size=size,
        resize=size,
        mean=tuple(config["mean"]),
        std=tuple(config["std"]),
        interpolation=config["interpolation"],
        squash=config["resize_mode"] == "squash",
    )
    repo = open_clip.get_pretrained_cfg(architecture, weights).get("hf_hub", "").rstrip("/")
    hub_weights = HubWeights.in_cache(repo, FILENAME) if repo.count("/") == 1 else None
    return Model(_ImageTower(model), preprocessing, (), hub_weights, processor, is_embedding=True)


class _ImageTower(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Any:
        return self.model.encode_image(images)
