import json

import numpy as np
import pytest

from briarpatch.demo import audits
from briarpatch.demo.rendering import render
from briarpatch.demo.visits import Visits
from briarpatch.disc.geometry import Box, Placement
from briarpatch.disc.positions import Positions
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.protecting.placing import centre_zones, moved_towards


@pytest.mark.parametrize("path", sorted(audits.FOLDER.iterdir()), ids=lambda path: path.stem)
def test_the_evidence_is_an_audit_of_a_shipped_patch_and_holds_no_photo(path):
    report = json.loads(path.read_bytes())
    assert (report["format"], report["format_version"]) == ("briarpatch audit", 1)
    assert not {"examples", "points"} & set(report)
    patch = Patch.load(path.stem)
    audit = audits.evidence_for(patch)
    assert audit, "audit the shipped patch again"

    shown = render("readable", patch=patch, audit=audit)
    best = audit.best_vendors[patch.card.sensitive].with_disc.patched.value
    assert best >= max(audit.attackers[key].patched.value for key in ("linear", "nonlinear"))
    assert f"{best:.2f}" in shown
    assert all(f"{name}, which the patch was never told of" in shown for name in audit.also)


@pytest.mark.parametrize("reach", [0, 0.03, 0.5])
def test_a_click_reaches_the_nearest_trained_position(reach):
    positions, region, rng = Positions(0.1, reach), Box(40, 10, 300, 300), np.random.default_rng(0)
    trained = positions.place(rng.random((20_000, 3), np.float32), region)[:, :2]
    disc, zones = Placement(0, 0, 53, 0.25), centre_zones(positions, region)
    for click in rng.uniform(0, 380, (30, 2)):
        moved = moved_towards(disc, tuple(click), zones)
        assert moved[2:] == disc[2:]
        assert np.linalg.norm(trained - moved[:2], axis=1).min() < 4
        nearest = np.linalg.norm(trained - click, axis=1).min()
        assert np.linalg.norm(click - moved[:2]) <= nearest + 1e-3


def test_what_is_made_after_the_visitor_has_left_is_deleted(tmp_path):
    visits = Visits(tmp_path)

    def finish_too_late():
        with visits.attend("one") as visit:
            visits.end("one")
            visit.store("late.jpg", b"photo")

    with pytest.raises(BriarPatchError, match="files were deleted"):
        finish_too_late()
    assert not list(tmp_path.iterdir())


def test_a_page_whose_connection_dropped_leaves_no_later_upload(tmp_path):
    visits, upload = Visits(tmp_path), tmp_path / "hash" / "photo.jpg"
    upload.parent.mkdir()
    upload.write_bytes(b"photo")
    visits.end("one")
    with pytest.raises(BriarPatchError, match="Reload the page"), visits.attend("one") as visit:
        visit.hold(str(upload))
    assert not upload.exists()


def test_a_visit_holds_only_uploads(tmp_path):
    visits, elsewhere = Visits(tmp_path / "root"), tmp_path / "photo.jpg"
    elsewhere.write_bytes(b"photo")
    with visits.attend("one") as one, visits.attend("other") as other:
        for path in str(elsewhere), other.store("theirs.jpg", b"photo"):
            with pytest.raises(BriarPatchError, match="no longer on the server"):
                one.hold(path)
