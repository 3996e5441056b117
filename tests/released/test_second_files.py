"""What commit 33a0924 stored, in the second versions of the formats, is opened and continued."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from released import program
from released.program import run, succeed

import briarpatch
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.protector import Protector

CARRIER = "second/carrier.safetensors"


def differences(picture, patch):
    """A seed may lead to another corner now, so the disc is sent to the earlier one."""
    earlier, photo = np.asarray(Image.open(picture)), Photo.open("album/a.bmp")
    rows, columns = np.nonzero((earlier != photo.to_image()).any(2))
    Protector(Patch.load(patch)).protect(photo, seed=1, aim=(columns.mean(), rows.mean()))
    return np.abs(np.asarray(photo.to_image(), int) - earlier)[rows, columns]


def test_a_carrier_paints_the_same_disc_and_finds_its_earlier_one():
    assert differences("second/a.png", CARRIER).max() <= 2
    assert briarpatch.check("second/a.png", patch=CARRIER).disc
    assert not briarpatch.check("album/a.bmp", patch=CARRIER).disc


def test_a_carriers_checkpoint_is_continued():
    checkpoint = Path("second/unfinished.safetensors.checkpoint")
    checkpoint.write_bytes(lzma.decompress(Path(f"{checkpoint}.xz").read_bytes()))
    status, _, err = run(f"{program.CARRIER} --steps 24 -o second/unfinished.safetensors")
    assert status in (0, 3), err  # so few steps make a weak patch
    assert "Continuing from step 20" in err
    # Its last steps follow today's loss, and its code comes from today's reader.
    assert differences("second/continued.png", "second/unfinished.safetensors").mean() < 25


def test_a_plan_with_a_holdout_is_scored_as_it_was():
    earlier = json.loads(Path("second/scored.json").read_bytes())
    report = json.loads(succeed("canary score second/canaries second/canaries/planted.csv --json"))
    assert report["setup"]["kept_back_rows"] > 0
    assert report["replays"]["secrets"] == earlier["secrets"]
    assert report["attacks"]["replays"]["p_value"] == pytest.approx(
        earlier["attacks"]["replays"]["p_value"], abs=0.01
    )


def test_repeating_the_planting_brings_its_lost_table_back():
    (table := Path("second/canaries/planted.csv")).rename("kept.csv")
    succeed(f"{program.PLANTING} --holdout 0.2 -o second/canaries")
    assert table.read_bytes() == Path("kept.csv").read_bytes()
