from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from briarpatch.collections.outputs import naming
from briarpatch.collections.results import Status
from briarpatch.errors import BriarPatchError

NAMES = st.builds(
    str.__add__,
    st.sampled_from(["a", "A", "a-2", "a.heic", "a.heic-2", "a.jpg", "b/a"]),
    st.sampled_from(["", ".jpg", ".JPG", ".png", ".heic", ".gif", ".mov"]),
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(NAMES, max_size=12), st.sampled_from([None, "jpeg", "png"]))
def test_no_two_inputs_can_take_the_same_name(inputs, format):
    names = naming.distinct_names(inputs)
    claims = [
        {name.casefold() for name in naming.possible_names(name, stem, format)}
        for name, stem in zip(names, naming.converted_stems(names), strict=True)
    ]
    assert sum(map(len, claims)) == len(set().union(*claims))


def test_a_live_photos_clip_does_not_cost_it_its_name():
    assert naming.converted_stems(["IMG_1.HEIC", "IMG_1.MOV"])[0] == "IMG_1"


def test_paths_and_names_are_kept(tmp_path, out, write_photos, protect, contents):
    names = {"a b/写真 [1].JPG", "صور/é.png", "deep/er/x.webp", "untrue.jpg", "no suffix"}
    write_photos(*(tmp_path / "in" / name for name in names), format="PNG")
    protect([tmp_path / "in"], out)
    assert contents(out).keys() == names
    assert {Image.open(out / name).format for name in names} == {"PNG"}


def test_namesakes_are_all_written(tmp_path, out, write_photos, protect, contents):
    write_photos(*(tmp_path / name for name in ("a/x.jpg", "a/x.png", "b/x.jpg")))
    results = protect([tmp_path / "a", tmp_path / "b", tmp_path / "a/x.jpg"], out, format="png")
    assert [Path(result.output).name for result in results] == ["x.jpg.png", "x.png", "x-2.png"]
    assert len(set(contents(out).values())) == 3
    assert ["renamed" in str(result.notes) for result in results] == [True, False, True]


def test_the_output_may_lie_inside_the_input(album, protect):
    folder = album(2)
    protect([folder], folder / "out")
    assert [result.status for result in protect([folder], folder / "out")] == ["already_done"] * 2


def test_a_looping_link_is_followed_once(album, out, protect):
    folder = album(1)
    (folder / "again").symlink_to(folder)
    assert len(protect([folder], out)) == 1


def test_an_input_is_never_overwritten(album, write_photos, protect, contents):
    folder = album(1)
    write_photos(folder / "album" / "0.jpg")
    before = contents(folder)
    with pytest.raises(BriarPatchError, match="both an input and the output folder"):
        protect([folder], folder / "album" / "..", overwrite=True)
    (itself,) = protect([folder / "0.jpg"], folder, overwrite=True)
    _, another = protect([folder], folder.parent, overwrite=True)
    assert "would replace the input" in itself.error
    assert "would replace the input" in another.error
    assert contents(folder) == before


def test_other_files_are_listed_and_bad_photos_fail_alone(album, out, protect, contents):
    folder = album(1)
    (folder / "._0.jpg").write_bytes(b"\0\5\x16\7")
    (folder / "cut.jpg").write_bytes((folder / "0.jpg").read_bytes()[:900])
    (folder / "notes.txt").write_text("words")
    (folder / "raw.CR3").write_text("sensor data")
    results = protect([folder, folder / "was.jpg"], out, include_hidden=True)
    assert {Path(result.input).name: result.status for result in results} == {
        "._0.jpg": Status.NOT_A_PHOTO,
        "0.jpg": Status.WRITTEN,
        "cut.jpg": Status.FAILED,
        "notes.txt": Status.NOT_A_PHOTO,
        "raw.CR3": Status.FAILED,
        "was.jpg": Status.FAILED,
    }
    assert list(contents(out)) == ["0.jpg"]


def test_a_jpeg_that_outgrows_its_original_is_noted(tmp_path, out, protect):
    Image.new("RGB", (400, 400)).save(tmp_path / "blank.jpg", quality=100, optimize=True)
    (result,) = protect([tmp_path / "blank.jpg"], out)
    assert result.notes == ("grew by more than 20%, at the same JPEG quality",)
