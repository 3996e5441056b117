import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from briarpatch import PhotoError
from briarpatch.disc.geometry import Box, Placement
from briarpatch.disc.positions import Positions
from briarpatch.protecting.placing import SOFT_EDGE, Site, choose_placements, largest_share

REGION = Box(0, 0, 200, 200)
ANYWHERE, CORNERS = Positions(0.05), Positions(0.1, reach=0, turn=0)


def place(positions, seed=0, **boxes):
    rng = np.random.default_rng(seed)
    return choose_placements("a.jpg", [Site(positions, REGION)], rng, **boxes)[0]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.builds(Box, *[st.floats(-60, 40)] * 2, *[st.floats(1, 100)] * 2))
def test_the_covered_share_is_what_counting_points_gives(box):
    down, across = (np.mgrid[:200, :200] + 0.5) / 200
    under = np.hypot(box.x + across * box.width, box.y + down * box.height) < 30 + SOFT_EDGE
    assert largest_share(Placement(0, 0, 30, 0), [box]) == pytest.approx(under.mean(), abs=0.01)


@pytest.mark.parametrize("positions", [ANYWHERE, CORNERS])
def test_a_free_position_is_taken_if_there_is_one(positions):
    faces = [Box(0, 0, 200, 110), Box(90, 110, 110, 90)]
    for seed in range(5):
        assert not any(map(place(positions, seed, avoid=faces).touches, faces))


def test_with_none_free_a_small_face_counts_as_much_as_a_large_one():
    large, small = Box(0, 0, 200, 100), [Box(30, 160, 10, 10), Box(160, 160, 10, 10)]
    disc = place(CORNERS, avoid=[large, *small])
    assert largest_share(disc, small) == 0
    assert largest_share(disc, [large]) == pytest.approx(math.pi * disc.radius**2 / 2e4, abs=0.02)


def test_keep_clear_stays_strict():
    face, all_but_the_face = Box(0, 0, 70, 70), [Box(0, 80, 200, 120), Box(80, 0, 120, 80)]
    assert place(CORNERS, avoid=[face], keep_clear=all_but_the_face).touches(face)
    with pytest.raises(PhotoError, match=r"a\.jpg: no position is left"):
        place(CORNERS, avoid=[face], keep_clear=[REGION])


def test_free_positions_stay_equally_likely():
    face = [Box(20, 20, 30, 30)]
    corners = [place(CORNERS, seed, avoid=face)[:2] for seed in range(120)]
    assert sorted(map(corners.count, set(corners))) == pytest.approx([40] * 3, abs=12)
