import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import briarpatch
from briarpatch.collections.protect import task
from briarpatch.collections.results import Status
from briarpatch.errors import BriarPatchError

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names and links")


@pytest.mark.parametrize("flags", [{}, {"overwrite": True}, {"overwrite": True, "format": "jpeg"}])
def test_an_original_under_an_input_is_never_replaced(flags, tmp_path, write_photos, tiny_patch):
    ph = tmp_path / "ph"
    write_photos(ph / "a.jpg", ph / "trip/a.jpg")
    original = (ph / "trip/a.jpg").read_bytes()
    report = briarpatch.protect_files(ph, ph / "trip", patch=tiny_patch, **flags)
    (result,) = report.results
    assert "may be an original and is never replaced" in result.error
    assert "overwrite" not in result.error.removeprefix(result.input).replace(str(ph), "")
    assert "trip is the output folder" in report.warnings[0]
    assert (ph / "trip/a.jpg").read_bytes() == original


@posix_only
def test_an_original_is_not_replaced_through_a_link(tmp_path, out, write_photos, protect):
    write_photos(tmp_path / "ph/a.jpg", out / "a.jpg")
    (tmp_path / "ph/elsewhere").symlink_to(out)
    (result,) = protect([tmp_path / "ph"], out, overwrite=True)
    assert "never replaced" in result.error


@pytest.mark.parametrize("earlier_outputs", [False, True])
@pytest.mark.parametrize("flag", [None, "overwrite", "keep_both"])
def test_of_two_runs_at_once_each_written_photo_is_there(
    flag, earlier_outputs, tmp_path, out, write_photos, protect, contents, monkeypatch
):
    folders = [tmp_path / "one", tmp_path / "two"]
    write_photos(*(folder / f"{number}.jpg" for folder in folders for number in range(3)))
    for folder in folders:
        protect([folder], folder.with_suffix(".alone"))
    if earlier_outputs:
        protect([folders[0]], out, seed=1)
    both_have_looked, paint, met = threading.Barrier(2), task.paint_file, set()

    def paint_in_step(content, name, *arguments):
        if name not in met and (flag == "overwrite" or not earlier_outputs):
            met.add(name)
            both_have_looked.wait(30)
        return paint(content, name, *arguments)

    monkeypatch.setattr(task, "paint_file", paint_in_step)
    options = {"workers": 1} | ({flag: True} if flag else {})
    with ThreadPoolExecutor(2) as executor:
        runs = list(executor.map(lambda folder: protect([folder], out, **options), folders))

    results = [result for run in runs for result in run]
    written = [result for result in results if result.status is Status.WRITTEN]
    assert len(written) == len(contents(out)) == (6 if flag == "keep_both" else 3)
    for result in written:
        source = Path(result.input)
        expected = source.parent.with_suffix(".alone") / source.name
        assert Path(result.output).read_bytes() == expected.read_bytes()
    assert all("another photo of the same name" in each.error for each in results if each.error)


def test_a_reused_card_replaces_nothing_unasked(album, out, write_photos, protect, contents):
    folder = album(1)
    protect([folder], out)
    earlier = contents(out)
    write_photos(folder / "0.jpg")
    error = protect([folder], out)[0].error
    assert "`overwrite=True` replaces it, and `keep_both=True` keeps both" in error
    assert contents(out) == earlier
    assert "replaced an earlier output" in protect([folder], out, overwrite=True)[0].notes[0]


@pytest.mark.parametrize("made_again", [False, True])
def test_a_run_stops_when_its_folder_is_moved(made_again, album, out, protect, monkeypatch):
    paint, results = task.paint_file, []

    def move_folder(content, name, *arguments):
        if name.endswith("2.jpg"):
            out.rename(out.with_name("moved"))
            if made_again:
                out.mkdir()
        return paint(content, name, *arguments)

    monkeypatch.setattr(task, "paint_file", move_folder)
    with pytest.raises(BriarPatchError, match="out: was moved or deleted during the run"):
        protect([album(5)], out, workers=1, on_result=results.append)
    assert len(results) == len(list(out.parent.glob("moved/*.jpg"))) == 2
    assert not list(out.glob("*"))


