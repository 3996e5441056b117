import numpy as np
import pytest
import tiny

import briarpatch
from briarpatch.audit.copies import protected_copies
from briarpatch.demo import trial
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Protector


@pytest.fixture
def path(tmp_path):
    tiny.photo(np.random.default_rng(0), size=(160, 120)).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


@pytest.mark.parametrize("fixture", ["tiny_patch", "tiny_carrier"])
def test_every_caller_takes_the_one_way_to_a_disc(fixture, request, path, tmp_path, monkeypatch):
    patch, discs, protect = request.getfixturevalue(fixture), [], Protector.paint

    def recording(*arguments, **options):
        discs.append(protect(*arguments, **options))
        return discs[-1]

    monkeypatch.setattr(Protector, "paint", recording)
    kit = Kit([Patch.load(patch)], threads=1)
    briarpatch.protect(path, patch=patch, seed=1).save(tmp_path / "one.png")
    briarpatch.protect_files(path, tmp_path / "out", patch=patch, seed=1)
    files = {
        (tmp_path / "one.png").read_bytes(),
        (tmp_path / "out" / "photo.png").read_bytes(),
        next(protected_copies(kit.protectors[0], path, [1])).content,
        trial.paint(Photo.open(path), kit, 1).content,
    }
    camera = briarpatch.FrameProtector(order="rgb", patch=patch, seed=1)
    camera.protect(np.array(Photo.open(path).to_image()))
    assert (len(files), len(discs)) == (1, 5)
    np.testing.assert_allclose(discs[-1].scores, discs[0].scores, atol=0.2)


def test_a_carriers_disc_is_found_whatever_its_random_numbers(tiny_carrier, path, tmp_path):
    assert briarpatch.check(path, patch=tiny_carrier).disc is None
    for seed in range(8):
        painted = briarpatch.protect(path, patch=tiny_carrier, seed=seed)
        painted.save(tmp_path / "copy.jpg")
        found = briarpatch.check(tmp_path / "copy.jpg", patch=tiny_carrier).disc
        assert found[:3] == pytest.approx(painted.placement[:3], abs=2)
    with pytest.raises(briarpatch.PhotoError, match="already has a disc"):
        briarpatch.protect(tmp_path / "copy.jpg", patch=tiny_carrier)
