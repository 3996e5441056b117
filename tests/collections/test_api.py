import json

import pytest
from tars import write_tar

import briarpatch
from briarpatch.errors import BriarPatchError


def test_the_report_can_be_saved_and_shown(album, tmp_path, tiny_patch, capsys):
    folder, out, stages = album(2), tmp_path / "<b>", []
    (folder / "empty.jpg").touch()
    report = briarpatch.protect_files(folder, out, patch=tiny_patch, progress=stages.append)
    assert isinstance(report, briarpatch.BatchReport)
    assert capsys.readouterr() == ("", "")
    assert (stages[-1].stage, stages[-1].done, stages[-1].total) == ("Protecting", 3, 3)
    assert report.failed == 1
    assert repr(report).startswith(f"Wrote 2 photos to {out}\n")
    assert "&lt;b&gt;" in report._repr_html_()
    report.save(tmp_path / "report.json")
    saved = json.loads((tmp_path / "report.json").read_bytes())
    assert saved == report.to_dict()
    assert (saved["version"], saved["counts"]["written"], len(saved["results"])) == (1, 2, 3)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"seed": -1}, "`seed=...` must be a whole number"),
        ({"workers": 1.5}, "`workers=...` must be a whole number"),
        ({"format": "heic"}, "`format=...` must be one of"),
        ({"keep_clear": (0, 0, 5, 5)}, "`keep_clear=...`: a box is four"),
        ({"backend": "torch"}, "`backend=...` must be"),
        ({"inputs": []}, "there are no inputs"),
        ({"inputs": [3]}, "`inputs=...` must be a path"),
        ({"output": None}, "`output=...` must be a path"),
        ({"on_result": 3}, "`on_result=...` must be a function"),
    ],
)
def test_a_bad_argument_is_named_before_anything_is_written(arguments, complaint, album, out):
    with pytest.raises(BriarPatchError, match=complaint):
        briarpatch.protect_files(**{"inputs": album(1), "output": out} | arguments)
    assert not out.exists()


def test_boxes_that_match_no_photo_are_an_error(photos, out, protect, tmp_path):
    (boxes := tmp_path / "boxes.csv").write_text("file,x,y,width,height\ninner.jpg,0,0,64,112")
    with pytest.raises(BriarPatchError, match="lists none of these photos"):
        protect([tmp_path / "album"], out, boxes=boxes)
    assert not out.exists()
    (result,) = protect([write_tar(tmp_path / "a.tar", {"inner.jpg": photos[0]})], out, boxes=boxes)
    assert (result.photos, result.photo_notes) == (1, {})


def test_each_photo_gets_its_own_boxes(album, out, protect, tmp_path):
    folder, boxes = album(4), tmp_path / "boxes.csv"
    rows = ["0.jpg,0,0,64,112", "album/1.jpg,64,0,64,112", "2.jpg,0,0,128,112"]
    boxes.write_text("\n".join(["file,x,y,width,height", *rows]))
    for seed in range(3):
        right, left, covered, unlisted = protect([folder], out, boxes=boxes, seed=seed)
        assert left.placement.x < 64 < right.placement.x
    assert any("no trained position was free" in note for note in covered.notes)
    assert "not listed in the file of boxes" in unlisted.notes

    boxes.write_text(boxes.read_text().replace("0.jpg,0,", "0.jpg,64,"))
    statuses = [result.status for result in protect([folder], out, boxes=boxes, seed=seed)]
    assert statuses == ["written"] + ["already_done"] * 3
