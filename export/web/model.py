"""The page's model, and the answers by which each browser tests it before use."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from briarpatch.arrays import Floats, Pixels
from briarpatch.export.onnx import samples
from briarpatch.export.onnx.agreement import Agreement, Comparison
from briarpatch.export.onnx.builder import Builder, Value
from briarpatch.export.onnx.model import disc_shape, generate
from briarpatch.export.onnx.precision import encoder_at, fold
from briarpatch.export.onnx.view import take_view
from briarpatch.export.options import MAX_SIDE, MIN_SIDE, Precision
from briarpatch.patch import Graph, Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.progress import stage, track
from briarpatch.protecting.feeding import feeder_identity

SCORE_TOLERANCE, DISC_TOLERANCE = 0.15, 0.03
"""Root mean square: as a share of the scores' spread over photos, and in [0, 1]."""
DECODINGS, JITTERS = 8, 5
FEATURES = "encoder/features"
NOT_ON_WEBGPU = {"DynamicQuantizeLinear", "MatMulInteger"}
"""ONNX Runtime would run these on the processor, between copies to the GPU and back."""


class Answer(NamedTuple):
    """An output for the example photo and the model's `noise`."""

    output: str
    values: list[float]
    tolerance: float


class WebModel(NamedTuple):
    onnx: bytes
    precision: Precision
    agreement: Agreement
    """Of the patch whose scores agree least."""
    backends: list[str]
    """Those that can run it, the fastest first."""
    noise: list[float]
    answers: list[Answer]
    familiarity: AffineMap | None
    """The first patch's, if the model has a `features` output to apply it to."""


def numbered(name: str, index: int) -> str:
    """The name of a part of the model, for the patch of this index."""
    return f"{name}_{index}" if index else name


def build_web_model(patches: Sequence[Patch]) -> WebModel:
    """From `image` and `noise` to each patch's `scores` and `disc`. The page places and paints."""
    precision: Precision = "int8" if all(patch.fast_encoder for patch in patches) else "fp32"
    with stage("Building the model"):
        model = _build(patches, precision)
    familiarity = None if patches[0].reader else patches[0].familiarity
    if familiarity and not _add_features(model):
        familiarity = None
    content = model.SerializeToString()
    trial = _Trial(patches, Session(Graph(content), {}))
    needs_cpu = any(node.op_type in NOT_ON_WEBGPU for node in model.graph.node)
    return WebModel(
        content,
        precision,
        trial.agreement(precision),
        ["wasm"] if needs_cpu else ["webgpu", "wasm"],
        trial.noise[0].tolist(),
        trial.known_answers(),
        familiarity,
    )


def _build(patches: Sequence[Patch], precision: Precision) -> onnx.ModelProto:
    builder, shares = Builder(), _shares_of_noise(patches)
    pixels = builder.input("image", np.uint8, [1, "height", "width", 3]).cast(np.float32)
    noise = builder.input("noise", np.float32, [1, shares[-1].stop]) if shares[-1].stop else None
    readings: dict[object, Value] = {}
    for index, (patch, share) in enumerate(zip(patches, shares, strict=True)):
        if (reader := feeder_identity(patch)) not in readings:
            network = encoder_at(patch.feeder, patch, precision, None, for_tensorrt=False)
            view = take_view(pixels, patch.card.fed_preprocessing)
            readings[reader] = builder.embed(network, numbered("encoder", index), view=view)
        own = noise.apply("Slice", [share.start], [share.stop], [1]) if noise and share else None
        disc = generate(patch, numbered("generator", index), readings[reader], own)
        builder.output(numbered("scores", index), readings[reader], [1, len(patch.card.fed_names)])
        builder.output(numbered("disc", index), disc, [1, *disc_shape(patch)])
    return fold(builder.finish())


def _shares_of_noise(patches: Sequence[Patch]) -> list[range]:
    ends = accumulate((patch.card.noise for patch in patches), initial=0)
    return list(starmap(range, pairwise(ends)))


class _Trial:
    """The model, run on the example photos with one draw of noise."""

    def __init__(self, patches: Sequence[Patch], session: Session) -> None:
        self._patches, self._session, self._photos = patches, session, samples.example_photos()
        self._shares = _shares_of_noise(patches)
        self.noise = np.random.default_rng(0).standard_normal(
            (1, self._shares[-1].stop), np.float32
        )

    def agreement(self, precision: Precision) -> Agreement:
        comparisons = list(map(Comparison, self._patches))
        sizes = samples.checked_sizes(MIN_SIDE, MAX_SIDE)
        batches = samples.batches(self._photos, sizes, 1, self._patches[0].card.fed_preprocessing)
        for images in track(batches, "Checking the model", len(self._photos)):
            outputs = self._run(images[0])
            for index, (comparison, share) in enumerate(
                zip(comparisons, self._shares, strict=True)
            ):
                scores, disc = (outputs[numbered(name, index)] for name in ("scores", "disc"))
                comparison.add_scores(images, scores, "protector")
                comparison.add_discs(scores, self.noise[:, share], disc)
        agreements = [comparison.judge(precision) for comparison in comparisons]
        return max(agreements, key=lambda agreement: agreement.score_error)

    def known_answers(self) -> list[Answer]:
        """For the first photo.

        Browsers decode a JPEG a level apart here and there, which can move a transformer's int8
        scores a long way. So a tolerance is never less than several times what such a change does.
        """
        photos, rng = list(map(np.array, self._photos)), np.random.default_rng(0)
        nudges = rng.integers(-1, 2, (DECODINGS, *photos[0].shape), np.int16)
        runs = list(map(self._run, photos))
        decodings = list(map(self._run, (photos[0] + nudges).clip(0, 255).astype(np.uint8)))
        answers = []
        for name, output in runs[0].items():
            spread = np.sqrt(np.concatenate([each[name] for each in runs]).var(0).mean())
            jitter = np.sqrt(np.mean([np.square(each[name] - output) for each in decodings]))
            least = SCORE_TOLERANCE * spread if name.startswith("scores") else DISC_TOLERANCE
            values = [float(f"{value:.6g}") for value in output.ravel()]
            answers.append(Answer(name, values, float(max(least, JITTERS * jitter))))
        return answers

    def _run(self, photo: Pixels) -> dict[str, Floats]:
        inputs: dict[str, NDArray[Any]] = {"image": photo[None]}
        if self.noise.size:
            inputs["noise"] = self.noise
        indices = range(len(self._patches))
        names = [numbered(name, index) for index in indices for name in ("scores", "disc")]
        return dict(zip(names, self._session.run(inputs, *names), strict=True))


def _add_features(model: onnx.ModelProto) -> bool:
    """False if the optimiser has merged that layer into another."""
    if not any(FEATURES in node.output for node in model.graph.node):
        return False
    model.graph.node.append(onnx.helper.make_node("Identity", [FEATURES], ["features"]))
    model.graph.output.append(
        onnx.helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, [None, None])
    )
    return True
