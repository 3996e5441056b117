import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.errors import BriarPatchError
from briarpatch.ops import twins

DISC = np.random.default_rng(0).random((3, 7, 7), np.float32)
MIDDLE = Placement(10, 10, 5, 1)
VIEWS = {
    "rgb": lambda canvas: np.ascontiguousarray(canvas[..., :3]),
    "rgbx": lambda canvas: canvas[..., :3],
    "bgra": lambda canvas: canvas[..., 2::-1],
    "bottom up": lambda canvas: np.ascontiguousarray(canvas[..., :3])[::-1],
    "planar": lambda canvas: canvas[..., :3].transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "turned": lambda canvas: np.rot90(canvas[..., :3]),
}


def noise(*shape):
    return np.random.default_rng(1).integers(256, size=shape, dtype=np.uint8)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    placement=st.builds(
        Placement,
        *(st.floats(*ends) for ends in [(-9, 160), (-9, 40), (0.2, 90), (-7, 7), (1, 1)]),
    ),
    view=st.sampled_from(list(VIEWS)),
)
def test_paints_what_training_saw_rounded_to_bytes(placement, view):
    canvas = noise(30, 150, 4)
    pixels, alpha = VIEWS[view](canvas), canvas[..., 3].copy()
    images = torch.from_numpy(pixels.copy()).permute(2, 0, 1)[None]
    expected = twins.overpaint(images, torch.from_numpy(DISC), torch.tensor([placement[:4]]))

    paint_disc(pixels, DISC, placement)

    assert np.abs(pixels - 255 * expected[0].permute(1, 2, 0).numpy()).max() < 0.52
    assert np.array_equal(canvas[..., 3], alpha)


@pytest.mark.parametrize(("across", "down"), [(3, 1), (1, 3), (5, 3)])
def test_the_ellipse_holds_the_discs_own_colours_at_the_centres_of_the_views_pixels(across, down):
    view, photo = np.zeros((20, 20, 3), np.uint8), np.zeros((20 * down, 20 * across, 3), np.uint8)
    paint_disc(view, DISC, Placement(9.3, 10.6, 7, 1))
    paint_disc(photo, DISC, Placement(9.3 * across, 10.6 * down, 7 * down, 1, across / down))

    rows, columns = np.indices((20, 20)) + 0.5
    off_the_rim = np.abs(np.hypot(columns - 9.3, rows - 10.6) - 7) > 0.5
    centres = photo[down // 2 :: down, across // 2 :: across]
    assert np.abs(centres - view.astype(int))[off_the_rim].max() <= 1


@pytest.mark.parametrize("size", [(640, 360), (360, 640)])
def test_squashing_gives_the_disc_back_to_a_tenth_of_a_pixel(size):
    (across, down), disc = np.divide(size, 64), np.random.default_rng(2).random((3, 12, 12))

    def squashed(pixels, placement):
        paint_disc(pixels, disc, placement)
        return np.asarray(Image.fromarray(pixels).resize((64, 64)), int)

    ellipse = Placement(20 * across, 40 * down, 18 * down, 0.3, across / down)
    seen = squashed(np.zeros((*size[::-1], 3), np.uint8), ellipse)
    shifts = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
    circles = [Placement(200 + x, 400 + y, 180, 0.3) for x, y in shifts]
    errors = [
        np.abs(seen - squashed(np.zeros((640, 640, 3), np.uint8), at)).mean() for at in circles
    ]
    assert errors[0] < min(errors[1:]) / 3


def test_colours_out_of_range_saturate():
    pixels = noise(20, 20, 3)
    paint_disc(pixels, np.array([-1, 0.2, 2]).reshape(3, 1, 1), MIDDLE)
    assert pixels[10, 10].tolist() == [0, 51, 255]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pixels": noise(20, 20)}, "H×W×3 uint8"),
        ({"pixels": noise(20, 20, 4)}, "H×W×3 uint8"),
        ({"pixels": noise(20, 20, 3) / 255}, "float64"),
        ({"pixels": noise(0, 20, 3)}, "1 to 8,388,608"),
        ({"pixels": np.frombuffer(bytes(12), np.uint8).reshape(2, 2, 3)}, "read-only"),
        ({"disc": DISC.T}, "3×P×P"),
        ({"disc": noise(3, 7, 7)}, "3×P×P floats"),
        ({"disc": DISC * np.nan}, "disc must be finite"),
        ({"placement": MIDDLE._replace(x=math.nan)}, "placement must be finite"),
        ({"placement": MIDDLE._replace(radius=0)}, "radius above zero"),
        ({"placement": MIDDLE._replace(stretch=-1)}, "stretch"),
    ],
)
def test_refuses_and_leaves_the_photo_alone(change, message):
    arguments = {"pixels": noise(20, 20, 3), "disc": DISC, "placement": MIDDLE} | change
    before = arguments["pixels"].copy()
    with pytest.raises(BriarPatchError, match=message):
        paint_disc(**arguments)
    assert np.array_equal(arguments["pixels"], before)


def test_does_not_import_torch():
    script = "import sys, briarpatch.disc.painting; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
