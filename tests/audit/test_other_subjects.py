"""Audits of what something else protected: arrays, finished photos, or a function."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny
from PIL import Image, ImageOps

import briarpatch
from briarpatch.audit.baselines import with_hidden_faces
from briarpatch.cli.main import main
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.faces import find_faces

COLUMNS, COUNT = {"sensitive": "colour", "tasks": "blue"}, 240


@pytest.fixture
def audit(tmp_path, monkeypatch):
    """Runs beside a table that names no photos, and arrays in its order."""
    monkeypatch.chdir(tmp_path)
    rows, rng = np.arange(COUNT), np.random.default_rng(0)
    colours = np.where(rows < 6, "", np.array(["cool", "warm"])[rows % 2])
    table = {"colour": colours, "blue": rows // 2 % 2, "site": np.where(rows < 36, "few", "many")}
    pd.DataFrame(table).to_csv("labels.csv", index=False)
    for name, leak in ("clean", 4), ("hidden", 0):
        numbers = rng.normal(size=(COUNT, 5))
        numbers[:, :2] += np.column_stack([leak * (rows % 2), 4 * table["blue"]])
        np.save(name, numbers)
    command = "audit labels.csv --sensitive colour --task blue -o out --max-auc 0.7 --embeddings"
    return lambda words: main(f"{command} {words}".split())


def test_arrays_need_no_photo_and_the_gate_follows_their_leak(audit, tmp_path, capsys):
    assert audit("clean.npy clean.npy") == 3
    assert audit("clean.npy hidden.npy --by site") == 0
    assert "they need the photos" in capsys.readouterr().out
    report = json.loads((tmp_path / "out/report.json").read_bytes())
    assert report["tasks"]["blue"]["patched"]["value"] > 0.95
    assert not report["subgroups"]["site"]["few"]["attackers"]["nonlinear"]["fitted"]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "too few photos" in page
    assert "0.500 to 0.500" not in page
    arrays = np.load("clean.npy"), np.load("hidden.npy")
    same = briarpatch.audit_patch("labels.csv", embeddings=arrays, **COLUMNS).to_dict()
    assert same["attackers"] == report["attackers"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda numbers: numbers[1:], "bad.npy: has 239 rows, and labels.csv has 240"),
        (lambda numbers: numbers[:, 1:], "bad.npy: has 4 numbers in a row"),
        (lambda numbers: np.where(np.eye(COUNT, 5, -17), np.nan, numbers), "nan at [17, 0]"),
        (lambda numbers: numbers.astype(object), "bad.npy: is not a whole .npy file of numbers"),
    ],
)
def test_a_bad_array_is_named(audit, spoil, cause, capsys):
    np.save("bad", spoil(np.load("hidden.npy")))
    assert audit("clean.npy bad.npy") == 2
    assert cause in capsys.readouterr().err


def test_finished_photos_are_audited_as_they_are(tiny_patch, tmp_path):
    labels, out = tiny.write_labelled_photos(tmp_path, 60, seed=3), tmp_path / "out"
    briarpatch.protect_files(tmp_path / "images", out, patch=tiny_patch, seed=0)
    given = COLUMNS | {"patch": tiny_patch, "placements": 1, "costly_photos": 20}
    finished, painted = (
        briarpatch.audit_patch(labels, **given, **more).findings.attackers
        for more in ({"protected": out}, {})
    )
    assert finished["linear"] == painted["linear"]
    table = pd.read_csv(labels).replace("images/", "", regex=True)
    with pytest.raises(briarpatch.BriarPatchError, match="seem to have a disc already"):
        briarpatch.audit_patch(table, images=out, **given)
    (out / "7.jpg").unlink()
    with pytest.raises(briarpatch.BriarPatchError, match=r"1 of 60 photos have no copy.*7\.jpg"):
        briarpatch.audit_patch(labels, protected=out, **given)


def test_a_function_is_audited_like_a_patch(tiny_labels):
    def without_red(photo):
        return Image.merge("RGB", [Image.new("L", photo.size, 120), *photo.split()[1:]])

    given = {"encoder": tiny.SPEC, "max_photos": 120, "costly_photos": 20}
    report = briarpatch.audit_patch(tiny_labels, patch=without_red, **COLUMNS, **given)
    linear = report.findings.attackers["linear"]
    assert linear.patched.value < 0.7 < linear.clean.value
    assert "without_red" in report.to_html()


def test_the_baselines_change_the_face_and_nothing_else():
    photo = Photo.from_image(ImageOps.contain(Image.open(example_path()), (300, 300)))
    (face,) = find_faces(photo)
    for copy in with_hidden_faces(photo, [face]).values():
        changed = (np.array(copy.to_image()) != np.array(photo.to_image())).any(2)
        assert changed[int(face.y + face.height / 2), int(face.x + face.width / 2)]
        assert 1 < changed.sum() / (face.width * face.height) < 1.8
