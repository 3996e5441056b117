import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from briarpatch import Preprocessing
from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import Positions

DRAWS = np.random.default_rng(0).random((500, 3), np.float32)
SIDES = st.integers(32, 9000)


@settings(derandomize=True, deadline=None)
@given(SIDES, SIDES, st.floats(0.005, 0.75), st.floats(0, 0.5), st.booleans())
def test_the_disc_lies_in_the_region_and_the_region_in_the_photo(
    width, height, area, reach, squash
):
    region = Preprocessing(224, 235, (0, 0, 0), (1, 1, 1), squash=squash).region(width, height)
    x, y, radius, _ = Positions(area, reach).place(DRAWS, region).T
    left, top, right, bottom = region.edges
    assert 0 <= left < right <= width
    assert 0 <= top < bottom <= height
    assert np.min([y - top, bottom - y] - radius) > -0.01
    assert np.min([x - left, right - x] - radius * region.aspect) > -0.01
    assert math.pi * (radius[0] / region.height) ** 2 == pytest.approx(area, 1e-2)


def test_a_small_reach_uses_all_four_corners_and_never_the_centre():
    x, y, radius, angle = Positions(0.1, 0.03, 0.2).place(DRAWS, Box(0, 0, 100, 100)).T
    assert len(set(zip(x < 50, y < 50, strict=True))) == 4
    assert (np.hypot(x - 50, y - 50) - radius).min() > 20
    assert 0.19 < np.abs(angle).max() <= 0.2
