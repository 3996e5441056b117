"""Published models, from training through to `protect`, against their own preprocessing."""

import numpy as np
import pytest
import timm
import tiny
import torch
import transformers
from PIL import Image

import briarpatch
from briarpatch.cli.main import main
from briarpatch.encoders.loading import load_encoder
from briarpatch.patch import Patch
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.protector import Protector

PORTRAIT = Image.open(example_path()).convert("RGB")


@torch.inference_mode()
def published_logits(spec):
    source, name = spec.split(":")
    if source == "timm":
        model = timm.create_model(name, pretrained=True).eval()
        prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
        return model(prepare(PORTRAIT)[None])[0].numpy()
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    inputs = transformers.AutoImageProcessor.from_pretrained(name)(PORTRAIT, return_tensors="pt")
    return model(**inputs).logits[0].numpy()


@pytest.mark.parametrize(
    "spec",
    [
        "timm:resnet18.a1_in1k",
        pytest.param(
            "timm:vit_tiny_patch16_224.augreg_in21k_ft_in1k", marks=pytest.mark.large_model
        ),
    ],
)
def test_a_hub_model_trains_and_protects(spec, tmp_path):
    labels, output = tiny.write_labelled_photos(tmp_path, 24), tmp_path / "patch"
    options = ["--sensitive", "colour", "--task", "blue", "--steps", "1", "--batch-size", "4"]
    scores = ["--encoder", spec, "--logit", "bow tie", "--logit", "military uniform"]
    assert main(["train", str(labels), *options, *scores, "-o", str(output)]) in (0, 3)
    assert output.stat().st_size < 2_000_000

    patch = Patch.load(output)
    view = Photo.from_image(PORTRAIT).view(patch.card.preprocessing)
    encoding, expected = Protector(patch).encode(view[None]), published_logits(spec)
    assert np.linalg.norm(encoding.outputs[0] - expected) < 0.03 * np.linalg.norm(expected)
    np.testing.assert_allclose(encoding.scores[0], encoding.outputs[0, [457, 652]], atol=1e-3)
    assert briarpatch.protect(PORTRAIT, patch=output, weak_patch=True).image != PORTRAIT


@pytest.mark.large_model
@pytest.mark.parametrize("name", ["microsoft/resnet-50", "facebook/dinov2-small"])
def test_an_encoder_sees_what_its_own_processor_would_show_it(name):
    encoder = load_encoder(f"hf:{name}")
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    for size in [PORTRAIT.size, (640, 360), (427, 641), (533, 400)]:  # margins that are not whole
        image = PORTRAIT.resize(size)
        view = encoder.normalise(
            torch.tensor(Photo.from_image(image).view(encoder.preprocessing))[None]
        )
        expected = processor(image, return_tensors="pt").pixel_values
        assert torch.dist(view, expected) < 0.02 * expected.norm(), size


def test_of_a_model_with_two_towers_the_image_tower_is_taken(tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
    sizes["num_attention_heads"] = 2
    config = transformers.SiglipConfig(
        text_config=sizes | {"vocab_size": 8}, vision_config=sizes | {"image_size": 32}
    )
    model = transformers.SiglipModel(config).eval()
    model.save_pretrained(tmp_path)
    transformers.SiglipImageProcessor(size={"height": 32, "width": 32}).save_pretrained(tmp_path)

    encoder, images = load_encoder(f"hf:{tmp_path}"), torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(encoder.backbone(images), model.vision_model(images).pooler_output)
    assert encoder.preprocessing.squash
