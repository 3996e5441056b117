import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tiny

from briarpatch import BriarPatchError, audit_patch
from briarpatch.audit.baselines import noise_patch
from briarpatch.audit.copies import protected_copies
from briarpatch.cli.main import main
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.protector import Protector

MARKUP = "<i>$x^$</i>"
COLUMNS = ["--sensitive", "colour", "--task", "blue"]


def excerpt(labels, path, count, **more):
    """The first rows of a labels file, with more columns: each a function of the row's number."""
    with labels.open() as source, path.open("w", newline="") as file:
        rows = list(csv.DictReader(source))[:count]
        writer = csv.DictWriter(file, [*rows[0], *more])
        writer.writeheader()
        for number, row in enumerate(rows):
            extra = {column: cell(number) for column, cell in more.items()}
            writer.writerow(row | extra | {"file": labels.parent / row["file"]})
    return path


def audit(labels, patch, out, *options):
    status = main(["audit", str(labels), "--patch", str(patch), "-o", str(out), *options])
    return status, json.loads((out / "report.json").read_bytes())


def save(patch, folder):
    (folder / "patch.safetensors").write_bytes(patch.to_bytes())
    return folder / "patch.safetensors"


@pytest.fixture(scope="module")
def audited(tiny_labels, tiny_patch, tmp_path_factory):
    out = tmp_path_factory.mktemp("audit")
    more = {"who": lambda row: row % 100 if row < 200 else "", "site": lambda _: MARKUP}
    labels = excerpt(tiny_labels, out / "labels.csv", 204, **more)
    options = ["--by", "site", "--person", "who", "--transfer", tiny.SPEC, "--max-auc", "0.8"]
    options += ["--placements", "2", "--costly-photos", "70", "--show-photos"]
    status, report = audit(labels, tiny_patch, out, *COLUMNS, *options, "--also", "blue")
    return status, report, (out / "report.html").read_text("utf-8")


def test_the_report_tells_defeats_as_well_as_successes(audited):
    status, report, page = audited
    attackers, summary = report["attackers"], report["summary"]
    assert status == 0
    assert attackers["linear"]["patched"]["value"] < 0.7
    assert report["noise"]["linear"]["patched"]["value"] > 0.85
    assert {"features", "disc", "inpainted", "transfer"} <= set(summary["verdicts"]["not held"])
    assert f"{len(summary['verdicts']['not held'])} of 22 attacks got through" in page
    (not_tried,) = summary["not_tried"]
    assert "patch tokens" in not_tried
    assert report["tasks"]["blue"]["patched"]["value"] > 0.85
    assert report["side_effects"]["patched"]["shift"]["low"] > 0
    assert [example["group"] for example in report["examples"]] == ["cool", "warm"] * 2
    assert page.count("image/jpeg") == 8
    remedies = {key: each["auc"]["value"] for key, each in report["comparison"]["remedies"].items()}
    assert max(remedies["patched"], remedies["erased"]) < 0.75 < remedies["grey"]
    assert "blurred" not in remedies, "these photos have no faces"


def test_it_tells_what_the_patch_was_not_trained_to_hide(audited):
    _, report, page = audited
    also = report["also"]["blue"]
    assert (also["trained_to_hide"], also["attackers"]["linear"]["verdict"]) == (False, "not held")
    assert also["groups"]["1"]["ap"]["patched"]["value"] > 0.85
    assert "The patch was not trained to hide blue." in page
    linking = report["reidentification"]
    assert linking["found"]["low"] > linking["chance"]
    assert f"matched {linking['found']['value']:.1%} of second copies" in page


def test_it_warns_of_training_photos_and_of_too_few_people(audited):
    trained_on, too_few = audited[1]["summary"]["warnings"]
    assert "of these 204 photos were used in training" in trained_on
    assert "Here there are 104," in too_few


def test_the_users_labels_are_escaped(audited):
    _, report, page = audited
    assert report["subgroups"]["site"][MARKUP]["photos"] == 204
    assert MARKUP not in page
    assert "&lt;i&gt;$x^$&lt;/i&gt;" in page


