"""The walk-through and the notebook, on made-up photos."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
import tiny
import torch

from briarpatch.cli.main import main
from briarpatch.patch import Patch

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm, to fetch onnxruntime-web")
def test_the_walk_through_ends_with_a_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    table = pd.read_csv(tiny.write_labelled_photos(tmp_path, 200))
    table = table.rename(columns={"colour": "gender", "blue": "smiling"})
    table[:140].to_csv("train.csv", index=False)
    table[140:].to_csv("test.csv", index=False)
    torch.manual_seed(0)
    layers = {"0": torch.nn.Conv2d(3, 16, 3), "4": torch.nn.Linear(16, 2)}
    torch.save(torch.nn.ModuleDict(layers).state_dict(), "weights.pt")

    page = (ROOT / "docs/walk-through.md").read_text("utf-8")
    Path("my_model.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    commands = re.findall(r"^briarpatch (.*)", page, re.M)
    for command in map(shlex.split, commands):
        shorter = ["--steps", "120"] if command[0] == "train" else []
        assert main([*command, *shorter]) == 0, command
    assert Path("audit/report.html").is_file()
    assert Path("site/index.html").is_file()


def test_the_notebook_trains_audits_and_exports(tmp_path):
    notebook = nbformat.read(ROOT / "examples/own_model.ipynb", as_version=4)
    notebook = nbclient.execute(notebook, cwd=tmp_path)
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert any("<iframe" in data.get("text/html", "") for data in shown)
    assert (tmp_path / "mine.onnx").is_file()


def test_a_method_of_ones_own_gives_an_ordinary_patch(tiny_labels, tmp_path, monkeypatch):
    assert len((ROOT / "examples/own_method.py").read_text("utf-8").splitlines()) < 60
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    labels = f"{tiny_labels} --sensitive colour --task blue"
    for command in [
        f"train {labels} --encoder {tiny.SPEC} --method own_method:EqualMeans --steps 150 -o mine",
        f"protect {tiny_labels.parent}/images/0.jpg --patch mine -o out",
        "check out --patch mine --require-disc",
        f"audit {labels} --patch mine --max-photos 40 --placements 1 --costly-photos 20 -o audit",
        "export --format onnx --patch mine -o mine.onnx",
    ]:
        assert main(command.split()) == 0, command
    assert Patch.load("mine").card.training["power"] == 2
