import logging
from pathlib import Path

import onnx
import pytest
from onnxruntime.tools.mobile_helpers import usability_checker

import briarpatch


def test_the_checker_recommends_core_ml_for_the_default_patch(tmp_path):
    model = onnx.load(briarpatch.export_patch("mobile", tmp_path / "model.onnx").path)
    shapes = {
        each.name: [side.dim_value for side in each.type.tensor_type.shape.dim]
        for each in (*model.graph.input, *model.graph.output)
    }
    assert list(shapes) == ["view", "noise", "disc", "scores"]
    assert all(map(all, shapes.values()))
    model = onnx.shape_inference.infer_shapes(model)
    checker = usability_checker.check_coreml_partitions
    found = checker(
        model, True, Path(usability_checker.__file__).with_name("coreml_supported_mlprogram_ops.md")
    )
    found.print_analysis(logging.getLogger(), "Core ML")
    assert found.suitability() is found.TryWithEP.YES


@pytest.mark.parametrize("patch", ["carrier", "adaptive"])
def test_int8_is_small(patch, tmp_path):
    export = briarpatch.export_patch(
        "mobile", tmp_path / "model.onnx", patch=patch, precision="int8"
    )
    assert export.size_bytes <= 30e6
