import json
import shutil
import sys

import pytest
from PIL import Image

from briarpatch.cli.main import main
from briarpatch.disc.geometry import Box, Placement
from briarpatch.photos import example_path


@pytest.fixture
def protect(tiny_patch, tmp_path, monkeypatch, capsys):
    """Runs in a folder that holds in/a.jpg, and returns the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    shutil.copy(example_path(), "in/a.jpg")

    def run(line):
        capsys.readouterr()
        return main(["protect", *line.split(), "--patch", str(tiny_patch)]), *capsys.readouterr()

    return run


def test_the_example_names_the_encoder(protect):
    status, out, err = protect("--example -o out")
    assert (status, out) == (0, "Wrote out/grace_hopper.jpg\n")
    assert "tiny:encoder" in err
    assert Image.open("out/grace_hopper.jpg").size == (512, 600)


def test_the_summary_counts_everything(protect, tmp_path):
    Image.open("in/a.jpg").save("in/b.gif")
    (tmp_path / "in/notes.txt").write_text("words")
    (tmp_path / "in/empty.jpg").touch()
    status, out, err = protect("in -o out")
    headline, *remarks = out.splitlines()
    assert status == 1
    assert headline.startswith("Wrote 2 photos to out")
    assert remarks == ["  1 converted from GIF to PNG", "  1 left out as not a photo", "  1 failed"]
    assert "Not a photo: in/notes.txt" in err
    assert "Failed: in/empty.jpg: is empty" in err
    assert "2 already done" in protect("in -o out")[1]


def test_json_has_a_line_for_each_photo_and_nothing_else(protect):
    status, out, _ = protect("in gone.jpg -o out --json --format TIF")
    failed, written = map(json.loads, out.splitlines())
    assert status == 1
    assert failed["error"] == "gone.jpg: cannot be read: No such file or directory"
    assert (written["input"], written["output"]) == ("in/a.jpg", "out/a.tif")
    assert list(written["placement"]) == ["x", "y", "radius", "angle", "stretch"]
    assert {type(score) for score in written["scores"].values()} == {float}


def test_keep_clear_boxes_are_never_painted(protect):
    for seed in range(6):
        _, out, _ = protect(f"in -o out --json --seed {seed} --keep-clear 0,0,300,600")
        assert not Placement(**json.loads(out)["placement"]).touches(Box(0, 0, 300, 600))
    status, _, err = protect("in -o none --keep-clear 0,0,300,600 --keep-clear 300,0,212,600")
    assert status == 1
    assert "in/a.jpg: no position is left" in err


def test_a_second_disc_is_painted_only_on_request(protect):
    protect("in -o out --seed 0")
    status, _, err = protect("out -o again")
    assert status == 1
    assert "already has a disc" in err
    assert protect("out -o again --second-disc")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-o out", "needs a photo"),
        ("in -o in", "both an input and the output folder"),
        ("in -o in/a.jpg", "is a file"),
        ("bare -o out", "no photos were found in bare"),
        ("in -o nonsense://out", "nonsense"),
    ],
)
def test_wrong_usage_is_explained(line, cause, protect, tmp_path):
    (tmp_path / "bare").mkdir()
    status, _, err = protect(line)
    assert status == 2
    assert cause in err


@pytest.mark.parametrize("box", ["1,2,3", "a,b,c,d", "0,0,0,5", "0,0,nan,5"])
def test_a_bad_box_is_refused(box, protect):
    status, _, err = protect(f"in -o out --keep-clear {box}")
    assert (status, box in err) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="has no such names")
def test_a_name_cannot_forge_a_line(protect, tmp_path):
    (tmp_path / "in/x\nWrote 9 photos.jpg").touch()
    _, out, err = protect("in -o out")
    assert "in/x\\nWrote 9 photos.jpg: is empty" in err
    assert "\nWrote 9" not in out + err
