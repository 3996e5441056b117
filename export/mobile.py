"""The model for phones and boards: only the networks, from the view to the disc, in fixed shapes.

csrc/camera does the rest, and reads what it needs from the metadata.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from PIL import Image

from briarpatch.export.onnx import samples
from briarpatch.export.onnx.agreement import Agreement, Comparison
from briarpatch.export.onnx.builder import Builder
from briarpatch.export.onnx.model import disc_shape, generate
from briarpatch.export.onnx.precision import encoder_at, fold
from briarpatch.export.options import Precision
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos.preprocessing import BetweenLoaders, Preprocessing
from briarpatch.progress import stage
from briarpatch.protecting.evidence import notice

FORMAT_VERSION = 1


def build_mobile_model(
    patch: Patch, precision: Precision, calibration: Path | None
) -> tuple[bytes, Agreement]:
    """Raises `BriarPatchError` unless the model agrees with the Python path."""
    card, fed = patch.card, patch.card.fed_preprocessing
    views, photos = (
        samples.read_calibration(calibration, fed)
        if calibration
        else (None, samples.example_photos())
    )
    with stage("Building the model"):
        builder = Builder()
        # Core ML takes no bytes, so the view is in floats from 0 to 255.
        view = builder.input("view", np.float32, [1, fed.size, fed.size, 3])
        noise = builder.input("noise", np.float32, [1, card.noise]) if card.noise else None
        network = encoder_at(patch.feeder, patch, precision, views, for_tensorrt=False)
        scores = builder.embed(network, "encoder", view=view)
        disc = generate(patch, "generator", scores, noise)
        builder.output("disc", disc, [1, *disc_shape(patch)])
        builder.output("scores", scores, [1, len(card.fed_names)])
        model = _without_gathers(fold(builder.finish()))
        model.doc_string = notice(patch)
        onnx.helper.set_model_props(model, _metadata(patch))
        content = model.SerializeToString()
    with stage("Checking the model"):
        return content, _compare(content, patch, photos).judge(precision)


def _without_gathers(model: onnx.ModelProto) -> onnx.ModelProto:
    """Core ML has no Gather, and one that picks the class token would cut the model in two."""
    graph, nodes = model.graph, []
    scalars = {each.name: each for each in graph.initializer if not each.dims}
    for node in graph.node:
        if node.op_type != "Gather" or node.input[1] not in scalars:
            nodes.append(node)
            continue
        index, (out,) = int(numpy_helper.to_array(scalars[node.input[1]])), node.output
        axis = next((each.i for each in node.attribute), 0)
        bounds = {f"{out}/start": index, f"{out}/end": index + 1 or 2**31, f"{out}/axis": axis}
        graph.initializer.extend(
            numpy_helper.from_array(np.array([n]), k) for k, n in bounds.items()
        )
        nodes.append(onnx.helper.make_node("Slice", [node.input[0], *bounds], [f"{out}/kept"]))
        nodes.append(onnx.helper.make_node("Squeeze", [f"{out}/kept", f"{out}/axis"], [out]))
    del graph.node[:]
    graph.node.extend(nodes)
    return fold(model)


def _metadata(patch: Patch) -> dict[str, str]:
    card, positions, fed = patch.card, patch.card.positions, patch.card.fed_preprocessing
    facts = {
        "mobile_version": FORMAT_VERSION,
        "patch_sha256": patch.digest,
        "fed_view": f"{_in_words(fed)} {fed.interpolation.lower()}",
        "owner_view": _in_words(card.disc_preprocessing),
        "least_side": card.least_side,
        "positions": f"{positions.area} {positions.reach} {positions.turn} {positions.inset}",
    }
    return {f"briarpatch.{key}": str(value) for key, value in facts.items()}


def _in_words(preprocessing: Preprocessing) -> str:
    scaling = "squash" if preprocessing.squash else "crop"
    rounding = "down" if preprocessing.margin_rounds_down else "even"
    margin = "between" if isinstance(preprocessing, BetweenLoaders) else rounding
    return f"{preprocessing.size} {preprocessing.resize} {scaling} {margin}"


def _compare(content: bytes, patch: Patch, photos: list[Image.Image]) -> Comparison:
    session, comparison = Session(Graph(content), {}), Comparison(patch)
    rng = np.random.default_rng(0)
    for photo in photos:
        view = np.array([patch.card.fed_preprocessing.view(photo)], np.float32)
        noise = rng.standard_normal((1, patch.card.noise), np.float32)
        inputs = {"view": view} | ({"noise": noise} if noise.size else {})
        discs, scores = session.run(inputs, "disc", "scores")
        comparison.add_scores(np.array([photo]), scores, "protector")
        comparison.add_discs(scores, noise, discs)
    return comparison
