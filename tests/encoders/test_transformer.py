"""Each family's adapter, on small random models of the real classes."""

import open_clip
import pytest
import tiny
import torch
import transformers as hf
from timm.models.vision_transformer import VisionTransformer

from briarpatch import BriarPatchError, Preprocessing
from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.encoders.loading import load_encoder
from briarpatch.encoders.window import Window

LAYERS = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
SIZES = LAYERS | {"patch_size": 8, "image_size": 32, "intermediate_size": 48}
TOWERS = {"vision_config": SIZES, "text_config": LAYERS | {"vocab_size": 8, "intermediate_size": 8}}
VIEW = Preprocessing(size=32, resize=32, mean=(0,) * 3, std=(1,) * 3)
SQUARE = {"height": 32, "width": 32}

FROM_TRANSFORMERS = {
    # Its position embeddings are stored for another size, as the published model's are.
    "dinov2": lambda: hf.Dinov2Model(hf.Dinov2Config(**SIZES | {"image_size": 72})),
    "registers": lambda: hf.Dinov2WithRegistersModel(
        hf.Dinov2WithRegistersConfig(**SIZES | {"image_size": 72})
    ),
    "vit": lambda: hf.ViTForImageClassification(hf.ViTConfig(**SIZES)),
    "no pooler": lambda: hf.ViTModel(hf.ViTConfig(**SIZES), add_pooling_layer=False),
    "mae": lambda: hf.ViTMAEModel(hf.ViTMAEConfig(**SIZES)),
    "clip": lambda: hf.CLIPModel(hf.CLIPConfig(**TOWERS, projection_dim=10)),
    "siglip": lambda: hf.SiglipModel(hf.SiglipConfig(**TOWERS)),
}
FROM_TIMM = {
    "vit": {},
    "registers": {"reg_tokens": 4, "init_values": 0.5, "no_embed_class": True},
    "clip": {"pre_norm": True, "act_layer": "quick_gelu"},
    "siglip": {"class_token": False, "global_pool": "map"},
    "mean": {"global_pool": "avg"},
}


def shaken(model):
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def saved(model, folder, processor=None):
    shaken(model).save_pretrained(folder)
    (processor or hf.ViTImageProcessor(size=SQUARE)).save_pretrained(folder)
    return f"hf:{folder}"


def assert_is_rebuilt(encoder):
    assert encoder.transformer, encoder.why_no_transformer
    images = torch.randn(3, 3, 32, 32, requires_grad=True)

    def output_and_gradient(model):
        features = model(images)
        return features, *torch.autograd.grad(features.sin().sum(), images)

    rebuilt = output_and_gradient(FrozenTransformer(encoder.transformer, torch.float32))
    torch.testing.assert_close(rebuilt, output_and_gradient(encoder.backbone), atol=1e-3, rtol=1e-2)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("family", FROM_TRANSFORMERS)
def test_a_model_from_transformers_is_rebuilt_with_nothing_random(family, tmp_path):
    spec = saved(FROM_TRANSFORMERS[family](), tmp_path)
    first, second, images = load_encoder(spec), load_encoder(spec), torch.randn(1, 3, 32, 32)
    assert_is_rebuilt(first)
    torch.testing.assert_close(first.backbone(images), second.backbone(images))
    assert first.backbone(images).shape[1] == (10 if family == "clip" else 24)


@pytest.mark.parametrize("options", FROM_TIMM.values(), ids=FROM_TIMM)
def test_a_model_from_timm_is_rebuilt(options):
    model = VisionTransformer(32, 8, num_classes=0, embed_dim=24, depth=2, num_heads=2, **options)
    assert_is_rebuilt(load_encoder((shaken(model), VIEW)))


def test_a_model_from_open_clip_is_rebuilt():
    model = open_clip.transformer.VisionTransformer(32, 8, 24, 2, 2, 2.0, output_dim=10)
    assert_is_rebuilt(load_encoder((shaken(model), VIEW)))


@pytest.mark.parametrize("kind", ["Levit", "PoolFormer", "MobileViT", "EfficientNet"])
def test_a_processor_that_does_something_else_is_refused(kind, tmp_path):
    model = hf.ResNetModel(hf.ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1]))
    with pytest.raises(BriarPatchError, match="its own processor does more"):
        load_encoder(saved(model, tmp_path, getattr(hf, f"{kind}ImageProcessor")()))


def test_a_transformer_that_computes_something_else_is_left_as_it_is():
    model, preprocessing, _ = tiny.transformer()
    model.blocks[0].attn.scale, model.blocks[0].attn.fused_attn = 3, False
    encoder = load_encoder((model, preprocessing))
    assert encoder.transformer is None
    assert "does not compute what its adapter does" in encoder.why_no_transformer


def test_a_sketch_is_exact_when_its_window_holds_every_patch():
    encoder = load_encoder(tiny.transformer(patch_size=12))
    rebuilt, images = (
        FrozenTransformer(encoder.transformer, torch.float32),
        torch.randn(2, 3, 96, 96),
    )
    torch.testing.assert_close(rebuilt.sketch(images, Window(0, 0, 96, 96)), rebuilt(images))
    assert not torch.allclose(rebuilt.sketch(images, Window(0, 0, 32, 32)), rebuilt(images))
