"""`timm:NAME`."""

from typing import Any

from timm import create_model
from timm.data.config import resolve_model_data_config
from timm.data.imagenet_info import ImageNetInfo, infer_imagenet_subset
from timm.data.transforms_factory import create_transform

from briarpatch.encoders.sources import Model
from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import Preprocessing


def load(name: str) -> Model:
    model: Any = create_model(name, pretrained=True)
    config = resolve_model_data_config(model)
    _, height, width = config["input_size"]
    if height != width or config["crop_mode"] not in ("center", "squash"):
        raise ValueError("only square inputs that are centre-cropped or squashed are supported")
    preprocessing = Preprocessing(
        size=height,
        resize=int(height / config["crop_pct"]),
        mean=config["mean"],
        std=config["std"],
        interpolation=config["interpolation"],
        squash=config["crop_mode"] == "squash",
    )
    names = model.pretrained_cfg.get("label_names") or map(str, range(model.num_classes))
    if subset := infer_imagenet_subset(model):
        names = map(ImageNetInfo(subset).index_to_description, range(model.num_classes))
    repo = model.pretrained_cfg.get("hf_hub_id")
    weights = HubWeights.in_cache(repo) if repo else None
    return Model(model, preprocessing, list(names), weights, create_transform(**config))
