import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
import safetensors.numpy
from onnx import helper
from safetensors import safe_open

from briarpatch import BriarPatchError
from briarpatch.patch import SHIPPED, Graph, Patch
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.protecting.evidence import notice
from briarpatch.protecting.protector import Protector


def rewritten(path, change):
    with safe_open(path, "np") as file:
        metadata = json.loads(file.metadata()["briarpatch"])
    tensors = safetensors.numpy.load_file(path)
    change(metadata, tensors)
    return safetensors.numpy.save(tensors, {"briarpatch": json.dumps(metadata)})


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_patch_is_small_and_opens_whole(name):
    patch, content = Patch.load(name), SHIPPED[name].read_bytes()
    assert len(content) < (8_000_000 if patch.card.noise else 1_000_000)
    assert Patch.from_bytes(patch.to_bytes(), name).card == patch.card
    assert patch.card.model_name in notice(patch)


def test_a_patch_holds_no_path_of_the_machine_that_made_it(tiny_patch):
    assert b".py" not in tiny_patch.read_bytes()
    assert str(tiny_patch.parents[1]).encode() not in tiny_patch.read_bytes()


ESCAPING = {"repo": "../../etc", "revision": "0" * 40, "sha256": ""}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda metadata, _: metadata.update(format_version=4), "format 4.*Upgrade"),
        (lambda metadata, _: metadata["card"].pop("positions"), "missing required field"),
        (lambda metadata, _: metadata["card"]["positions"].update(area=3), "no disc has area"),
        (lambda metadata, _: metadata["card"].update(hub_weights=ESCAPING), "not a revision"),
        (lambda metadata, _: metadata["card"]["score_names"].pop(), "does not match"),
        (lambda _, tensors: tensors.pop("generator"), "has no 'generator'"),
    ],
)
def test_a_damaged_patch_is_explained(tiny_patch, change, message):
    with pytest.raises(BriarPatchError, match=f"some.file: .*{message}"):
        Patch.from_bytes(rewritten(tiny_patch, change), "some.file")


@pytest.mark.parametrize(
    "content", [b"", b"not a patch", safetensors.numpy.save({"a": np.ones(1)})]
)
def test_another_file_is_not_a_patch(content):
    with pytest.raises(BriarPatchError, match="is not a patch file"):
        Patch.from_bytes(content, "some.file")


def test_a_damaged_graph_is_explained(tiny_patch):
    with pytest.raises(BriarPatchError, match="cannot be loaded"):
        Protector(replace(Patch.load(tiny_patch), generator=Graph(b"rubbish")))


@pytest.mark.parametrize("location", ["numbers", "../{folder.name}/numbers", "{folder}/numbers"])
def test_a_graph_cannot_read_a_file_that_it_names(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    np.ones(64, np.float32).tofile("numbers")
    tensor = onnx.TensorProto(name="w", dims=[64], data_type=onnx.TensorProto.FLOAT)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location.format(folder=tmp_path))
    x, y = (helper.make_tensor_value_info(name, tensor.data_type, [64]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "g", [x], [y], [tensor])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    content, ones = model.SerializeToString(), np.ones(64, np.float32)

    with pytest.raises(BriarPatchError, match="cannot be loaded"):
        Session(Graph(content), {})
    assert Session(Graph(content, ["w"]), {"w": 2 * ones})(ones, "y")[0].tolist() == [3] * 64
