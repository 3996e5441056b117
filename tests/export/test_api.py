import json

import pytest

import briarpatch


def test_an_export_is_described_and_nothing_is_printed(tiny_patch, tmp_path, capfd):
    news, path = [], tmp_path / "model.onnx"
    export = briarpatch.export_patch("onnx", str(path), patch=tiny_patch, progress=news.append)
    assert capfd.readouterr() == ("", "")
    assert {each.stage for each in news} == {"Building the model", "Checking the model"}
    assert news[-1].done == news[-1].total

    assert isinstance(export, briarpatch.Export)
    assert (export.path, export.size_bytes) == (path, path.stat().st_size)
    saved = json.loads(export.save(tmp_path / "export.json").read_text())
    assert saved == export.to_dict()
    assert (saved["path"], saved["kind"], saved["precision"]) == (str(path), "protector", "fp32")
    assert saved["agreement"]["photos"] == 6
    assert "making colour harder to tell" in saved["notice"]
    with pytest.raises(briarpatch.BriarPatchError, match="is the export itself"):
        export.save(path)


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("tflite", {}, "must be one of onnx, tensorrt, web"),
        ("onnx", {"precision": "int4"}, "must be one of fp32, fp16, int8"),
        ("web", {"precision": "fp16"}, '`precision=...` is for `format="onnx"` or'),
        ("onnx", {"erase": True}, "needs `encoder_only=True`"),
        ("onnx", {"calibration": "photos"}, 'is for `precision="int8"`'),
        ("onnx", {"size": (8, 480)}, "between 16 and 8192"),
        ("onnx", {"size": "640"}, "a width and a height"),
        ("tensorrt", {"max_batch": 0}, "between 1 and 256"),
        ("tensorrt", {"size": (64, 64), "max_side": 99}, "fixes the shape"),
    ],
)
def test_a_bad_argument_is_named_as_python_names_it(format, options, cause, tmp_path):
    with pytest.raises(briarpatch.BriarPatchError, match=cause):
        briarpatch.export_patch(format, tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())
