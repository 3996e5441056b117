import json
import re
from pathlib import Path

import pandas as pd
import pytest
import tiny
import torch

import briarpatch
from briarpatch import BriarPatchError
from briarpatch.training import loop
from briarpatch.training.methods import METHODS, find_method

COLUMNS = {"sensitive": "colour", "tasks": "blue"}


def test_a_live_module_and_a_dataframe_train_in_silence(tiny_labels, tmp_path, capfd):
    model, preprocessing, _ = tiny.encoder()
    before, stages = {name: t.clone() for name, t in model.state_dict().items()}, []
    patch = briarpatch.train_patch(
        pd.read_csv(tiny_labels).head(100),
        **COLUMNS,
        images=tiny_labels.parent,
        encoder=model,
        preprocessing=preprocessing,
        output=tmp_path / "patch",
        steps=2,
        progress=lambda progress: stages.append(progress.stage),
    )
    assert capfd.readouterr() == ("", "")
    assert stages.index("Trying an untrained patch") < stages.index("Training")
    assert model.training
    torch.testing.assert_close(model.state_dict(), before)

    assert json.loads(json.dumps(patch.to_dict()))["validation"]["photos"] == 20
    patch.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == patch.path.read_bytes()
    photo = tiny_labels.parent / "images/0.jpg"
    assert briarpatch.protect(photo, patch=patch, weak_patch=True).placement.radius


def test_an_encoder_that_cannot_be_exported_fails_before_training(
    tiny_labels, tmp_path, monkeypatch
):
    class Sorted(torch.nn.Module):
        def forward(self, images):
            return torch.linalg.eigvalsh(images[:, 0])

    monkeypatch.setattr(loop, "set_up", lambda *_: pytest.fail("training began"))
    encoder = {"encoder": Sorted(), "preprocessing": tiny.encoder()[1]}
    with pytest.raises(BriarPatchError, match="cannot be exported"):
        briarpatch.train_patch(tiny_labels, **COLUMNS, **encoder, output=tmp_path / "patch")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "sticker"}, "must be adaptive, universal, carrier"),
        ({"area": 2}, "between 0.005 and 0.75"),
        ({"steps": 1.5}, "whole number"),
        ({"steps": 1, "epochs": 1}, "not both"),
        ({"scatter": 1}, 'goes with `method="universal"`'),
        ({"sensitive": ["colour", "third"]}, "hides one attribute"),
        ({"dry_run": True}, 'goes with `method="carrier"`'),
        ({"tasks": []}, "must be given"),
        ({"encoder": torch.nn.Flatten()}, "needs its `preprocessing"),
        ({"method": "carrier", "logits": "north"}, "protects the whole embedding"),
    ],
)
def test_wrong_arguments_are_named_as_arguments(tiny_labels, tmp_path, arguments, message):
    with pytest.raises(BriarPatchError, match=message) as failure:
        briarpatch.train_patch(tiny_labels, **COLUMNS | arguments, output=tmp_path / "patch")
    assert "--" not in str(failure.value)


@pytest.mark.parametrize("name", METHODS)
def test_every_listed_method_has_its_file(name):
    assert find_method(name).name == name


@pytest.mark.parametrize(("column", "name"), list(enumerate(METHODS)))
def test_the_manual_lists_the_true_defaults(column, name):
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text("utf-8")
    rows = re.findall(r"^\| `--([a-z-]+)` \|[^|]+\|(.*\|.*\|.*)\|$", manual, re.M)
    assert len(rows) > 5
    for flag, cells in rows:
        default = find_method(name).settings.get(flag.replace("-", "_")) or 0
        assert float(cells.split("|")[column].strip() or 0) == default, flag
