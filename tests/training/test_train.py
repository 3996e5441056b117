import shutil

import numpy as np
import pytest
import tiny
import torch
from safetensors.torch import save_file

from briarpatch import BriarPatchError
from briarpatch.cli.main import main
from briarpatch.patch import Patch
from briarpatch.patch.roster import count_trained_on
from briarpatch.protecting.evidence import notice
from briarpatch.training.step import Stepper


def train(labels, output, *options, sensitive="colour"):
    columns = ["--sensitive", sensitive, "--task", "blue", "--encoder", tiny.SPEC]
    short = ["--steps", "2", "--batch-size", "16"]
    return main(["train", str(labels), *columns, *short, "-o", str(output), *map(str, options)])


def test_the_adaptive_patch_hides_the_group_and_keeps_the_task(tiny_patch):
    figures = Patch.load(tiny_patch).card.validation
    assert figures["clean_auc"] > 0.9
    assert figures["patched_auc"] < 0.7
    assert figures["patched_ap:blue"] > 0.8


def test_a_patch_that_hides_nothing_is_written_and_then_refused(tiny_labels, tmp_path, capsys):
    patch, paper = tmp_path / "patch", "--method universal --scatter 0 --optimizer sgd --kernel rbf"
    assert train(tiny_labels, patch, *paper.split(), "--learning-rate", "1e-3") == 3
    assert "Protection failed" in capsys.readouterr().err
    for command in "protect --example", "export --format onnx":
        words = [*command.split(), "--patch", str(patch), "-o", str(tmp_path / command[:6])]
        assert main(words) == 2
        assert "--weak-patch" in capsys.readouterr().err
        assert main([*words, "--weak-patch"]) == 0


def test_a_killed_run_continues_to_the_same_patch(tiny_labels, tmp_path, monkeypatch, capsys):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    status = train(tiny_labels, whole, "--steps", 30)

    take_step = Stepper.__call__

    def die_late(stepper, batch):
        if stepper.steps_taken == 25:
            raise KeyboardInterrupt
        return take_step(stepper, batch)

    with monkeypatch.context() as patched:
        patched.setattr(Stepper, "__call__", die_late)
        assert train(tiny_labels, resumed, "--steps", 30) == 130
    assert not resumed.exists()

    assert train(tiny_labels, resumed, "--steps", 30, "--seed", 1) == 2
    assert "unfinished run with other seed" in capsys.readouterr().err
    assert train(tiny_labels, resumed, "--steps", 30) == status
    assert "Continuing from step 20" in capsys.readouterr().err
    assert resumed.read_bytes() == whole.read_bytes()
    assert not list(tmp_path.glob("*.checkpoint"))


def test_a_head_and_logits_together_with_three_groups_and_two_tasks(tiny_labels, tmp_path):
    head = {"weight": torch.eye(16)[:2].contiguous() + 0.1, "bias": torch.zeros(2)}
    save_file(head, tmp_path / "head", {"labels": "warmth,blue"})
    scores = ["--head", tmp_path / "head", "--logit", "East", "--logit", "3"]
    output = tmp_path / "patch"
    train(tiny_labels, output, *scores, "--task", "colour=warm", sensitive="third")

    patch = Patch.load(output)
    assert patch.card.score_names == ["warmth", "blue", "East", "3"]
    assert patch.card.group_names == ["a", "b", "c"]
    assert patch.card.task_names == ["blue", "colour=warm"]
    np.testing.assert_array_equal(patch.task_vendor.weight[0], [0, 1, 0, 0])


def test_one_group_alone_can_learn_to_pass_for_the_other(tiny_labels, tmp_path):
    assert train(tiny_labels, tmp_path / "patch", "--only", "warm", "--steps", 150) == 0
    patch = Patch.load(tmp_path / "patch")
    assert patch.card.validation["patched_auc"] < patch.card.validation["clean_auc"] - 0.15
    assert "only for photos where colour is warm" in notice(patch)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "hot"], "Its groups are: cool, warm"),
        (["--logit", "nort"], "The nearest: north"),
        (["--encoder", "resnet18"], "expected timm:NAME, hf:NAME, open_clip"),
        (["--encoder", "tiny:absent"], "has no attribute 'absent'"),
        (["--encoder", "timm:no_such_model"], "cannot be loaded"),
        (["--head", __file__], "is not a safetensors file"),
        (["--device", "tpu"], "expected cpu, cuda or cuda:N"),
    ],
)
def test_a_wrong_choice_is_explained(tiny_labels, tmp_path, capsys, options, message):
    assert train(tiny_labels, tmp_path / "patch", *options) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_labels_file_cannot_be_the_output(tiny_labels, capsys):
    before = tiny_labels.read_bytes()
    assert train(tiny_labels, tiny_labels) == 2
    assert "will not be replaced" in capsys.readouterr().err
    assert tiny_labels.read_bytes() == before


def test_the_roster_knows_the_training_photos(tiny_patch, tiny_labels, tmp_path):
    patch = Patch.load(tiny_patch)
    others = tiny.write_labelled_photos(tmp_path, 20, seed=1)
    assert count_trained_on(tiny_patch, patch, list(tiny_labels.parent.rglob("*.jpg"))) == 320
    assert count_trained_on(tiny_patch, patch, list(others.parent.rglob("*.jpg"))) == 0
    assert count_trained_on(shutil.copy(tiny_patch, tmp_path / "moved"), patch, []) is None


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_on_a_gpu_hides_the_group(tiny_labels, tmp_path):
    assert train(tiny_labels, tmp_path / "patch", "--device", "cuda", "--steps", 120) == 0
    assert Patch.load(tmp_path / "patch").card.validation["patched_auc"] < 0.7


def test_a_roster_of_a_later_version_is_refused_by_name(tiny_patch, tmp_path):
    moved = shutil.copy(tiny_patch, tmp_path / "moved")
    (tmp_path / "moved.roster").write_text("briarpatch roster 2 abc\n")
    with pytest.raises(BriarPatchError, match="has roster format 2"):
        count_trained_on(moved, Patch.load(moved), [])
