"""A patch as one ONNX model that stands alone. docs/deploy.md lists its inputs and outputs."""

import msgspec
import numpy as np
import onnx

from briarpatch.arrays import Pixels
from briarpatch.disc.positions import DRAW_SIZE
from briarpatch.export.onnx.builder import Builder, Value
from briarpatch.export.onnx.painting import paint, place
from briarpatch.export.onnx.precision import encoder_at, fold
from briarpatch.export.onnx.view import find_region, take_view
from briarpatch.export.options import Kind, Precision
from briarpatch.patch import Patch
from briarpatch.patch.backends.inlining import inline_weights
from briarpatch.protecting.evidence import notice

FORMAT_VERSION = 3
"""Of the model's metadata, and of the page's patch.json."""


def build_model(
    patch: Patch,
    *,
    kind: Kind = "protector",
    precision: Precision = "fp32",
    calibration: Pixels | None = None,
    size: tuple[int, int] | None = None,
    for_tensorrt: bool = False,
) -> onnx.ModelProto:
    """A protector paints `image`. An encoder takes it to the `scores` that a vendor gets.

    Only the layers of the encoder, or of the reader, change with `precision`.
    `calibration` holds N×S×S×3 views for int8. `size`, a width and a height, fixes every shape,
    at one photo a call.
    """
    card, builder = patch.card, Builder()
    batch, width, height = (1, *size) if size else ("batch", "width", "height")
    shape = [batch, height, width, 3]
    pixels = builder.input("image", np.uint8, shape).cast(np.float32)
    graph = patch.feeder if kind == "protector" else patch.encoder
    network = encoder_at(graph, patch, precision, calibration, for_tensorrt=for_tensorrt)
    if kind == "protector":
        pixels = _at_least(pixels, card.least_side)
        scores = builder.embed(network, "encoder", view=take_view(pixels, card.fed_preprocessing))
        _add_painting(patch, pixels, scores, shape)
    else:
        scores = builder.embed(network, "encoder", view=take_view(pixels, card.preprocessing))
        if kind == "erased encoder":
            scores = scores @ patch.eraser.weight.T + patch.eraser.bias
        builder.output("scores", scores, [batch, len(card.score_names)])

    model = fold(builder.finish())
    _describe(model, patch, kind, precision)
    return model


def generate(patch: Patch, prefix: str, scores: Value, noise: Value | None) -> Value:
    generator = inline_weights(patch.generator, {})
    return scores.builder.embed(
        generator, prefix, scores=scores, **({"noise": noise} if noise else {})
    )


def disc_shape(patch: Patch) -> list[int]:
    (disc,) = onnx.load_from_string(patch.generator.onnx).graph.output
    return [side.dim_value for side in disc.type.tensor_type.shape.dim[1:]]


def _add_painting(patch: Patch, pixels: Value, scores: Value, shape: list[int | str]) -> None:
    card, builder, batch = patch.card, pixels.builder, shape[0]
    draw = builder.input("draw", np.float32, [batch, DRAW_SIZE])
    noise = builder.input("noise", np.float32, [batch, card.noise]) if card.noise else None
    disc = generate(patch, "generator", scores, noise)
    region = find_region(pixels, card.preprocessing, between_loaders=bool(card.tolerance))
    placement = place(draw, region, card.positions)
    protected = paint(pixels, disc, placement, region, card.positions).cast(np.uint8)
    builder.output("protected", protected, shape)
    builder.output("scores", scores, [batch, len(card.fed_names)])
    builder.output("disc", disc, [batch, *disc_shape(patch)])
    builder.output("placement", placement, [batch, 4])
    builder.output("stretch", draw.pick(0, axis=1).reshape(-1, 1) * 0 + region.aspect, [batch, 1])


def _at_least(pixels: Value, side: int) -> Value:
    """A graph cannot raise. But a runtime names the node that fails, as this one does."""
    if not side:
        return pixels
    shape = pixels.builder.node("Shape", [pixels], np.int64).apply("Max", [0, side, side, 0])
    return pixels.apply("Reshape", shape, name=f"this disc needs {side} pixels on the short side")


def _describe(model: onnx.ModelProto, patch: Patch, kind: Kind, precision: Precision) -> None:
    card = patch.card
    facts = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "precision": precision,
        "patch_sha256": patch.digest,
        "encoder": card.encoder,
        "score_names": card.fed_names if kind == "protector" else card.score_names,
    }
    properties = {  # the last two are for a host that has no JSON
        "briarpatch": msgspec.json.encode(facts).decode(),
        "briarpatch.resize": str(card.preprocessing.resize),
        "briarpatch.least_side": str(card.least_side if kind == "protector" else 0),
    }
    onnx.helper.set_model_props(model, properties)
    if kind == "protector":
        model.doc_string = notice(patch)
