"""`hf:NAME`, `hf:NAME@REVISION` or `hf:FOLDER`."""

from functools import partial
from pathlib import Path
from typing import Any

import transformers
from PIL import Image
from torch import Tensor, nn

from briarpatch.encoders.sources import Model
from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import Preprocessing


def load(name: str) -> Model:
    is_local = Path(name).is_dir()
    name, _, given = (name, "", "") if is_local else name.partition("@")
    revision = given or "main"
    config = transformers.AutoConfig.from_pretrained(name, revision=revision)
    processor = transformers.AutoImageProcessor.from_pretrained(name, revision=revision)
    if hasattr(config, "mask_ratio"):  # MAE would hide most patches, as it does in training
        config.mask_ratio = 0.0
    kind = next(iter(config.architectures or ()), "")
    classifies = kind.endswith("ForImageClassification")
    maker: Any = (
        transformers.AutoModelForImageClassification if classifies else transformers.AutoModel
    )
    if kind.endswith("VisionModelWithProjection"):  # AutoModel would leave the projection out
        maker = getattr(transformers, kind)
    model, found = maker.from_pretrained(
        name, revision=revision, config=config, output_loading_info=True
    )
    _leave_nothing_random(model, found["missing_keys"])
    return Model(
        _Outputs(model),
        _preprocessing(processor.to_dict()),
        [config.id2label[index] for index in range(config.num_labels)] if classifies else [],
        None if is_local else HubWeights.in_cache(name, revision=revision),
        partial(_process, processor),
        is_embedding=not classifies,
    )


class _Outputs(nn.Module):
    """What the model's users take from it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Any:
        outputs = getattr(self.model, "get_image_features", self.model)(pixel_values=images)
        for field in ("logits", "image_embeds", "pooler_output"):
            if field in outputs:
                return outputs[field].flatten(1)
        last = outputs["last_hidden_state"]
        return last[:, 0] if last.ndim == 3 else last.mean((2, 3))


def _leave_nothing_random(model: Any, missing: set[str]) -> None:
    """Transformers draws the weights that a checkpoint lacks. A pooler can be done without."""
    if any(key.startswith("pooler.") for key in missing):
        model.pooler = None
    if needed := sorted(key for key in missing if not key.startswith("pooler.")):
        raise ValueError(f"its checkpoint lacks {len(needed)} weights, such as {needed[0]}")


def _process(processor: Any, photo: Image.Image) -> Tensor:
    pixels: Tensor = processor(photo, return_tensors="pt")["pixel_values"][0]
    return pixels


def _preprocessing(config: dict[str, Any]) -> Preprocessing:
    sides = {side for side in config["size"].values() if side}
    if len(sides) != 1:
        raise ValueError(f"only square inputs are supported, not {config['size']}")
    size = resize = sides.pop()
    squash = not config["size"].get("shortest_edge")
    if config.get("do_center_crop"):
        size = min(size, config["crop_size"]["height"])  # padding fails the check on loading
    elif config.get("crop_pct"):  # ConvNeXt's rule, which the ResNets share
        resize, squash = (int(size / config["crop_pct"]), False) if size < 384 else (size, True)
    normalised = config.get("do_normalize")
    interpolation: Any = Image.Resampling(config["resample"]).name.lower()
    return Preprocessing(
        size=size,
        resize=resize,
        mean=tuple(config["image_mean"]) if normalised else (0, 0, 0),
        std=tuple(config["image_std"]) if normalised else (1, 1, 1),
        interpolation=interpolation,
        squash=squash,
        margin_rounds_down=True,
    )
