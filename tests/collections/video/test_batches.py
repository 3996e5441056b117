"""Clips as `protect` meets them: named, in folders, damaged, and a second time."""

import errno
import io
import os
import subprocess
import sys

import clips
import numpy as np
import pytest

from briarpatch import PhotoError, protect_files
from briarpatch.cli.main import main
from briarpatch.collections.video import protect_clip
from briarpatch.collections.video.writing import Writer
from briarpatch.progress import reporting
from briarpatch.protecting.one_photo import shared_kit


@pytest.fixture
def clip(tmp_path):
    return clips.write(tmp_path / "album" / "clip.mp4", clips.panning(3), sound="aac")


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_a_named_clip_is_protected_and_a_rerun_skips_it(clip, out, check_one):
    (first,) = protect_files(clip, out, patch="adaptive").results
    written = (out / "clip.mp4").read_bytes()
    (second,) = protect_files(clip, out, patch="adaptive").results
    assert (first.status, second.status) == ("written", "already_done")
    assert (out / "clip.mp4").read_bytes() == written
    assert check_one(out / "clip.mp4").sightings[0].placement[:3] == pytest.approx(
        first.placement[:3], abs=2
    )


def test_progress_counts_the_frames(clip, protect_one):
    steps = []
    with reporting(steps.append):
        protect_one(clip)
    assert [(step.done, step.total) for step in steps] == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_clips_in_a_folder_wait_for_the_flag(clip, out, write_photos, capsys):
    write_photos(clip.with_name("photo.jpg"))
    command = ["protect", str(clip.parent), "-o", str(out), "--patch", "adaptive"]
    assert main(command) == 0
    assert not (out / "clip.mp4").exists()
    assert "--videos" in "".join(capsys.readouterr())
    assert main([*command, "--videos"]) == 0
    assert len(clips.read(out / "clip.mp4")) == 3


def test_a_clip_that_fails_halfway_leaves_nothing(clip, out, monkeypatch):
    encode = Writer.encode

    def failing(self, frame):
        if frame.time:
            raise MemoryError
        encode(self, frame)

    monkeypatch.setattr(Writer, "encode", failing)
    assert protect_files(clip, out, patch="adaptive").failed == 1
    assert files_in(out) == []


def test_a_clip_gets_no_second_disc_unasked(clip, protect_one):
    copy, _ = protect_one(clip)
    with pytest.raises(PhotoError, match="already has a disc"):
        protect_one(copy)
    assert protect_one(copy, second_disc=True)[1].frames == 3


def test_hevc_of_one_or_two_frames_is_written_whatever_memory_held(tmp_path, out):
    paths = [clips.write(tmp_path / f"{n}.mov", clips.panning(n), "libx265") for n in (1, 2)]
    dirty = os.environ | {"MALLOC_PERTURB_": "1"}
    subprocess.run(
        ["briarpatch", "protect", *paths, "-o", out, "--patch=adaptive"], env=dirty, check=True
    )
    assert [len(clips.read(out / path.name)) for path in paths] == [1, 2]


def test_a_frame_past_the_limit_is_refused(tmp_path, protect_one):
    path = clips.write(
        tmp_path / "wide.mov", [np.zeros((32, 16400, 3), np.uint8)], "png", pix_fmt="rgb24"
    )
    with pytest.raises(PhotoError, match=r"wide\.mov: is too large at 16400×32"):
        protect_one(path)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("room", [0, 5000])
def test_a_full_disk_is_reported_as_one(suffix, room, tmp_path, capfd):
    class SmallDisk(io.RawIOBase):
        seek, tell, writable = (held := io.BytesIO()).seek, held.tell, held.writable
        seekable = held.seekable

        def write(self, content):
            if self.tell() + len(content) > room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return self.held.write(content)

    path = clips.write(tmp_path / f"clip.{suffix}", clips.panning(3), sound="aac")
    with path.open("rb") as source, pytest.raises(OSError, match="No space left"):
        protect_clip(source, io.BufferedWriter(SmallDisk()), "clip", shared_kit(["adaptive"]))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("share", [0.01, 0.7])
def test_a_clip_that_is_cut_short_is_refused(suffix, share, tmp_path, protect_one):
    path = tmp_path / f"clip.{suffix}"
    whole = clips.write(path, clips.panning(8, step=30), times=range(0, 4001, 500)).read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(PhotoError, match=rf"^clip\.{suffix}: .*cut short"):
        protect_one(path)


def test_without_pyav_the_error_names_the_extra(clip, out, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    (result,) = protect_files(clip, out, patch="adaptive").results
    assert "the video extra" in result.error
