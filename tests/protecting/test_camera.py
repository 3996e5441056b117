import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import tiny
from frames import as_rgb, as_stored
from PIL import Image, ImageOps

import briarpatch
from briarpatch import FrameProtector
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.one_photo import shared_kit


@pytest.fixture
def frames():
    rng = np.random.default_rng(0)
    return [np.array(tiny.photo(rng, red, size=(160, 120))) for red in (-3, 3)]


def test_the_placement_holds_while_the_disc_follows_the_frame(tiny_patch, frames):
    protector = FrameProtector(order="rgb", patch=tiny_patch)
    buffer = protector.protect(frames[0])
    first, placement = buffer.copy(), protector.placement
    assert protector.protect(frames[1]) is buffer
    assert protector.placement == placement
    rows, columns = np.indices((120, 160)) + 0.5
    distance = np.hypot(columns - placement.x, rows - placement.y) - placement.radius
    assert (buffer == frames[1])[distance > 1].all()
    assert np.abs(first - buffer.astype(int))[distance < -1].mean() > 5


def test_bgr_and_strided_frames_get_the_same_disc(tiny_patch, frames):
    rgb, bgr = (FrameProtector(order=order, patch=tiny_patch, seed=1) for order in ("rgb", "bgr"))
    wanted = rgb.protect(frames[0])[..., ::-1]
    for frame in frames[0][..., ::-1].copy(), frames[0][..., ::-1]:
        np.testing.assert_array_equal(bgr.protect(frame), wanted)
        assert bgr.protect(frame, in_place=True) is frame
        np.testing.assert_array_equal(frame, wanted)


def test_a_carriers_random_numbers_hold_for_one_stream_only(tiny_carrier, frames):
    def last_of(*stream):
        protector = FrameProtector(order="rgb", patch=tiny_carrier, seed=1)
        return [protector.protect(frames[number]).copy() for number in stream][-1]

    np.testing.assert_array_equal(last_of(0), last_of(0, 1, 0))
    assert (last_of(0) != last_of(1, 0)).any()
    assert briarpatch.check(last_of(0), patch=tiny_carrier).disc


@pytest.mark.parametrize("order", ["nv21", "nv12", "i420", "rgba", "bgra"])
def test_the_disc_holds_on_every_format_once_the_frame_is_upright(order):
    photo = np.array(ImageOps.fit(Image.open(example_path()), (640, 480)))
    protector = FrameProtector(order=order, seed=0)
    for rotation in 0, 90, 180, 270:
        frame = protector.protect(as_stored(photo, order, rotation), rotation=rotation)
        assert (
            shared_kit()
            .find(Photo.from_image(Image.fromarray(as_rgb(frame, order, rotation))))[0]
            .holds
        )


def test_bad_arguments_are_explained(tiny_patch, frames):
    with pytest.raises(briarpatch.BriarPatchError, match="must be one of nv21"):
        FrameProtector(order="yuv")
    protector = FrameProtector(order="rgb", patch=tiny_patch, keep_clear=[(0, 0, 160, 120)])
    for frame, cause in (None, "NumPy"), (frames[0] / 255, "uint8"), (frames[0], "no position"):
        with pytest.raises(briarpatch.PhotoError, match=cause):
            protector.protect(frame)


def test_the_example_protects_a_video_file(tmp_path):
    portrait = np.array(ImageOps.fit(Image.open(example_path()), (480, 360)))[..., ::-1]
    clip, out = str(tmp_path / "clip.avi"), str(tmp_path / "out.mp4")
    writer = cv2.VideoWriter(clip, cv2.VideoWriter.fourcc(*"MJPG"), 10, (480, 360))
    for shift in range(3):
        writer.write(np.roll(portrait, 4 * shift, axis=1))
    writer.release()

    example = Path(__file__).parents[2] / "examples" / "camera.py"
    subprocess.run([sys.executable, example, clip, out], check=True)
    capture = cv2.VideoCapture(out)
    discs = [briarpatch.check(capture.read()[1][..., ::-1]).disc for _ in range(3)]
    assert np.ptp([disc[:2] for disc in discs], axis=0).max() < 4
