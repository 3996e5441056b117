"""An int8 copy of a convolutional encoder, which protects photos several times as fast."""

import logging
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxscript import optimizer

import briarpatch.backends  # noqa: F401  (turns telemetry off before ONNX Runtime is imported)

QUANTISED_OPERATORS = ["Conv", "Add", "Relu", "MaxPool"]
MIN_CONVOLUTIONS = 8

# x86 processors without VNNI clip sums of int8 products. Seven-bit weights would avoid that but
# more than double the error, so the graph tells whether the processor it runs on can be trusted.
SATURATION_TEST = """
saturation_test () => (bool[1, 1] sums_are_exact)
<uint8[1, 4] brightest = {255, 255, 255, 255}, int8[4, 1] heaviest = {127, 127, 127, 127},
 int32 true_sum = {129540}>
{
    machine_sum = MatMulInteger(brightest, heaviest)
    sums_are_exact = Equal(machine_sum, true_sum)
}
"""


class _Calibration:
    def __init__(self, batches: Iterable[NDArray[Any]]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(({"view": views} for views in self._batches), None)


def is_worth_quantising(model: onnx.ModelProto) -> bool:
    return sum(node.op_type == "Conv" for node in model.graph.node) >= MIN_CONVOLUTIONS


def quantise(
    model: onnx.ModelProto, views: Iterable[NDArray[Any]], *, symmetric: bool = False
) -> onnx.ModelProto:
    """The part of an encoder graph that gives `scores`, calibrated on batches of `views`.

    ONNX Runtime is fastest with uint8 activations. TensorRT takes only the `symmetric` recipe:
    int8 around zero, with float biases.
    """
    from onnxruntime import quantization

    kinds = quantization.QuantType
    scores_only = onnx.utils.Extractor(model).extract_model(["view"], ["scores"])
    folded = optimizer.optimize(scores_only)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(folded, source)
        logging.disable(logging.WARNING)  # it advises on the root logger
        try:
            quantization.quantize_static(
                source,
                target,
                _Calibration(views),
                op_types_to_quantize=QUANTISED_OPERATORS,
                per_channel=True,
                activation_type=kinds.QInt8 if symmetric else kinds.QUInt8,
                weight_type=kinds.QInt8,
                extra_options={
                    "CalibMovingAverage": True,
                    "CalibMovingAverageConstant": 0.1,
                    "ActivationSymmetric": symmetric,
                    "QuantizeBias": not symmetric,
                },
            )
        finally:
            logging.disable(logging.NOTSET)
        quantised = onnx.load(target)
    quantised.graph.MergeFrom(onnx.parser.parse_graph(SATURATION_TEST))
    quantised.graph.name = "fast_encoder"
    del quantised.graph.value_info[:]
    for node in quantised.graph.node:
        node.name = ""
        del node.metadata_props[:]
    return quantised


def derive_from(model: onnx.ModelProto, weights: Mapping[str, NDArray[Any]]) -> None:
    """Have the graph compute its int8 kernels from the hub's float ones when it is loaded.

    Folding batch norm and quantising both scale each output channel, so one factor a channel is
    all that needs storing.
    """
    graph = model.graph
    steps = []
    for tensor in list(graph.initializer):
        if tensor.data_type != onnx.TensorProto.INT8 or len(tensor.dims) != 4:
            continue
        kernel, name = numpy_helper.to_array(tensor), tensor.name
        for source in weights.values():
            if (factors := _channel_factors(source, kernel)) is not None:
                graph.initializer.remove(tensor)
                graph.initializer.append(numpy_helper.from_array(source, f"{name}.float"))
                graph.initializer.append(numpy_helper.from_array(factors, f"{name}.factors"))
                steps += [
                    helper.make_node("Mul", [f"{name}.float", f"{name}.factors"], [f"{name}.x"]),
                    helper.make_node("Round", [f"{name}.x"], [f"{name}.whole"]),
                    helper.make_node("Cast", [f"{name}.whole"], [name], to=tensor.INT8),
                ]
                break
    nodes = [*steps, *graph.node]
    del graph.node[:]
    graph.node.extend(nodes)


def _channel_factors(source: NDArray[Any], kernel: NDArray[Any]) -> NDArray[Any] | None:
    if source.shape != kernel.shape or source.dtype != np.float32:
        return None
    channel = {"axis": (1, 2, 3), "keepdims": True}
    peak = np.maximum(np.abs(source).max(**channel), 1e-30)
    sign = np.sign((source / peak * kernel).sum(**channel))
    factors = (sign * np.abs(kernel).max(**channel) / peak).astype(np.float32)
    return factors if np.abs(np.round(source * factors) - kernel).max() <= 1 else None
