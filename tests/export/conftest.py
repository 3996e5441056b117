import dataclasses
import shutil

import pytest

from briarpatch.cli.main import main
from briarpatch.export.web import runtime as web_runtime
from briarpatch.export.web.site import write_site
from briarpatch.patch import Patch


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch onnxruntime-web")
    folder = tmp_path_factory.mktemp("served") / "under" / "a path"
    assert main(["export", "--format", "web", "--patch", "adaptive", "-o", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def runtime(site, tmp_path_factory):
    """The npm package, as it lies in node_modules."""
    dist = tmp_path_factory.mktemp("onnxruntime-web") / "dist"
    dist.mkdir()
    for name in web_runtime.SHA256:
        shutil.copy(site / name.replace(".mjs", ".js"), dist / name)
    return dist.parent


@pytest.fixture(scope="session")
def carrier_site(tiny_carrier, runtime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "carrier" / "site"
    write_site([Patch.load(tiny_carrier)], folder, runtime)
    return folder


@pytest.fixture(scope="session")
def tiny_site(tiny_patch, runtime, tmp_path_factory):
    patch = Patch.load(tiny_patch)
    card = dataclasses.replace(patch.card, sensitive="<i>$colour</i>")
    folder = tmp_path_factory.mktemp("served") / "tiny" / "site"
    write_site([dataclasses.replace(patch, card=card)], folder, runtime)
    return folder
