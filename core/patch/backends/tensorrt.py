"""Build an engine from an ONNX model and run it, on TensorRT or TensorRT for RTX."""

import hashlib
import math
import threading
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from briarpatch.errors import BriarPatchError, missing_extra
from briarpatch.files import cache_folder, write_atomically
from briarpatch.patch import Patch
from briarpatch.patch.backends import cuda
from briarpatch.patch.backends.inlining import inline_weights
from briarpatch.patch.backends.known_answers import check_answers
from briarpatch.patch.backends.onnx_runtime import Session

LIBRARIES = ("tensorrt", "tensorrt_rtx")
MOST_VIEWS = 8

Shape = tuple[int, ...]


class ShapeRange(NamedTuple):
    """What one input of an engine takes, and the shape that its kernels are tuned for."""

    least: Shape
    usual: Shape
    most: Shape


@cache
def library() -> Any:
    for name in LIBRARIES:
        if find_spec(name):
            try:
                return import_module(name)
            except (ImportError, OSError) as error:
                raise BriarPatchError(f"{name} is installed but does not load: {error}") from error
    raise BriarPatchError(missing_extra("This", "tensorrt or tensorrt-rtx", "tensorrt"))


def library_name() -> str:
    return f"{library().__name__.replace('_', '-')} {library().__version__}"


def build_engine(model: bytes, profile: Mapping[str, ShapeRange]) -> bytes:
    """The engine computes in the types that the model names, so precision is chosen there."""
    trt = library()
    if trt.__name__ == "tensorrt":  # which times its kernels, unlike the RTX builder
        require_gpu()
    builder = trt.Builder(_logger())
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, _logger())
    if not parser.parse(model):
        raise BriarPatchError(f"{library_name()} cannot read the model: {parser.get_error(0)}")
    shapes = builder.create_optimization_profile()
    for name, accepted in profile.items():
        shapes.set_shape(name, *accepted)
    config = builder.create_builder_config()
    config.add_optimization_profile(shapes)
    config.clear_flag(trt.BuilderFlag.TF32)  # or float32 products keep only ten bits
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise BriarPatchError(f"{library_name()} cannot build the engine; its log is above")
    return bytes(engine)


def require_gpu() -> None:
    if cause := cuda.why_no_gpu():
        raise BriarPatchError(
            f"TensorRT needs an NVIDIA GPU and its driver, and none was found ({cause})"
        )


class Engine:
    """An engine on the GPU, with a stream and pinned buffers of its own. Threads take turns."""

    provider = "TensorRT"

    def __init__(self, content: bytes) -> None:
        trt = library()
        require_gpu()
        self._runtime = trt.Runtime(_logger())  # must outlive the engine
        self._engine = engine = self._runtime.deserialize_cuda_engine(content)
        self._context = engine and engine.create_execution_context()
        if self._context is None:
            raise BriarPatchError(
                f"{library_name()} cannot load the engine on this {cuda.gpu_name()}. "
                "An engine needs the TensorRT release and the kind of GPU that it was built for."
            )
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self._types = {name: np.dtype(trt.nptype(engine.get_tensor_dtype(name))) for name in names}
        self._inputs = [n for n in names if engine.get_tensor_mode(n) == trt.TensorIOMode.INPUT]
        self._buffers: dict[str, cuda.Buffer] = {}
        self._stream, self._turn = cuda.Stream(), threading.Lock()

    def __call__(self, batch: NDArray[Any], *outputs: str) -> list[NDArray[Any]]:
        return self.run({self._inputs[0]: batch}, *outputs)

    def run(self, inputs: Mapping[str, NDArray[Any]], *outputs: str) -> list[NDArray[Any]]:
        with self._turn:
            for name in self._inputs:
                if not self._context.set_input_shape(name, inputs[name].shape):
                    raise BriarPatchError(
                        f"The engine was not built for {name} of shape {inputs[name].shape}"
                    )
            pinned = {name: self._bind(name) for name in self._types}
            for name in self._inputs:
                np.copyto(pinned[name], inputs[name])
                self._stream.upload(self._buffers[name], pinned[name].nbytes)
            if not self._context.execute_async_v3(self._stream.handle):
                raise BriarPatchError(f"{library_name()} cannot run the engine; its log is above")
            for name in outputs:
                self._stream.download(self._buffers[name], pinned[name].nbytes)
            self._stream.wait()
            return [pinned[name].copy() for name in outputs]

    def _bind(self, name: str) -> NDArray[Any]:
        """Give a tensor room for its present shape. Buffers only ever grow."""
        shape, dtype = tuple(self._context.get_tensor_shape(name)), self._types[name]
        length = math.prod(shape) * dtype.itemsize
        if name not in self._buffers or self._buffers[name].capacity < length:
            self._buffers[name] = cuda.Buffer(length)
            self._context.set_tensor_address(name, self._buffers[name].device)
        return self._buffers[name].as_array(shape, dtype)


def build_encoder(patch: Patch) -> bytes:
    """An engine for the patch's float32 encoder, from views to scores."""
    view = (patch.card.fed_preprocessing.size,) * 2 + (3,)
    views = ShapeRange((1, *view), (1, *view), (MOST_VIEWS, *view))
    model = inline_weights(patch.feeder, patch.weights(patch.feeder))
    return build_engine(model.SerializeToString(), {"view": views})


def open_encoder(patch: Patch) -> Engine:
    """Building can take minutes, so the engine is kept for this patch, release and GPU."""
    release = library_name()
    require_gpu()
    key = hashlib.sha256(f"{patch.digest} {release} {cuda.gpu_name()}".encode()).hexdigest()
    path = cache_folder() / f"{key[:32]}.engine"
    if not path.is_file():
        write_atomically(path, build_encoder(patch))
    try:
        engine = Engine(path.read_bytes())
    except BriarPatchError as error:
        raise BriarPatchError(f"{path}: {error} Delete the file to build it again.") from error

    card, graph = patch.card, patch.feeder
    on_cpu = Session(graph, patch.weights(graph))
    title, advice = f"{release} on this {cuda.gpu_name()}", 'Use `backend="onnxruntime"`.'
    check_answers(engine, on_cpu, card.fed_preprocessing.size, ["scores"], title, advice)
    return engine


@cache
def _logger() -> Any:
    """TensorRT keeps the first logger that it is given, so there is one and it never dies."""
    return library().Logger(library().Logger.ERROR)
