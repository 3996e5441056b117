"""The disc holds still within a shot, and follows the picture across a cut."""

import clips
import numpy as np
import pytest
from PIL import Image

from briarpatch import check_files, protect_files
from briarpatch.disc.geometry import Box
from briarpatch.photos import Photo
from briarpatch.protecting.faces import COVERS_A_BOX, find_faces
from briarpatch.protecting.one_photo import shared_kit
from briarpatch.protecting.protector import Protector

GREY = np.full((192, 256, 3), 200, np.uint8)


@pytest.fixture
def discs(monkeypatch):
    """Each frame's disc, beside the scores of the frame itself."""
    painted, protect = [], Protector.paint

    def recording(self, frame, settled):
        own = self.score(frame.view(self.patch.card.preprocessing))
        painted.append((protect(self, frame, settled), own))
        return painted[-1][0]

    monkeypatch.setattr(Protector, "paint", recording)
    return painted


def test_the_disc_stays_and_changes_far_less_than_each_frames_own(tmp_path, protect_one, discs):
    _, result = protect_one(clips.write(tmp_path / "clip.mp4", clips.panning(16)))
    assert {disc.placement for disc, _ in discs} == {result.placements[0]}
    steady = [disc.picture for disc, _ in discs]
    alone = [
        shared_kit(["adaptive"]).protectors[0].generate(own, disc.noise) for disc, own in discs
    ]
    flicker, control = (np.abs(np.diff(each, axis=0)).mean() for each in (steady, alone))
    assert 0 < flicker < control / 4


def test_a_cut_gets_the_new_shots_disc_at_once(tmp_path, protect_one, discs):
    protect_one(clips.write(tmp_path / "clip.mp4", [GREY, GREY, *clips.panning(1)]))
    (_, title_card), (disc, own) = discs[1:]
    np.testing.assert_allclose(disc.scores, own)
    assert np.abs(own - title_card).max() > 0.3


def test_a_carriers_random_numbers_last_for_a_shot(tiny_carrier, tmp_path, protect_one, discs):
    fast_pan = clips.panning(4, step=60)
    protect_one(clips.write(tmp_path / "clip.mp4", [GREY] * 3 + fast_pan), tiny_carrier)
    draws = [disc.noise.tobytes() for disc, _ in discs]
    assert [draws.index(draw) for draw in draws] == [0, 0, 0, 3, 3, 3, 3]


def test_clips_that_open_alike_do_not_share_their_draws(tiny_carrier, tmp_path, protect_one, discs):
    for count in 1, 2:
        protect_one(clips.write(tmp_path / "clip.mp4", [GREY] * count), tiny_carrier, seed=1)
    assert not np.array_equal(discs[0][0].noise, discs[1][0].noise)


def test_several_discs_hold_on_every_frame_of_a_clip(tmp_path):
    names, path = ["carrier", "adaptive"], tmp_path / "clip.mp4"
    protect_files(clips.write(path, clips.panning(3, (1280, 720))), tmp_path / "out", patch=names)
    (checked,) = check_files(tmp_path / "out", patch=names, require_disc=True).results
    assert (checked.with_disc, checked.without_disc) == (3, 0)


def test_the_disc_keeps_off_a_face_that_enters_late(tmp_path, protect_one):
    late = np.full((320, 320, 3), 200, np.uint8)
    empty = late.copy()
    late[:160, :160] = clips.panning(1, (160, 160))[0]
    (face,) = find_faces(Photo.from_image(Image.fromarray(late)))
    path = clips.write(tmp_path / "clip.mp4", [empty, late], times=[0, 500, 1000])

    seeds = (s for s in range(40) if protect_one(path, seed=s)[1].placements[0].touches(face))
    _, result = protect_one(path, seed=next(seeds), avoid_faces=True)
    assert not result.placements[0].touches(face)
    assert result.notes == ()
    assert protect_one(path, avoid=[Box(0, 0, 320, 320)])[1].notes == (COVERS_A_BOX,)