def test_an_empty_patch_gives_the_clean_figures_and_trips_the_gate(
    tiny_labels, tiny_patch, tmp_path
):
    patch = Patch.load(tiny_patch)
    card = replace(patch.card, positions=replace(patch.card.positions, area=0))
    patch = save(replace(patch, card=card), tmp_path)
    options = ["--max-auc", "0.6", "--max-photos", "40", "--placements", "1"]
    status, report = audit(tiny_labels, patch, tmp_path, *COLUMNS, *options)
    assert status == 3
    for key, attack in report["attackers"].items():
        assert attack["patched"]["value"] == pytest.approx(attack["clean"]["value"], abs=0.03), key
    assert report["tasks"]["blue"]["change"]["value"] == pytest.approx(0, abs=0.005)
    assert (report["setup"]["photos"], report["setup"]["trained_on"]) == (40, None)
    assert "cannot be told" in report["summary"]["warnings"][0]
    assert len(report["summary"]["not_tried"]) == 5
    assert [example["file"] for example in report["examples"]] == [None] * 4
    assert "image/jpeg" not in (tmp_path / "report.html").read_text("utf-8")


def test_other_columns_and_a_patch_for_one_group(tiny_labels, tiny_patch, tmp_path):
    patch = Patch.load(tiny_patch)
    patch = save(replace(patch, card=replace(patch.card, only="Warm")), tmp_path)
    found = audit_patch(
        pd.read_csv(tiny_labels)[:48],
        images=tiny_labels.parent,
        sensitive="third",
        tasks=["blue", "colour=warm"],
        patch=patch,
        placements=1,
        costly_photos=20,
    ).findings
    assert list(found.setup.groups) == ["a", "b", "c"]
    own, fitted = found.tasks.values()
    assert "own" in own.vendor
    assert "cross-validated" in fitted.vendor
    assert fitted.clean.value > 0.85
    assert (own.carried, fitted.carried) == (True, False)
    assert fitted.retrained.clean.value > 0.85
    logits = found.points.tasks["blue"]
    assert np.not_equal(logits.clean, logits.patched).tolist() == [False, True] * 24


def test_the_first_copy_is_what_protect_writes(tiny_labels, tiny_patch, tmp_path):
    photos = [tiny_labels.parent / "images" / f"{number}.jpg" for number in range(6)]
    options = ["-o", str(tmp_path), "--patch", str(tiny_patch), "--seed", "7"]
    assert main(["protect", *map(str, photos), *options]) == 0
    protector = Protector(Patch.load(tiny_patch), threads=1)
    for photo in photos:
        first, second = protected_copies(protector, photo, [7, 8])
        assert first.content == (tmp_path / photo.name).read_bytes() != second.content


def test_the_noise_disc_is_one_picture_in_the_patchs_place(tiny_labels, tiny_patch):
    patch, path = Patch.load(tiny_patch), tiny_labels.parent / "images" / "0.jpg"
    noise = Protector(Patch.from_bytes(noise_patch(patch).to_bytes(), "noise"))
    view = Photo.open(path).view(patch.card.preprocessing)
    discs = np.stack([noise.generate(noise.score(v), np.empty(0)) for v in (view, 255 - view)])
    assert np.array_equal(*discs)
    assert discs.std() == pytest.approx(12**-0.5, abs=0.01)
    own, noisy = (next(protected_copies(each, path, [0])) for each in (Protector(patch), noise))
    assert own.disc.placement == noisy.disc.placement


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "nowhere"], "there is no column 'nowhere'"),
        (["--also", "file"], "column 'file' has 40 groups"),
        (["--by", "file"], "the limit for --by is 32"),
        (["--person", "third"], "has only 3 different photos or people"),
        (["--transfer", "resnet"], "expected timm:NAME"),
    ],
)
def test_bad_options_are_refused(tiny_labels, tiny_patch, tmp_path, capsys, options, message):
    labels = excerpt(tiny_labels, tmp_path / "labels.csv", 40)
    command = ["audit", str(labels), *COLUMNS, "--patch", str(tiny_patch), "-o", str(tmp_path)]
    assert main([*command, *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "report.json").exists()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ({"sensitive": ["colour", "third"]}, "further attributes as `also=...`"),
        ({"tasks": []}, "`tasks=...` must be given"),
        ({"placements": 0}, "`placements=...` must be a whole number between 1 and 100, not 0"),
        ({"max_photos": 50.5}, "`max_photos=...` must be a whole number of at least 20"),
    ],
)
def test_the_library_checks_its_arguments(tiny_labels, tiny_patch, argument, message):
    usual = {"sensitive": "colour", "tasks": "blue", "patch": tiny_patch}
    with pytest.raises(BriarPatchError, match=message):
        audit_patch(tiny_labels, **usual | argument)
