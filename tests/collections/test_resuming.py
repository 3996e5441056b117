import errno
import hashlib
import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from briarpatch.collections.folders import BatchStoppedError
from briarpatch.collections.outputs.origin import Origin, Recipe
from briarpatch.collections.protect import api
from briarpatch.collections.results import Status
from briarpatch.collections.workers import dispatch, worker
from briarpatch.collections.workers.pool import Pool
from briarpatch.disc.geometry import Box
from briarpatch.files import PARTIAL_SUFFIX
from briarpatch.patch import Patch


def statuses(results):
    return [result.status for result in results]


def test_only_what_is_missing_is_redone(album, out, protect):
    folder = album(3)
    first = protect([folder], out)
    (out / "2.jpg").unlink()
    second = protect([folder], out)
    assert statuses(second) == [Status.ALREADY_DONE, Status.ALREADY_DONE, Status.WRITTEN]
    assert second[0].placement == first[0].placement


def test_another_patch_or_other_settings_are_not_taken_as_done(album, out, protect, tiny_patch):
    folder, patch = album(1), Patch.load(tiny_patch)
    other = replace(patch, card=replace(patch.card, training={}))
    for change in ({"patch": other}, {"seed": 1}, {"keep_metadata": True}, {"overwrite": True}):
        protect([folder], out)
        assert statuses(protect([folder], out, **change)) == [Status.WRITTEN]


def test_a_file_from_elsewhere_is_replaced_only_on_request(album, out, protect, write_photos):
    folder = album(1)
    protect([folder], out)
    write_photos(out.parent / "other" / "0.jpg")
    assert "another photo of the same name" in protect([out.parent / "other"], out)[0].error
    (out / "0.jpg").write_bytes(b"precious")
    assert "`overwrite=True`" in protect([folder], out)[0].error
    assert (out / "0.jpg").read_bytes() == b"precious"
    assert statuses(protect([folder], out, overwrite=True)) == [Status.WRITTEN]


def test_records_are_versioned(album, out, protect):
    protect([album(1)], out)
    (path,) = (out / ".briarpatch").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 3}))
    assert "a later version" in protect([out.parent / "album"], out)[0].error


def test_the_output_folder_confirms_no_guess(tmp_path, photos, protect):
    """The same photo leaves the same bytes, wherever it lay and whatever was said of it."""
    left = []
    for group in "warm", "cool":
        (folder := tmp_path / group).mkdir()
        (folder / "a.jpg").write_bytes(photos[0])
        (folder / "a.json").write_text(json.dumps({"colour": group}))
        (folder / "labels.csv").write_text(f"file,colour\na.jpg,{group}")
        protect([folder / "labels.csv"], out := folder / "out", copy_others=True)
        left.append({each.name: each.read_bytes() for each in out.rglob("*") if each.is_file()})
    assert len(left[0]) == 6
    assert left[0] == left[1]
    assert hashlib.sha256(photos[0]).hexdigest().encode() not in b"".join(left[0].values())


def test_the_identity_of_a_recipe_stays_as_it_is():
    recipe = Recipe(patches=("a",), seed=1, keep_clear=(Box(0.0, 0.0, 1.0, 2.0),), avoid_faces=True)
    text = b'{"patches":["a"],"seed":1,"keep_clear":[[0.0,0.0,1.0,2.0]],"avoid_faces":true}'
    secret = hashlib.sha256(b"briarpatch origin\0photo").hexdigest().encode()
    assert (
        Origin(lambda: [b"photo"], recipe).recipe_hash == hashlib.sha256(secret + text).hexdigest()
    )


@pytest.mark.parametrize("writes_that_fit", [4, 5])
def test_a_full_disk_stops_the_run_and_loses_nothing(
    writes_that_fit, album, out, protect, contents, monkeypatch
):
    folder, write, room = album(6), Path.write_bytes, iter(range(writes_that_fit))
    protect([folder], out.with_name("expected"))
    protect([folder], out, seed=1)  # so that the disk fills while older outputs are being replaced

    def write_until_full(path, content):
        if next(room, None) is None:
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "write_bytes", write_until_full)
        with pytest.raises(BatchStoppedError, match="the disk is full"):
            protect([folder], out, workers=1, on_result=(counted := []).append)
    assert statuses(counted) == [Status.WRITTEN] * 2
    assert statuses(protect([folder], out)) == [Status.ALREADY_DONE] * 2 + [Status.WRITTEN] * 4
    assert contents(out) == contents(out.with_name("expected"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_interrupted_and_killed_runs_continue(album, out, protect, contents, processes):
    folder = album(150)
    for name, status in [("SIGINT", 130), ("SIGKILL", -9)]:
        process = processes.protect(folder, "-o", out, "--workers", 1)
        next(line for line in process.stdout if json.loads(line)["status"] == "written")
        process.send_signal(getattr(signal, name))
        process.communicate()
        assert process.returncode == status
    finished = len(list(out.glob("*.jpg")))
    (out / f".half{PARTIAL_SUFFIX}").write_bytes(b"half a photo")
    assert 0 < statuses(protect([folder], out)).count(Status.ALREADY_DONE) == finished < 150
    protect([folder], out.with_name("expected"))
    assert contents(out) == contents(out.with_name("expected"))


def test_seeded_bytes_depend_on_neither_workers_nor_order(album, out, protect, contents):
    folder = album(20)
    protect([folder], out / "one", workers=1)
    protect(sorted(folder.iterdir(), reverse=True), out / "twenty", workers=20)
    protect([folder], out / "reseeded", seed=1)
    assert contents(out / "one") == contents(out / "twenty") != contents(out / "reseeded")


def test_a_bounded_number_of_chunks_is_in_flight(album, out, protect, tiny_patch, monkeypatch):
    class Counting(ThreadPoolExecutor):
        files = frozenset()

        def submit(self, task, *arguments):
            if task is worker.run_chunk:
                self.files |= {job.location for job in arguments[0]}
            return super().submit(task, *arguments)

    ahead = []
    with Counting(1) as executor:
        monkeypatch.setattr(api, "open_pool", lambda *_: nullcontext(Pool(executor, lambda: 1)))
        report = api.protect_files(
            album(100),
            out,
            patch=tiny_patch,
            on_result=lambda _: ahead.append(len(executor.files) - len(ahead)),
        )
    assert max(ahead) == dispatch.CHUNKS_PER_WORKER * dispatch.FILES_PER_CHUNK < len(ahead)
    assert (report.results, report.counts) == ([], {Status.WRITTEN: 100})


def test_a_file_that_kills_its_workers_fails_alone(album, out, protect, monkeypatch):
    class Fragile(ThreadPoolExecutor):
        def submit(self, task, *arguments):
            if task is worker.run_chunk and any(j.output_name == "3.jpg" for j in arguments[0]):
                return super().submit(divmod, 1, 0)
            return super().submit(task, *arguments)

    with Fragile(1) as executor:
        pool = Pool(executor, lambda: 1, task_lost=(ZeroDivisionError,))
        monkeypatch.setattr(api, "open_pool", lambda *_: nullcontext(pool))
        results = protect([album(8)], out)
    assert statuses(results) == [Status.WRITTEN] * 3 + [Status.FAILED] + [Status.WRITTEN] * 4
