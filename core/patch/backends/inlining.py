"""A patch's graph as a model that stands alone, for runtimes that cannot borrow weights."""

import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import inliner, numpy_helper
from onnx.reference import ReferenceEvaluator

from briarpatch.errors import BriarPatchError
from briarpatch.patch import Graph


def inline_weights(graph: Graph, weights: Mapping[str, NDArray[Any]]) -> onnx.ModelProto:
    try:
        model = onnx.load_from_string(graph.onnx)
        for tensor in model.graph.initializer:
            if tensor.name in graph.borrowed:
                tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name], tensor.name))
        # A graph can name files to take tensors from. In an empty folder it finds none.
        with tempfile.TemporaryDirectory() as nowhere:
            onnx.load_external_data_for_model(model, nowhere)
    except (DecodeError, KeyError, ValueError, onnx.checker.ValidationError) as error:
        raise BriarPatchError(f"The patch's graph cannot be loaded: {error}") from error
    return _with_weights_rounded(_in_standard_operators(model))


def _in_standard_operators(model: onnx.ModelProto) -> onnx.ModelProto:
    """A graph that calls a kernel of ONNX Runtime's own also holds its definition."""
    if not model.functions:
        return model
    model = inliner.inline_local_functions(model)
    domains = {node.domain for node in model.graph.node}
    for opset in [opset for opset in model.opset_import if opset.domain not in domains]:
        model.opset_import.remove(opset)
    return model


def _with_weights_rounded(model: onnx.ModelProto) -> onnx.ModelProto:
    """An int8 transformer rounds its float weights as it loads. Here that is done beforehand."""
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in list(graph.node):
        if node.op_type == "QuantizeLinear" and set(node.input) <= tensors.keys():
            inputs = {name: numpy_helper.to_array(tensors[name]) for name in node.input}
            (rounded,) = ReferenceEvaluator(node).run(None, inputs)
            graph.initializer.append(numpy_helper.from_array(np.asarray(rounded), node.output[0]))
            graph.node.remove(node)
    return model
