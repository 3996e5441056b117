import io
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

import briarpatch
from briarpatch.photos import example_path

PORTRAIT = Image.open(example_path()).convert("RGB")
PIXELS = np.array(PORTRAIT)


def test_a_path_an_image_and_an_array_give_the_same_photo_and_are_left_alone():
    image, array = PORTRAIT.copy(), PIXELS.copy()
    first, *others = (briarpatch.protect(each, seed=1) for each in (example_path(), image, array))
    for other in others:
        np.testing.assert_array_equal(other.array, first.array)
    assert image.tobytes() == array.tobytes() == PIXELS.tobytes()

    rows, columns = np.nonzero((first.array != PIXELS).any(2))
    x, y, radius = first.placement[:3]
    assert np.hypot(columns + 0.5 - x, rows + 0.5 - y).max() < radius + 1
    assert len(rows) > 3 * radius**2


def test_bytes_and_streams_go_in_and_come_out():
    content, stream = example_path().read_bytes(), io.BytesIO()
    file = briarpatch.protect(content, seed=1).to_bytes()
    briarpatch.protect(io.BytesIO(content), seed=1).save(stream)
    assert stream.getvalue() == file
    assert briarpatch.check(io.BytesIO(file)).holds


@pytest.mark.parametrize(
    "arguments",
    [
        {"photo": 7},
        {"photo": io.StringIO()},
        {"seed": -1},
        {"seed": "1"},
        {"patch": 3},
        {"view": "crop"},
        {"keep_clear": [(0, 0, float("nan"), 9)]},
        {"keep_clear": (1, 2, 3)},
        {"avoid_faces": "no"},
        {"colour": "red"},
    ],
)
def test_every_bad_argument_raises_the_librarys_error(arguments):
    with pytest.raises(briarpatch.BriarPatchError):
        briarpatch.protect(**{"photo": PIXELS} | arguments)


def test_keep_clear_is_never_painted():
    for seed in range(6):
        boxes = [(0, 0, 512, 300), (256, 300, 256, 300)]
        changed = briarpatch.protect(PIXELS, seed=seed, keep_clear=boxes).array != PIXELS
        assert changed.sum() == changed[300:, :256].sum() > 0
    with pytest.raises(briarpatch.PhotoError, match="no position is left"):
        briarpatch.protect(PIXELS, keep_clear=[(0, 0, 512, 600)])


@pytest.mark.parametrize("patch", ["adaptive", "universal"])
@pytest.mark.parametrize(
    "upload",
    [
        lambda image: image,
        ImageOps.mirror,
        lambda image: ImageOps.crop(image, 20),
        lambda image: ImageOps.contain(image, (200, 200)),
    ],
    ids=["as it is", "mirrored", "cropped", "shrunk"],
)
def test_a_disc_is_found_after_an_upload_and_not_doubled(patch, upload, tmp_path):
    uploaded = tmp_path / "uploaded.jpg"
    upload(briarpatch.protect(PORTRAIT, patch=patch, seed=2).image).save(uploaded, quality=70)
    assert briarpatch.check(uploaded, patch=patch).disc
    assert not briarpatch.check(upload(PORTRAIT), patch=patch).disc
    with pytest.raises(briarpatch.PhotoError, match="already has a disc"):
        briarpatch.protect(uploaded, patch=patch)
    assert briarpatch.protect(uploaded, patch=patch, second_disc=True).image != Image.open(uploaded)


@pytest.mark.parametrize("patch", ["carrier", "adaptive", "universal"])
def test_check_foretells_the_file_that_protect_writes(patch, tmp_path):
    painted = briarpatch.protect(example_path(), patch=patch, seed=3)
    painted.save(tmp_path / "painted.jpg")
    before = briarpatch.check(example_path(), patch=patch, seed=3)
    after = briarpatch.check(tmp_path / "painted.jpg", patch=patch)
    assert after.now == before.with_disc != before.now
    assert after.disc[:3] == pytest.approx(painted.placement[:3], abs=3)


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_blank_photo_has_no_disc(shade):
    assert briarpatch.check(np.full((300, 400, 3), shade, np.uint8)).disc is None


def test_saving_never_replaces_the_original(tmp_path):
    original = shutil.copy(example_path(), tmp_path)
    with pytest.raises(briarpatch.BriarPatchError, match="never overwritten"):
        briarpatch.protect(original).save(original)
    with pytest.raises(briarpatch.BriarPatchError, match="suffix must name"):
        briarpatch.protect(original).save(tmp_path / "photo.txt")


@pytest.mark.parametrize("array", [PIXELS / 255, PIXELS.transpose(2, 0, 1), PIXELS[None]])
def test_a_wrong_array_is_explained(array):
    with pytest.raises(briarpatch.PhotoError, match="must be H×W×3 uint8"):
        briarpatch.protect(array)


def test_protecting_needs_nothing_from_the_extras(tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "scipy", "dask"]))
from briarpatch.cli.main import main
assert main(["protect", "--example", "-o", {str(tmp_path)!r}]) == 0
assert main(["check", "--example"]) == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
