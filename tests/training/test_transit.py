import io
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from PIL import Image

from briarpatch.ops import overpaint
from briarpatch.training.edits import Edits
from briarpatch.training.jpeg import Jpeg

JPEG = Jpeg(torch.device("cpu"))
UNEDITED = Edits(mirror=False, zoom=1, shrink=1, recompress=False, quality=100)


def as_batch(pixels):
    return torch.from_numpy(np.array(pixels)).permute(2, 0, 1)[None] / 255


def test_simulated_jpeg_loses_what_real_jpeg_loses():
    rng = np.random.default_rng(0)
    picture = Image.fromarray(rng.integers(60, 200, (32, 32, 3), np.uint8)).resize((64, 64))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=60)
    original, real = as_batch(picture), as_batch(Image.open(file))
    assert torch.dist(JPEG(original, 60), real) < 0.3 * torch.dist(original, real)


@pytest.mark.parametrize("edit", [{"mirror": True}, {"zoom": 1.1}, {"mirror": True, "zoom": 1.1}])
def test_editing_view_and_disc_apart_equals_editing_the_painted_view(edit):
    rng, transit = np.random.default_rng(0), replace(UNEDITED, **edit)
    view = np.array(tiny.photo(rng, size=(96, 96)))
    disc = as_batch(Image.fromarray(rng.integers(0, 255, (4, 4, 3), np.uint8)).resize((48, 48)))
    placements = np.float32([[25, 68, 20, 0.7]])

    painted = overpaint(as_batch(view), disc, torch.from_numpy(placements))
    painted_pixels = (painted[0].permute(1, 2, 0) * 255).round().byte().numpy()
    together = as_batch(transit.edit_view(np.ascontiguousarray(painted_pixels)))
    apart = overpaint(
        as_batch(transit.edit_view(view)),
        transit.edit_discs(disc, 40, JPEG),
        torch.from_numpy(transit.move(placements, 96)),
    )
    assert torch.dist(apart, together) < 0.15 * torch.dist(painted, together)


def test_a_large_photo_keeps_the_fine_colour_that_jpeg_takes_from_a_small_one():
    disc = torch.zeros(1, 3, 48, 48)
    disc[:, 0, :, ::2], disc[:, 2, :, 1::2] = 1, 1
    small, large = (replace(UNEDITED, large=x).edit_discs(disc, 47, JPEG) for x in (False, True))
    assert torch.dist(large, disc) < 0.1 * torch.dist(small, disc)
