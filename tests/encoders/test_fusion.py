import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from timm.models.vision_transformer import VisionTransformer

from briarpatch import Preprocessing
from briarpatch.encoders.graphs import EncoderGraphs
from briarpatch.encoders.loading import load_encoder
from briarpatch.patch import Graph
from briarpatch.patch.affine import AffineMap
from briarpatch.patch.backends.inlining import inline_weights
from briarpatch.patch.backends.onnx_runtime import Session

WIDTH, DEPTH = 128, 2
VIEWS = np.random.default_rng(0).integers(256, size=(16, 32, 32, 3), dtype=np.uint8)
HEAD = AffineMap(np.eye(3, WIDTH, dtype=np.float32), np.zeros(3, np.float32))


@pytest.fixture(scope="module")
def encoder():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = VisionTransformer(32, 8, num_classes=0, embed_dim=WIDTH, depth=DEPTH, num_heads=4)
        for name, parameter in model.named_parameters():
            parameter.data += 0.05 * torch.randn_like(parameter) * ("patch_embed" not in name)
    return load_encoder((model, Preprocessing(32, 32, (0.4, 0.5, 0.6), (0.2, 0.3, 0.4))))


@pytest.fixture(scope="module")
def expected(encoder):
    with torch.no_grad():
        return encoder.backbone(encoder.normalise(torch.from_numpy(VIEWS)))[:, :3].numpy()


@pytest.fixture(scope="module")
def graphs(encoder):
    return EncoderGraphs.of_encoder(encoder)


@pytest.fixture(scope="module")
def int8(graphs, expected):
    return graphs.fast(HEAD, VIEWS, expected.std(0))


def kernels(graph, weights, folder):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(folder / "optimised.onnx")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights[name]) for name in graph.borrowed]
    options.add_external_initializers(graph.borrowed, values)
    onnxruntime.InferenceSession(graph.onnx, options)
    return [
        node.op_type
        for node in onnx.load(options.optimized_model_filepath, load_external_data=False).graph.node
    ]


def test_onnx_runtime_runs_each_step_as_one_kernel(graphs, int8, tmp_path):
    for graph in graphs.exact(HEAD), int8:
        found = kernels(graph, graphs.weights, tmp_path)
        assert found.count("MultiHeadAttention") == DEPTH
        assert sum(name.endswith("Gelu") for name in found) == DEPTH
        assert sum(name.endswith("LayerNormalization") for name in found) == 2 * DEPTH + 1
    assert found.count("DynamicQuantizeMatMul") == 4 * DEPTH
    assert "QuantizeLinear" not in found


def test_a_graph_that_stands_alone_is_standard_and_computes_the_same(graphs, int8, expected):
    for graph, tolerance in (graphs.exact(HEAD), 1e-4), (int8, 0.5 * expected.std(0).min()):
        alone = inline_weights(graph, graphs.weights)
        onnx.checker.check_model(alone, full_check=True)
        assert {part.domain for part in (*alone.graph.node, *alone.opset_import)} == {""}
        assert "QuantizeLinear" not in {node.op_type for node in alone.graph.node}
        for form in graph, Graph(alone.SerializeToString()):
            np.testing.assert_allclose(
                Session(form, graphs.weights)(VIEWS, "scores")[0], expected, atol=tolerance
            )


def test_every_matrix_can_be_borrowed_from_the_hub(encoder, graphs, expected):
    hub = {name: tensor.numpy() for name, tensor in encoder.backbone.state_dict().items()}
    published = EncoderGraphs(graphs.model, hub, is_on_hub=True)
    for graph in published.exact(HEAD), published.fast(HEAD, VIEWS, expected.std(0)):
        assert {name for name, array in hub.items() if array.ndim == 2} <= set(graph.borrowed)