@posix_only
def test_folders_may_be_nested_only_so_deep(tmp_path, out, write_photos, protect):
    write_photos(*(tmp_path / "in" / ("d/" * depth) / "a.jpg" for depth in (100, 101)))
    within, beyond = protect([tmp_path / "in"], out)
    assert within.status is Status.WRITTEN
    assert "more than 100 folders deep" in beyond.error


def test_keep_both_keeps_both_and_resumes(album, out, write_photos, protect, contents):
    folder = album(1)
    protect([folder], out)
    earlier = contents(out)
    write_photos(folder / "0.jpg")
    (first,), (again,) = (protect([folder], out, keep_both=True) for _ in range(2))
    assert contents(out).keys() == {"0.jpg", Path(first.output).name} != earlier.keys()
    assert contents(out)["0.jpg"] == earlier["0.jpg"]
    assert (again.status, again.output) == (Status.ALREADY_DONE, first.output)


def test_a_drive_without_inodes_hides_no_photo(tmp_path, write_photos, protect, monkeypatch):
    names = ["a.jpg", "b/a.jpg", "b/c/a.jpg"]
    write_photos(*(tmp_path / "ph" / name for name in names))
    (tmp_path / "ph/out").mkdir()
    stat = os.stat

    def without_inode(*arguments, **options):
        mode, _, *rest = status = stat(*arguments, **options)
        return os.stat_result((mode, 0, *rest), {"st_mtime_ns": status.st_mtime_ns})

    monkeypatch.setattr(os, "stat", without_inode)
    for status in Status.WRITTEN, Status.ALREADY_DONE:
        results = protect([tmp_path / "ph"], tmp_path / "ph/out")
        assert [result.status for result in results] == [status] * 3


@pytest.mark.parametrize("remote", [False, True])
def test_hidden_and_system_entries_are_taken_only_on_request(
    remote, tmp_path, out, write_photos, protect, contents
):
    hidden = ["@eaDir/a.jpg/THUMB.jpg", ".thumbnails/1.jpg", ".trashed-17-b.jpg"]
    write_photos(*(tmp_path / "library" / name for name in ["a.jpg", *hidden]))
    library = f"{'local://' * remote}{tmp_path.as_posix()}/library"
    if remote:
        pytest.importorskip("fsspec")
    statuses = [result.status for result in protect([library], out)]
    assert (list(contents(out)), statuses.count(Status.HIDDEN)) == (["a.jpg"], 3)
    named = protect([f"{library}/.thumbnails", f"{library}/{hidden[2]}"], out.with_name("named"))
    assert [result.status for result in named] == [Status.WRITTEN] * 2
    protect([library], out, include_hidden=True)
    assert contents(out).keys() == {"a.jpg", *hidden}


@pytest.mark.parametrize("fault", [ZeroDivisionError, MemoryError, RecursionError])
def test_no_one_photo_ends_a_batch(fault, album, out, protect, monkeypatch):
    paint = task.paint_file

    def stumble(content, name, *arguments):
        if name.endswith("1.jpg"):
            raise fault
        return paint(content, name, *arguments)

    monkeypatch.setattr(task, "paint_file", stumble)
    first, second, third = protect([album(3)], out)
    assert first.status is third.status is Status.WRITTEN
    assert second.error.startswith(f"{second.input}: ")


@posix_only
def test_a_name_need_not_be_utf8(tmp_path, out, write_photos, tiny_patch):
    write_photos(tmp_path / os.fsdecode(b"in/caf\xe9/\xff.jpg"))
    for status in Status.WRITTEN, Status.ALREADY_DONE:
        report = briarpatch.protect_files(tmp_path / "in", out, patch=tiny_patch)
        assert report.counts == {status: 1}
    report.save(tmp_path / "report.json")
    (line,) = json.loads((tmp_path / "report.json").read_bytes())["results"]
    assert os.fsencode(line["output"]) == bytes(out) + b"/caf\xe9/\xff.jpg"
    assert briarpatch.check_files(out, patch=tiny_patch).with_disc == 1


@posix_only
def test_a_link_to_itself_is_named(album, out, protect, tiny_patch):
    folder = album(1)
    (loop := folder / "loop").symlink_to("loop")
    for given in folder, loop:
        assert "loop: cannot be read: Too many levels" in protect([given], out)[-1].error
        assert briarpatch.check_files(given, patch=tiny_patch).failed == 1
    for output in loop, loop / "below":
        with pytest.raises(BriarPatchError, match="a link that leads back to itself"):
            protect([folder], output)
