from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from PIL import Image

import briarpatch
from briarpatch.cli.main import main
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.protector import Protector
from briarpatch.stats.vendors import retrained_auc
from briarpatch.tables.labels import read_labels
from briarpatch.training.methods import carrier
from briarpatch.training.methods.carrier.discs import CarrierDiscs
from briarpatch.training.methods.carrier.recipes import FINE
from briarpatch.training.validation import validate


@pytest.fixture(scope="module")
def protector(tiny_carrier):
    return Protector(Patch.load(tiny_carrier))


def test_the_group_leaves_the_embedding_and_the_vendors_head_still_works(protector):
    card = protector.patch.card
    assert len(card.score_names) == 24
    assert card.validation["clean_auc"] > 0.9
    assert card.validation["patched_auc"] < 0.7
    assert card.validation["patched_ap:blue"] > 0.8


def test_the_disc_is_told_the_task_and_not_the_group(protector, tmp_path):
    tiny.write_labelled_photos(tmp_path, 200, seed=1)
    rows, preprocessing = np.arange(200), protector.patch.card.preprocessing
    views = [Photo.open(tmp_path / f"images/{row}.jpg").view(preprocessing) for row in rows]
    fed = np.stack([protector.score(view) for view in views])
    assert retrained_auc(fed, rows // 2 % 2) > 0.9
    assert retrained_auc(fed, rows % 2) < 0.62


def test_validation_counts_the_discs_that_check_would_miss(protector, tiny_labels):
    labels = read_labels(tiny_labels, "colour", ["blue"]).take(np.arange(40))
    wrong = np.random.default_rng(0).normal(size=(1, 3, 48, 48)).astype(np.float32)
    blind = validate(replace(protector.patch, templates=wrong), labels)
    assert blind.card.validation["missed_discs"] == 40
    assert validate(protector.patch, labels).card.validation["missed_discs"] < 4


def test_only_a_seed_repeats_a_disc(protector, tiny_labels):
    def disc(seed):
        return protector.protect(Photo.open(tiny_labels.parent / "images/0.jpg"), seed=seed).picture

    np.testing.assert_array_equal(disc(1), disc(1))
    assert np.abs(disc(None) - disc(None)).mean() > 0.01


def train(labels, *options):
    columns = ["--sensitive", "colour", "--task", "blue", "--method", "carrier"]
    return main(["train", str(labels), *columns, *map(str, options)])


def test_attributes_and_tasks_may_repeat(tiny_labels, tmp_path):
    patch = briarpatch.train_patch(
        tiny_labels,
        sensitive=["colour", "third"],
        tasks=["blue", "third=a"],
        method=tiny.carrier(steps=1, grip_steps=1),
        encoder=tiny.TRANSFORMER,
        reader=tiny.TRANSFORMER,
        view="squash",
        output=tmp_path / "p",
    )
    card = Patch.load(patch).card
    assert (card.carried, card.preprocessing.squash) == (["blue", "third=a"], True)
    assert "patched_auc:third" in patch.validation
    photo = Image.open(tiny_labels.parent / "images/0.jpg").resize((240, 120))
    assert briarpatch.protect(photo, patch=patch, weak_patch=True).placement.stretch == 2


def test_a_carrier_can_share_anothers_reader(tiny_carrier, tiny_labels, tmp_path):
    given = {"sensitive": "colour", "tasks": "blue", "output": tmp_path / "p"}
    given |= {"method": tiny.carrier(steps=1, grip_steps=1), "encoder": tiny.TRANSFORMER}
    for change, cause in [
        ({"tasks": "third=a"}, "its reader gives blue"),
        ({"sensitive": ["colour", "third"]}, "does not erase third"),
        ({"reader": "adaptive"}, "has no reader"),
    ]:
        unfit = given | {"reader": tiny_carrier} | change
        for dry_run in False, True:
            with pytest.raises(briarpatch.BriarPatchError, match=cause):
                briarpatch.train_patch(tiny_labels, dry_run=dry_run, **unfit)

    patch = briarpatch.train_patch(tiny_labels, reader=tiny_carrier, **given)
    protectors = [Protector(Patch.load(path)) for path in (tiny_carrier, patch)]
    view = Photo.open(tiny_labels.parent / "images/0.jpg").view(protectors[0].feeder.preprocessing)
    np.testing.assert_array_equal(*(each.score(view) for each in protectors))


def test_stored_discs_are_the_trained_ones():
    discs = CarrierDiscs(12, 2, FINE, torch.Generator().manual_seed(0)).requires_grad_(False)
    inputs = torch.randn(5, 2 + FINE.noise, generator=torch.Generator().manual_seed(1))
    scores, noise = inputs.split([2, FINE.noise], 1)
    torch.testing.assert_close(discs.in_pixels()(scores, noise), discs(scores, noise))


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [(tiny.SPEC, "is not a vision transformer"), (tiny.TRANSFORMER, "and the limit is")],
)
def test_an_encoder_that_gives_no_grip_stops_a_dry_run_and_a_full_one(
    encoder, cause, tiny_labels, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(carrier, "METHOD", carrier.Carrier(grip_steps=5, loosest_grip=0.001))
    assert train(tiny_labels, "--encoder", encoder, "--dry-run") == 3
    assert cause in capsys.readouterr().out
    assert train(tiny_labels, "--encoder", encoder, "-o", tmp_path / "p") == 3
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_dry_run_that_finds_a_grip_tells_the_time(tiny_labels):
    given = {"sensitive": "colour", "tasks": "blue", "encoder": tiny.TRANSFORMER, "dry_run": True}
    short, long = (
        briarpatch.train_patch(tiny_labels, method=tiny.carrier(steps=steps), **given)
        for steps in (1, 10**6)
    )
    assert short.holds
    assert "Training will take about" in short.verdict
    assert long.seconds > 100 * short.seconds
