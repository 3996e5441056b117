"""The claims that the product rests on."""

import csv
import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

import briarpatch
from briarpatch.audit.pipelines.loaders import views_through_pipelines
from briarpatch.cli.main import main
from briarpatch.patch import SHIPPED, Patch, find_patch
from briarpatch.patch.published import measured
from briarpatch.patch.roster import count_trained_on
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.evidence import notice
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.one_photo import shared_kit
from briarpatch.protecting.protector import Settled

PHOTOS = 300  # at chance, the AUC of so many has a standard error of 0.035
PORTRAIT = Image.open(example_path())
CARRIERS = ["carrier", "siglip", "clip"]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        *(("carrier", size) for size in [(256, 256), (1600, 1200), (1080, 1920), (1237, 851)]),
        *(pytest.param(name, (1600, 1200), marks=pytest.mark.large_model) for name in CARRIERS[1:]),
    ],
    ids=str,
)
def test_a_carrier_holds_through_every_pipeline_but_a_crop(name, size):
    """What tells a portrait from a blank photo is gone once they wear one disc."""
    (protector,) = shared_kit([name]).protectors
    card, pair = (
        protector.patch.card,
        (ImageOps.fit(PORTRAIT, size), Image.new("RGB", size, "teal")),
    )
    disc = protector.protect(Photo.from_image(pair[0]), seed=0)

    def embeddings(image):
        protector.protect(
            photo := Photo.from_image(image), settled=Settled(disc.placement, picture=disc.picture)
        )
        views = views_through_pipelines(photo.encode("jpeg"), card.preprocessing)
        return dict(zip(views, protector.encode(np.stack([*views.values()])).scores, strict=True))

    clean = protector.encode(np.stack([card.preprocessing.view(image) for image in pair])).scores
    first, second = map(embeddings, pair)
    apart = clean[0] - clean[1]
    left = {key: (first[key] - second[key]) @ apart / (apart @ apart) for key in first}
    assert left.pop("cropped") > 0.5
    assert max(map(abs, left.values())) < (0.35 if name == "clip" else 0.15), left


@pytest.mark.parametrize("names", [CARRIERS, ["carrier", "adaptive"]], ids=" ".join)
def test_several_discs_hold_together(names):
    painted = briarpatch.protect(ImageOps.fit(PORTRAIT, (1200, 900)), patch=names, seed=0)
    found = briarpatch.check(painted.to_bytes("jpeg"))
    assert [(each.patch, each.state) for each in found.sightings] == [(n, "holds") for n in names]


