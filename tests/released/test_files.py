"""What release 0.1 stored is opened, continued, scored and resumed."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from released import program
from released.program import run

import briarpatch

METHODS = ["adaptive", "universal"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("method", METHODS)
def test_a_patch_gives_the_same_readings(method, answers):
    finding = briarpatch.check("album/a.bmp", patch=f"{method}.safetensors", seed=1)
    for reading in "now", "with_disc":
        for part, figures in answers["check"][method][reading].items():
            assert getattr(getattr(finding, reading), part) == pytest.approx(figures, abs=0.005)


def test_a_roster_recognises_the_training_photos():
    audit = f"audit train.csv {program.COLUMNS} {program.PATCH} -o audit --placements 1"
    status, _, err = run(f"{audit} --examples 0")
    assert status == 0, err
    assert "64 of these 80 photos" in err


@pytest.mark.parametrize("method", METHODS)
def test_a_checkpoint_continues_to_the_same_patch(method):
    status, _, err = run(f"{program.TRAINING} --method {method} -o unfinished-{method}.safetensors")
    assert status in (0, 3), err  # so few steps may make a weak patch
    assert "Continuing from step 20" in err
    continued, whole = (
        briarpatch.protect(
            "album/a.bmp", patch=f"{name}.safetensors", seed=1, weak_patch=True
        ).array.astype(int)
        for name in (f"unfinished-{method}", method)
    )
    assert np.abs(continued - whole).max() <= 2


@pytest.mark.parametrize("name", program.PROTECTING)
def test_finished_photos_are_already_done(name):
    command, before = (
        f"{program.PROTECTING[name]} -o protected/{name} --json --no-avoid-faces --weak-patch",
        {path: data for path, data in contents("protected").items() if path.suffix != ".json"},
    )
    status, out, err = run(command)
    assert status == 0, err
    assert {json.loads(line)["status"] for line in out.splitlines()} == {"already_done"}
    assert before.items() <= contents("protected").items()

    _, out, _ = run(f"{command} --seed 8")
    assert {json.loads(line)["status"] for line in out.splitlines()} == {"written"}


def test_a_canary_plan_is_scored_as_it_was():
    Path("scored").mkdir()
    earlier = json.loads(shutil.copy("score-report.json", Path("scored/report.json")).read_bytes())
    report = program.json_of("score")
    assert report["verdict"] == earlier["verdict"] == "leak"
    for now, then in zip(report["replays"]["secrets"], earlier["replays"]["secrets"], strict=True):
        assert all(now[key] == then[key] for key in ("secret", "kind", "copies", "replays"))


def test_a_sweep_reuses_its_runs():
    before = contents("sweep/runs")
    earlier = json.loads(shutil.copy("sweep-report.json", Path("sweep/report.json")).read_bytes())
    status, _, err = run(program.SWEEPING)
    assert status == 0, err
    assert "1 of 1 runs are finished" in err
    assert before.items() <= contents("sweep/runs").items()
    now, then = (
        report["methods"]["universal"]["levels"][0]
        for report in (json.loads(Path("sweep/report.json").read_bytes()), earlier)
    )
    assert now["patches"] == then["patches"]
    assert now["figures"]["linear"]["value"] == pytest.approx(
        then["figures"]["linear"]["value"], abs=0.02
    )
