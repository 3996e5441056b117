"""The native view and painting of frames, against Pillow, OpenCV and the painting of photos."""

from typing import get_args

import numpy as np
import pytest
from frames import as_rgb, as_stored
from PIL import Image

from briarpatch import Preprocessing
from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.protecting.raw_frames import YUV, Order, RawFrame, Tools

ROTATIONS = 0, 90, 180, 270


def blotches(width, height, across):
    coarse = np.random.default_rng(0).integers(40, 216, (across, across, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((width, height), Image.Resampling.BILINEAR))


def preprocessing(interpolation="bicubic", squash=False):
    return Preprocessing(45, 50, (0, 0, 0), (1, 1, 1), interpolation, squash)


def largest_difference(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second)).max()


@pytest.mark.parametrize("rotation", ROTATIONS)
@pytest.mark.parametrize("order", get_args(Order))
def test_a_frame_is_seen_and_painted_as_its_upright_photo_is(order, rotation):
    photo, disc = blotches(322, 204, 7), blotches(20, 20, 3).transpose(2, 0, 1) / 255
    stored = as_stored(photo, order, rotation)
    frame = RawFrame(stored, rotation, Tools(order, "bt601"))
    assert frame.size == (322, 204)
    view = preprocessing().view(Image.fromarray(photo))
    assert largest_difference(frame.view(preprocessing()), view) <= (4 if order in YUV else 1)

    placement = Placement(101.3, 70.6, 50, 0.4, 1.5)
    before = as_rgb(stored, order, rotation)
    frame.paint(disc, placement)
    paint_disc(photo, disc, placement)
    after = as_rgb(stored, order, rotation)
    rows, columns = np.indices(photo.shape[:2]) + 0.5
    beyond = np.hypot((columns - placement.x) / 1.5, rows - placement.y) - placement.radius
    assert (after == before)[beyond > 2].all()
    if order in YUV:
        assert largest_difference(after[beyond < -2], photo[beyond < -2]) <= 6
    else:
        assert largest_difference(after, photo) <= 1
    if len(order) == 4 and order not in YUV:
        assert (stored[..., 3] == 255).all()


@pytest.mark.parametrize("size", [(1, 1), (31, 47), (203, 131)])
@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic", "lanczos"])
def test_the_view_is_pillows_even_of_fine_grain(interpolation, squash, size):
    photo = np.random.default_rng(0).integers(64, 192, (*size, 3), np.uint8)
    wanted = preprocessing(interpolation, squash)
    view = RawFrame(photo, 0, Tools("rgb", "bt601")).view(wanted)
    assert largest_difference(view, wanted.view(Image.fromarray(photo))) <= 1


@pytest.mark.parametrize(
    ("colours", "red"),
    [
        ("bt601", (81, 90, 240)),
        ("bt601-full", (76, 85, 255)),
        ("bt709", (63, 102, 240)),
        ("bt709-full", (54, 99, 255)),
    ],
)
def test_red_has_its_standard_values(colours, red):
    stored = np.zeros((6, 4), np.uint8)
    frame = RawFrame(stored, 0, Tools("nv12", colours))
    frame.paint(np.array([1.0, 0, 0]).reshape(3, 1, 1), Placement(2, 2, 9, 0))
    assert (stored[0, 0], *stored[4, :2]) == red
    assert largest_difference(frame.view(preprocessing()), (255, 0, 0)) <= 1
