"""Turn an encoder into the ONNX graphs that a patch file stores."""

import hashlib
import logging
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from briarpatch.arrays import Floats, Pixels
from briarpatch.encoders import dynamic_int8, fusion, quantisation
from briarpatch.encoders.encoder import Encoder
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Graph
from briarpatch.patch.affine import AffineMap
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.progress import stage

OPSET = 18
SMALLEST_BORROWED = 64
MAX_INT8_ERROR = 0.2
"""The root-mean-square error of any score, in its standard deviations."""

Weights = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class EncoderGraphs:
    """An encoder that is exported once, before any photo is read, and gets its head later."""

    model: onnx.ModelProto
    weights: Weights
    """Those that its graphs borrow: the hub's, or else its own, which the patch must then hold."""
    is_on_hub: bool

    @property
    def own_weights(self) -> dict[str, NDArray[Any]]:
        return {} if self.is_on_hub else dict(self.weights)

    @classmethod
    def of_encoder(cls, encoder: Encoder) -> Self:
        size = encoder.preprocessing.size
        views = torch.zeros(2, size, size, 3, dtype=torch.uint8)
        with stage("Exporting the encoder"):
            module = _EncoderModule(encoder, views)
            try:
                model = export(module, {"view": views}, module.output_names)
            except torch.onnx.OnnxExporterError as error:
                cause = str(error.__cause__ or error).strip().splitlines()[0]
                raise BriarPatchError(
                    f"Encoder {encoder.spec} cannot be exported: {cause}"
                ) from error
            hub = encoder.hub_weights
            graphs = cls(model, hub.load() if hub else _own_weights(model), hub is not None)
            Session(graphs.exact(None), graphs.weights)(views[:1].numpy(), "scores")
        return graphs

    def exact(self, head: AffineMap | None) -> Graph:
        """With no head, the scores are the features."""
        return borrow_weights(self._with_head(head), self.weights)

    def scores_only(self, head: AffineMap) -> Graph:
        return borrow_weights(_scores_only(self._with_head(head)), self.weights)

    def fast(self, head: AffineMap, views: Pixels, spread: Floats) -> Graph | None:
        """An int8 copy, if that pays and keeps the scores of typical `views` near their own."""
        model, calibration, trial = self._with_head(head), views[::2], views[1::2]
        with stage("Making an int8 copy"):
            if quantisation.is_worth_quantising(model):
                quantised = quantisation.quantise(model, calibration)
                quantisation.derive_from(quantised, self.weights)
            elif dynamic_int8.has_large_products(model):
                quantised = dynamic_int8.quantise_dynamically(_scores_only(model))
            else:
                return None
            fast = borrow_weights(quantised, self.weights)
            rough, true = (self._scores(graph, trial) for graph in (fast, self.exact(head)))
        error = np.sqrt(np.square(rough - true).mean(0)) / spread
        return fast if error.max() <= MAX_INT8_ERROR else None

    def _scores(self, graph: Graph, views: Pixels) -> Floats:
        session = Session(graph, self.weights)
        return np.concatenate([session(view[None], "scores")[0] for view in views])

    def _with_head(self, head: AffineMap | None) -> onnx.ModelProto:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        graph = model.graph
        scores = onnx.ValueInfoProto()
        scores.CopyFrom(graph.output[0])
        scores.name = "scores"
        if head is None:
            graph.node.append(helper.make_node("Identity", ["features"], ["scores"]))
        else:
            parts = {"scores.weight": head.weight, "scores.bias": head.bias}
            graph.initializer.extend(
                numpy_helper.from_array(part.astype(np.float32), name)
                for name, part in parts.items()
            )
            graph.node.append(helper.make_node("Gemm", ["features", *parts], ["scores"], transB=1))
            scores.type.tensor_type.shape.dim[1].dim_value = len(head.bias)
        graph.output.insert(0, scores)
        return model


class _EncoderModule(nn.Module):
    """Views to features, the model's own outputs and, if it has them, its last patch tokens."""

    def __init__(self, encoder: Encoder, views: Tensor) -> None:
        super().__init__()
        self.transformer = encoder.transformer
        self.normalise = _by_rows(encoder.preprocessing)
        self.backbone = None if self.transformer else encoder.backbone
        self.classifier = encoder.classifier if encoder.has_classifier else None
        self.output_names = ["features", "outputs", "tokens"][: len(self(views))]

    def forward(self, view: Tensor) -> tuple[Tensor, ...]:
        features, tokens = self._run(self.normalise(view).contiguous())
        outputs = self.classifier(features) if self.classifier else features.clone()
        if tokens is None:
            return features, outputs
        side = math.isqrt(tokens.shape[1])
        return features, outputs, tokens[:, -side * side :].unflatten(1, (side, side))

    def _run(self, images: Tensor) -> tuple[Tensor, Tensor | None]:
        if self.backbone is None:
            assert self.transformer is not None
            tokens = self.transformer.run(images)
            return self.transformer.pool(tokens), tokens
        normed: list[Tensor] = []
        norms = [layer for layer in self.backbone.modules() if isinstance(layer, nn.LayerNorm)]
        hooks = [
            norm.register_forward_hook(lambda _, __, out: normed.append(out)) for norm in norms
        ]
        features = self.backbone(images)
        for hook in hooks:
            hook.remove()
        return features, next((t for t in normed[::-1] if t.ndim == 3 and t.shape[1] > 1), None)


