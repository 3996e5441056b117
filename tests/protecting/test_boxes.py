import json

import numpy as np
import pytest
from PIL import Image

import briarpatch
from briarpatch.disc.geometry import Box, Placement
from briarpatch.protecting.boxes import read_boxes

HEADER = "file,x,y,width,height\n"
TABLE = HEADER + "trip/a.jpg,1,2,3,4\ntrip/a.jpg,5,6,7.5,8\na.jpg,0,0,9,9\nempty.jpg,,,,\n"
COCO = {
    "info": {},
    "images": [
        {"id": 1, "file_name": "trip/a.jpg", "width": 20},
        {"id": 2, "file_name": "a.jpg"},
        {"id": 3, "file_name": "empty.jpg"},
    ],
    "annotations": [
        {"image_id": 1, "bbox": [1, 2, 3, 4], "category_id": 1},
        {"image_id": 2, "bbox": [0, 0, 9, 9]},
        {"image_id": 1, "bbox": [5, 6, 7.5, 8]},
    ],
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("boxes.csv", TABLE),
        ("excel.csv", "\ufeff" + TABLE.replace(",", ";").replace("/", "\\").replace("\n", "\r\n")),
        ("boxes.json", json.dumps(COCO)),
    ],
    ids=["CSV", "from a spreadsheet", "COCO"],
)
def test_a_photo_gets_the_boxes_of_the_longest_name_that_fits(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    listed = read_boxes(tmp_path / name)
    assert listed.of("s3://photos/trip/a.jpg") == (Box(1, 2, 3, 4), Box(5, 6, 7.5, 8))
    assert listed.of("/home/roundtrip/a.jpg") == (Box(0, 0, 9, 9),)
    assert listed.of("/home/empty.jpg") == ()
    assert listed.of("/home/mega.jpg") is None


def read_coco(folder, names, **annotation):
    images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    boxes = [{"image_id": n, "bbox": [n, 0, 9, 9]} | annotation for n in range(len(names))]
    (folder / "coco.json").write_text(json.dumps({"images": images, "annotations": boxes}))
    return read_boxes(folder / "coco.json")


@pytest.mark.parametrize(
    "name",
    [
        r"..\..\label-studio\media\upload\4\a.jpg",
        r"C:\Users\annotator\a.jpg",
        "/label-studio/upload/4/0f3a9c21-a.jpg",
        "images/0f3a9c21__a.jpg",
        "s3://annotated/a.jpg",
    ],
)
def test_a_photo_is_matched_with_an_annotation_tools_copy(name, tmp_path):
    listed = read_coco(tmp_path, [name])
    assert listed.only("/trip/a.jpg").of("/trip/a.jpg") == (Box(0, 0, 9, 9),)
    assert listed.of("/trip/b.jpg") is None


def test_a_photo_never_gets_the_boxes_of_a_namesake(tmp_path):
    (tmp_path / "here.jpg").touch()
    names = ["/far/day/a.jpg", "/far/night/a.jpg", "trip/b.jpg", str(tmp_path / "here.jpg")]
    listed = read_coco(tmp_path, names)
    assert listed.of("/photos/night/a.jpg") == (Box(1, 0, 9, 9),)
    assert [listed.of(f"/photos/{name}.jpg") for name in ("a", "b", "here")] == [None] * 3


@pytest.mark.parametrize("degrees", [30, 45, 90, 135, 180, 300, -10])
def test_a_rotated_box_is_covered_and_little_else(degrees, tmp_path):
    cvat = {"bbox": [10, 110, 240, 40], "attributes": {"rotation": degrees, "occluded": False}}
    bands = read_coco(tmp_path, ["a.jpg"], **cvat).of("a.jpg")
    along, across = np.mgrid[-120:120:25j, -20:20:5j]
    inside = 130 + 130j + (along + 1j * across).ravel() * np.exp(1j * np.radians(degrees))
    assert all(any(map(Placement(p.real, p.imag, 0, 0).touches, bands)) for p in inside)
    assert sum(band.width * band.height for band in bands) < 1.35 * 240 * 40


def test_brackets_in_a_name_are_not_nesting(tmp_path):
    name = '"' + "[" * 200 + ".jpg"
    assert read_coco(tmp_path, [name]).of(name)


def test_an_accent_matches_however_it_is_stored(tmp_path):
    (tmp_path / "boxes.csv").write_text(HEADER + "zo\u00eb.jpg,1,2,3,4\n", "utf-8")
    assert read_boxes(tmp_path / "boxes.csv").of("/Users/zoe\u0308.jpg") == (Box(1, 2, 3, 4),)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.csv", "file,x,y\na.jpg,1,2\n", "no column 'width'"),
        ("b.csv", HEADER + "a.jpg,1,2,3,4\na.jpg,1,2,wide,4\n", "line 3: a box is four finite"),
        ("b.csv", HEADER + "a.jpg,1,2,-3,4\n", "line 2: a box is four finite"),
        ("b.csv", HEADER + "a.jpg,1,nan,3,4\n", "line 2: a box is four finite"),
        ("b.csv", HEADER + ",1,2,3,4\n", "line 2: names no file"),
        ("b.csv", HEADER + "a.jpg,0.1,0.5,0.3,0.4\n", "fractions of a photo"),
        ("b.json", "[]", "is not COCO JSON"),
        ("b.json", json.dumps(COCO | {"images": []}), "there is no image with id 1"),
        ("b.json", json.dumps(COCO | {"images": COCO["images"] * 2}), "the same id"),
        ("b.json", '{"images": [], "annotations": []}', "lists no photos"),
        ("b.json", '{"info": ' + "[" * 2000 + "]" * 2000 + "}", "100 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_cause(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(briarpatch.BriarPatchError, match=f"{name}.*{cause}"):
        read_boxes(tmp_path / name)


def test_each_photo_of_a_batch_keeps_off_its_own_boxes(tmp_path):
    halves = {"left.png": Box(0, 0, 150, 300), "right.png": Box(150, 0, 150, 300)}
    for name in *halves, "unlisted.png":
        Image.new("RGB", (300, 300)).save(tmp_path / name)
    rows = (",".join(map(str, [name, *box])) for name, box in halves.items())
    (tmp_path / "boxes.csv").write_text(HEADER + "\n".join(rows))
    photos = sorted(tmp_path.glob("*.png"))
    report = briarpatch.protect_files(photos, tmp_path / "out", boxes=tmp_path / "boxes.csv")
    left, right, unlisted = sorted(report.results, key=lambda result: result.input)
    assert not left.placement.touches(halves["left.png"])
    assert not right.placement.touches(halves["right.png"])
    assert (left.notes, unlisted.notes) == ((), ("not listed in the file of boxes",))