@pytest.mark.parametrize("name", CARRIERS)
@pytest.mark.parametrize("scale", [1, 1.07, 1.2, 1.5, 2])
def test_check_passes_what_protect_writes_on_the_smallest_photos(name, scale):
    side = round(scale * Patch.load(name).card.least_side)
    file = _saved(ImageOps.fit(PORTRAIT, (side * 4 // 3, side)), quality=75)
    written = briarpatch.protect(file, patch=name, seed=0).to_bytes()
    assert shared_kit([name]).find(Photo.decode(written, "it"))[0].holds
    with pytest.raises(briarpatch.PhotoError, match="already has a disc"):
        briarpatch.protect(written, patch=name)


@pytest.mark.parametrize("name", CARRIERS)
@pytest.mark.parametrize("size", [(4032, 3024), (1301, 2999)], ids=str)
def test_a_large_photo_gets_no_second_disc(name, size):
    painted = briarpatch.protect(_saved(PORTRAIT.resize(size)), patch=name, seed=0)
    with pytest.raises(briarpatch.PhotoError, match="already has a disc"):
        briarpatch.protect(painted.to_bytes(), patch=name)


@pytest.mark.parametrize("name", CARRIERS)
def test_a_disc_is_found_whatever_its_code_and_noise(name):
    (protector,), blank = shared_kit([name]).protectors, Image.new("RGB", (448, 448), "teal")
    for seed, score in enumerate(np.linspace([-7], [5], 30, dtype=np.float32)):
        photo = Photo.from_image(blank)
        protector.protect(photo, seed=seed, settled=Settled(scores=score))
        assert protector.wears_its_disc(Photo.decode(photo.encode("jpeg"), "it")), score


def test_a_carrier_without_tolerance_refuses_a_view_that_needs_some():
    with pytest.raises(briarpatch.BriarPatchError, match="only where the photo is squashed"):
        briarpatch.protect(PORTRAIT, patch="siglip", view="crop:248")


def _saved(image, quality=90):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (ImageOps.mirror, None),
        (lambda image: image.resize((800, 600)), None),
        (lambda image: image.crop((0, 14, 1200, 900)), "cropped"),
        (lambda image: image.rotate(90, expand=True), "turned"),
        (lambda image: image.resize((128, 96)), "too small"),
    ],
)
def test_check_tells_a_disc_that_holds_from_one_that_does_nothing(edit, cause):
    painted = briarpatch.protect(ImageOps.fit(PORTRAIT, (1200, 900)), seed=0)
    (sighting,) = shared_kit().find(Photo.decode(edited := _saved(edit(painted.image)), "it"))
    assert (sighting.state, sighting.cause) == ("lost" if cause else "holds", cause)
    if cause in ("cropped", "turned"):
        again = briarpatch.protect(edited, seed=1)
        assert shared_kit().find(Photo.decode(again.to_bytes(), "it"))[0].holds
    else:
        with pytest.raises(briarpatch.PhotoError, match=cause or "already has a disc"):
            briarpatch.protect(edited)


@pytest.mark.parametrize("view", ["crop:224", "crop:300", "squash"])
def test_a_disc_holds_in_the_view_that_it_was_painted_for_and_no_other(view):
    file = briarpatch.protect(ImageOps.fit(PORTRAIT, (900, 600)), view=view, seed=0).to_bytes()
    assert briarpatch.check(file, patch="carrier", view=view).holds
    assert not shared_kit(["carrier"]).find(Photo.decode(file, "it"))[0].holds


def test_real_phone_photos_come_out_holding(shared, tmp_path):
    written = briarpatch.protect_files(shared / "data/formats/phones", tmp_path)
    checked = briarpatch.check_files(tmp_path, patch="carrier", require_disc=True)
    assert (written.failed, checked.failed, checked.without_disc) == (0, 0, 0)
    assert checked.with_disc == written.written.total() > 0


@pytest.mark.parametrize("name", SHIPPED)
def test_the_quoted_figures_are_the_published_ones(name):
    assert "test photos" in measured(Patch.load(name)).on


def test_users_are_told_of_a_patch_that_hides_only_part():
    partial = [name for name in SHIPPED if "only part" in notice(Patch.load(name))]
    assert partial == ["clip", "universal"]


def test_users_are_told_what_a_shipped_patch_costs_the_task(capsys):
    main(["patches", "siglip"])
    assert "The task suffers" in capsys.readouterr().out


def test_the_adaptive_patch_hides_gender_and_keeps_age(shared):
    folder = shared / "data" / "fairface"
    with (folder / "test.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[:PHOTOS]
    paths = [folder / row["file"] for row in rows]
    assert count_trained_on(find_patch("adaptive"), Patch.load("adaptive"), paths) == 0

    protector = shared_kit(["adaptive"]).protectors[0]
    card = protector.patch.card

    def scores(photo):
        return protector.encode(photo.view(card.preprocessing)[None]).scores[0]

    # The control wears one fixed disc: covering that much of a photo must not be what hides gender.
    fixed = protector.protect(Photo.open(paths[0]), seed=0).picture
    protected, control = [], []
    for path in paths:
        painted, covered = briarpatch.protect(path, patch="adaptive", seed=0), Photo.open(path)
        protected.append(scores(Photo.decode(painted.to_bytes(), "it")))
        covered.paint(fixed, painted.placement)
        control.append(scores(covered))

    def retrained_auc(scores):
        genders = [row["gender"] for row in rows]
        return cross_val_score(LogisticRegression(), scores, genders, scoring="roc_auc").mean()

    older = [int(row["age_40_plus"]) for row in rows]
    age_scores = np.array(protected)[:, card.score_names.index("age_40_plus")]
    assert retrained_auc(control) > 0.75
    assert retrained_auc(protected) < 0.6
    assert roc_auc_score(older, age_scores) > 0.62


def test_carriers_with_one_reader_run_it_once():
    kit = Kit(map(Patch.load, CARRIERS))
    kit.protect(photo := Photo.from_image(ImageOps.fit(PORTRAIT, (1280, 720))), seed=0)
    assert len({each.feeder for each in kit.protectors}) == 1
    assert [each.state for each in kit.find(photo)] == ["holds"] * 3