def _by_rows(preprocessing: Preprocessing) -> Callable[[Tensor], Tensor]:
    """`Encoder.normalise` on whole rows. ONNX Runtime is slow to broadcast over three values."""
    size = preprocessing.size
    mean, std = (torch.tensor(x).repeat(size) for x in (preprocessing.mean, preprocessing.std))

    def normalise(views: Tensor) -> Tensor:
        rows: Tensor = (views.float().flatten(2) / 255 - mean) / std
        return torch.unflatten(rows, 2, (size, 3)).permute(0, 3, 1, 2)

    return normalise


def borrow_weights(model: onnx.ModelProto, weights: Weights) -> Graph:
    """`model` without the tensors that are in `weights`, under whatever name."""
    shapes = {tuple(tensor.dims) for tensor in model.graph.initializer}
    names = {_fingerprint(array): name for name, array in weights.items() if array.shape in shapes}
    slim = onnx.ModelProto()
    slim.CopyFrom(model)
    renamed: dict[str, str] = {}
    borrowed = []
    for tensor in slim.graph.initializer:
        array = numpy_helper.to_array(tensor)
        if array.size >= SMALLEST_BORROWED and (name := names.pop(_fingerprint(array), None)):
            renamed[tensor.name] = name
            borrowed.append(name)
            external = onnx.TensorProto(name=name, dims=tensor.dims, data_type=tensor.data_type)
            external.data_location = onnx.TensorProto.EXTERNAL
            external.external_data.add(key="location", value="hub")
            tensor.CopyFrom(external)
        elif tensor.name in weights:  # the hub's tensor of this name may be another one
            renamed[tensor.name] = tensor.name = f"own/{tensor.name}"
    for node in slim.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    return Graph(slim.SerializeToString(), sorted(borrowed))


def _own_weights(model: onnx.ModelProto) -> Weights:
    """Named by their content, so that those of two models can share a file."""
    arrays = map(numpy_helper.to_array, model.graph.initializer)
    return {
        hashlib.sha256(repr(_fingerprint(array)).encode()).hexdigest()[:16]: array
        for array in arrays
        if array.dtype == np.float32 and array.size >= SMALLEST_BORROWED
    }


def _scores_only(model: onnx.ModelProto) -> onnx.ModelProto:
    part = onnx.utils.Extractor(model).extract_model(["view"], ["scores"])
    del part.graph.value_info[:]
    return part


def _fingerprint(array: NDArray[Any]) -> tuple[object, ...]:
    return array.shape, array.dtype, hashlib.sha256(array.tobytes()).digest()


def export(
    module: nn.Module, examples: Mapping[str, Tensor], output_names: Sequence[str]
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=output_names,
            dynamic_shapes=({0: "batch"},) * len(examples),
            opset_version=OPSET,
            optimize=False,  # folding would change the hub's tensors, which then cannot be borrowed
            verbose=False,
        )
    assert program is not None
    _tidy(program.model)
    model: onnx.ModelProto = program.model_proto
    del model.graph.value_info[:]
    return model


def _tidy(model: Any) -> None:
    """Fold the exporter's scaffolding, and drop its notes, which hold paths on this machine."""
    from onnx_ir.passes import common
    from onnxscript import optimizer

    optimizer.inline(model)
    optimizer.fold_constants(
        model,
        input_size_limit=SMALLEST_BORROWED - 1,
        # It would fold these at any size, and a transposed weight cannot be borrowed.
        should_fold=lambda node: False if node.op_type == "Transpose" else None,
    )
    optimizer.remove_unused_nodes(model)
    fusion.fuse(model)
    optimizer.remove_unused_nodes(model)
    common.LiftConstantsToInitializersPass(size_limit=0, lift_all_constants=True)(model)
    common.ClearMetadataAndDocStringPass()(model)
    for value in (*model.graph.inputs, *model.graph.outputs):
        value.metadata_props.clear()
