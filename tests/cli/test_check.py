import json
import re
import shutil

import pytest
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
    assert "painted.jpg: has the disc" in out
    assert out.count("with a disc") == 1
    assert "half of all guesses stay right" in err
    assert "no proven effect on any real service" in err
    assert not re.search(r"\b(protected|safe|private)\b", out + err, re.IGNORECASE)


def test_json_has_a_line_for_each_photo_even_a_bad_one(painted, capsys):
    assert main(["check", __file__, painted, "--example", "--json"]) == 1
    bad, with_disc, original = map(json.loads, capsys.readouterr().out.splitlines())
    assert "not in a format" in bad["error"]
    assert (with_disc["disc_found"], with_disc["with_disc"]) == (True, None)
    assert not original["disc_found"]
    assert list(original["with_disc"]["scores"]) == ["man", "woman", "age_40_plus"]
    assert sum(original["now"]["groups"].values()) == pytest.approx(1, abs=1e-5)


def test_an_original_is_drawn_beside_its_painted_copy(painted, tmp_path):
    assert main(["check", "--example", "--picture", str(tmp_path / "two.png")]) == 0
    assert main(["check", painted, "--picture", str(tmp_path / "one.png")]) == 0
    assert Image.open(tmp_path / "two.png").width > 1.5 * Image.open(tmp_path / "one.png").width


def test_the_picture_never_replaces_the_photo(tmp_path, capsys):
    photo = str(shutil.copy(example_path(), tmp_path / "photo.png"))
    assert main(["check", photo, "--picture", photo, "--overwrite"]) == 2
    assert "is the photo being checked" in capsys.readouterr().err
