import json
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
import tiny
from PIL import Image

import briarpatch
from briarpatch.cli.main import main
from briarpatch.photos import example_path


@pytest.fixture
def painted(tmp_path):
    briarpatch.protect(example_path()).save(tmp_path / "painted.jpg")
    return str(tmp_path / "painted.jpg")


def test_the_text_explains_chance_and_promises_nothing(painted, capsys):
    assert main(["check", painted, "--example"]) == 0
    out, err = capsys.readouterr()
    assert "painted.jpg: the carrier disc holds" in out
    assert out.count("  with a disc") == 1
    assert "half of all guesses stay right" in err
    assert "grace_hopper.jpg: no disc of any shipped patch" in out
    assert not re.search(r"\b(protected|safe|private)\b", out + err, re.IGNORECASE)


def test_json_has_a_line_for_each_photo_even_a_bad_one(painted, capsys):
    assert main(["check", __file__, painted, "--example", "--json"]) == 1
    bad, with_disc, original = map(json.loads, capsys.readouterr().out.splitlines())
    assert "not in a format" in bad["error"]
    assert (with_disc["disc_found"], with_disc["with_disc"]) == (True, None)
    assert not original["disc_found"]
    assert len(original["with_disc"]["scores"]) == 384
    assert sum(original["now"]["groups"].values()) == pytest.approx(1, abs=1e-5)


def test_the_gate_stops_a_disc_that_does_nothing_and_says_why(painted, capsys):
    with Image.open(painted) as photo:
        photo.crop((10, 0, *photo.size)).save(painted)
    assert main(["check", painted, "--require-disc"]) == 3
    assert (
        "carrier disc is there and does nothing: the photo was cropped" in capsys.readouterr().out
    )


def test_every_named_patch_must_hold(painted, tmp_path, capsys):
    both = ["--patch", "carrier", "--patch", "adaptive"]
    assert main(["check", painted, *both, "--require-disc"]) == 3
    assert "the carrier disc holds; no adaptive disc" in capsys.readouterr().out
    assert main(["protect", "--example", *both, "-o", str(tmp_path / "out"), "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["placements"]) == ["carrier", "adaptive"]
    assert main(["check", str(tmp_path / "out"), *both, "--require-disc"]) == 0


def test_an_original_is_drawn_beside_its_painted_copy(painted, tmp_path):
    assert main(["check", "--example", "--picture", str(tmp_path / "two.png")]) == 0
    assert main(["check", painted, "--picture", str(tmp_path / "one.png")]) == 0
    assert Image.open(tmp_path / "two.png").width > 1.5 * Image.open(tmp_path / "one.png").width


def test_the_picture_never_replaces_the_photo(tmp_path, capsys):
    photo = str(shutil.copy(example_path(), tmp_path / "photo.png"))
    assert main(["check", photo, "--picture", photo, "--overwrite"]) == 2
    assert "is the photo being checked" in capsys.readouterr().err


@pytest.fixture
def check(tiny_patch, tmp_path, monkeypatch, capsys):
    """Runs where in/ has a photo, a clip and a shard, and out/ has them with discs."""
    import clips

    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    tiny.photo(np.random.default_rng(0)).save("in/a.png")
    clips.write(Path("in/b.mp4"), clips.panning(3))
    with tarfile.open("in/c.tar", "w") as archive:
        for number in range(2):
            archive.add("in/a.png", f"{number}.png")
    Path("in/notes.txt").write_text("words")
    briarpatch.protect_files("in", "out", patch=tiny_patch, seed=0, videos=True)

    def run(line):
        capsys.readouterr()
        return main(["check", *line.split(), "--patch", str(tiny_patch)]), *capsys.readouterr()

    return run


def test_folders_clips_and_shards_end_with_a_count(check):
    status, out, _ = check("in out")
    assert status == 0
    assert "holds on 0 of 2 photos, but not on 0.png, 1.png\n" in out
    assert re.search(r"out/b.mp4: the disc .* holds on 3 of 3 frames\n", out)
    assert out.endswith(
        "3 photos with the disc, 3 without; 1 clip with the disc, 1 without\n"
        "  1 left out as not a photo\n"
    )
    _, out, err = check("out in --json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert [line["disc_found"] for line in lines] == [True] * 3 + [False] * 3
    assert (lines[1]["frames_with_disc"], lines[5]["lacking"]) == (3, ["0.png", "1.png"])
    assert "3 photos with the disc" in err


def test_the_gate_passes_only_when_everything_has_the_disc(check):
    assert check("out --require-disc")[0] == 0
    for name in "a.png", "b.mp4", "c.tar":
        assert check(f"out in/{name} --require-disc")[0] == 3
    shutil.copy("in/a.png", "out/.trashed-a.png")
    assert check("out --require-disc")[0] == 3
    assert "1 left out as a hidden" in check("out")[1]
    Path("out/.trashed-a.png").write_bytes(b"")
    assert check("out --require-disc")[0] == 1
    Path("bare").mkdir()
    assert check("bare --require-disc")[0] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
def test_a_photo_may_come_through_a_pipe(tiny_patch, capsys):
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb"):
        with os.fdopen(writer, "wb") as pipe:
            tiny.photo(np.random.default_rng(0)).save(pipe, "JPEG")
        assert main(["check", f"/dev/fd/{reader}", "--patch", str(tiny_patch)]) == 0
    assert "What tiny:encoder guesses" in capsys.readouterr().out


def test_no_gender_is_guessed_for_the_example(tmp_path, capsys):
    assert main(["protect", "--example", "-o", str(tmp_path)]) == 0
    ending = capsys.readouterr().err
    assert all(words in ending for words in ("DINOv2-small", "other models", "crop", "location"))
    assert not re.search("AUC|hf:|Provider", ending)
    assert main(["check", "--example", str(tmp_path / example_path().name)]) == 0
    out = capsys.readouterr().out
    assert out.count("The example is a real person") == 2
    assert not re.search(r"\b(male|female|man|woman)\b", out, re.IGNORECASE)


def test_a_photo_unlike_the_training_photos_says_so(shared, capsys):
    portraits = sorted((shared / "data/fairface/images").rglob("*.jpg"))[:2]
    scene = shared / "data/formats/orientation/Landscape_1.jpg"
    assert main(["check", *map(str, [*portraits, scene])]) == 0
    reports = capsys.readouterr().out.split("What DINOv2-small guesses")[1:]
    assert ["its guess means little" in report for report in reports] == [False, False, True]


def test_a_carrier_shows_guesses_and_keeps_its_embedding_for_json(tiny_carrier, tmp_path, capsys):
    photos = [str(tmp_path / name) for name in ("usual.png", "odd.png")]
    tiny.photo(np.random.default_rng(0)).save(photos[0])
    Image.new("RGB", (112, 112), "lime").save(photos[1])
    assert main(["check", *photos, "--patch", str(tiny_carrier)]) == 0
    out = capsys.readouterr().out
    assert (out.count("chance of blue"), out.count("score "), out.count("means little")) == (
        2,
        0,
        1,
    )
    assert main(["check", photos[0], "--patch", str(tiny_carrier), "--json"]) == 0
    width = len(json.loads(capsys.readouterr().out)["now"]["scores"])
    assert f"its embedding ({width} numbers)" in out
