import json
import shutil
from pathlib import Path

import pytest

from briarpatch import export_patch
from briarpatch.errors import BriarPatchError
from briarpatch.export.web import model
from briarpatch.export.web import runtime as web_runtime


def test_exporting_again_keeps_what_the_user_added(tiny_site, tiny_patch, runtime, tmp_path):
    folder = shutil.copytree(tiny_site, tmp_path / "site")
    (folder / "CNAME").write_text("mine")
    export_patch("web", folder, patch=tiny_patch, runtime=runtime)
    assert json.loads((folder / "patch.json").read_text())["sensitive"] == "colour"
    assert {p.name for p in folder.iterdir()} == {"CNAME", *(p.name for p in tiny_site.iterdir())}


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for out, cause in (tmp_path, "holds other files"), (tmp_path / "index.html", "is a file"):
        with pytest.raises(BriarPatchError, match=cause):
            export_patch("web", out)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_model_that_disagrees_leaves_nothing(tiny_patch, runtime, tmp_path, monkeypatch):
    take_view = model.take_view
    monkeypatch.setattr(model, "take_view", lambda *parts: take_view(*parts) * 0.5)
    with pytest.raises(BriarPatchError, match="nothing was written"):
        export_patch("web", tmp_path / "site", patch=tiny_patch, runtime=runtime)
    assert not any(tmp_path.iterdir())


def test_a_full_disk_leaves_nothing(tiny_patch, runtime, tmp_path, monkeypatch):
    def write_bytes(path, content):
        if path.name == "model.onnx":
            raise OSError(28, "No space left on device")
        path.touch()

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(BriarPatchError, match="No space left"):
        export_patch("web", tmp_path / "site", patch=tiny_patch, runtime=runtime)
    assert not any(tmp_path.iterdir())


def test_another_runtime_is_refused(runtime, tmp_path):
    altered = shutil.copytree(runtime, tmp_path / "altered")
    (altered / "dist" / web_runtime.BUILDS["wasm"].script).write_text("alert(1)")
    (tmp_path / "cut.tgz").write_bytes(b"\x1f\x8b")
    for copy, cause in (altered, "SHA-256"), (tmp_path / "cut.tgz", "cannot be read"):
        with pytest.raises(BriarPatchError, match=cause):
            web_runtime.load_runtime(copy)


@pytest.mark.usefixtures("site")
@pytest.mark.parametrize(
    ("setting", "cause"), [("PATH", "npm is not installed"), ("npm_config_cache", "ENOTCACHED")]
)
def test_without_npm_or_a_network_the_way_out_is_named(setting, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv(setting, str(tmp_path))
    with pytest.raises(BriarPatchError, match=f"(?s){cause}.*npm pack onnxruntime-web.*runtime="):
        web_runtime.load_runtime(None)
