"""A patch's encoder or reader, from a float view to scores, at each precision."""

import logging
import math

import onnx
from onnxscript import ir, optimizer

from briarpatch.arrays import Pixels
from briarpatch.encoders.quantisation import quantise
from briarpatch.errors import BriarPatchError
from briarpatch.export.options import Precision
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends.inlining import inline_weights

MIN_CONVOLUTION_SHARE = 0.5


def encoder_at(
    graph: Graph,
    patch: Patch,
    precision: Precision,
    calibration: Pixels | None,
    *,
    for_tensorrt: bool,
) -> onnx.ModelProto:
    """`graph` is the patch's encoder or its reader.

    Without `calibration`, int8 is the copy that was made when the patch was trained.
    """
    if precision != "int8":
        model = _scores_only(graph, patch)
        return _halve(model) if precision == "fp16" else model
    if calibration is None and not for_tensorrt and graph is patch.feeder and patch.fast_encoder:
        return _scores_only(patch.fast_encoder, patch)
    model = _scores_only(graph, patch)
    _check_convolutional(model)
    if calibration is None:
        raise BriarPatchError(
            "This int8 model must be calibrated: pass `calibration=...` with a folder of photos"
        )
    return _extract_scores(quantise(model, calibration.astype("float32"), symmetric=for_tensorrt))


def fold(model: onnx.ModelProto) -> onnx.ModelProto:
    """Compute what is constant, however large. The optimiser leaves int8 weights as int8."""
    logging.getLogger("onnxscript").setLevel(logging.ERROR)  # it lists what it cannot fold
    folded = optimizer.optimize(model, input_size_limit=2**31, output_size_limit=2**31)
    for part in (*folded.graph.node, *folded.graph.initializer, *folded.graph.value_info):
        del part.metadata_props[:]  # its notes
    return folded


def _scores_only(graph: Graph, patch: Patch) -> onnx.ModelProto:
    model = _extract_scores(inline_weights(graph, patch.weights(graph)))
    # TensorRT takes uint8 only as an input of the whole model.
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    del model.graph.value_info[:]
    return fold(model)


def _extract_scores(model: onnx.ModelProto) -> onnx.ModelProto:
    return onnx.utils.Extractor(model).extract_model(["view"], ["scores"])


def _halve(model: onnx.ModelProto) -> onnx.ModelProto:
    from onnxruntime.transformers.float16 import convert_float_to_float16

    halved = ir.serde.deserialize_model(convert_float_to_float16(model, keep_io_types=True))
    halved.graph.sort()  # the converter appends its casts at the end
    return ir.serde.serialize_model(halved)


def _check_convolutional(model: onnx.ModelProto) -> None:
    sizes = {tensor.name: math.prod(tensor.dims) for tensor in model.graph.initializer}
    kernels = sum(sizes.get(n.input[1], 0) for n in model.graph.node if n.op_type == "Conv")
    if (share := kernels / sum(sizes.values())) < MIN_CONVOLUTION_SHARE:
        raise BriarPatchError(
            f"This int8 model must be calibrated, which works for convolutions only. They hold "
            f'{share:.0%} of its weights. Use `precision="fp16"`.'
        )
