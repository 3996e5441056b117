import json
import shutil

import pytest
import tiny

from briarpatch import BriarPatchError, sweep_patches
from briarpatch.audit.sweep.identity import of_method
from briarpatch.cli.main import main
from briarpatch.patch import Patch
from briarpatch.training.methods import find_method


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The training photos' labels, and the test photos'."""
    sizes = {"training": 200, "test": 60}
    return [
        tiny.write_labelled_photos(tmp_path_factory.mktemp(name), count, seed=count)
        for name, count in sizes.items()
    ]


@pytest.fixture(scope="module")
def sweep(tables):
    def run(out, *options):
        columns = ["--sensitive", "colour", "--task", "blue", "--encoder", tiny.SPEC]
        runs = ["--steps", "30", "--batch-size", "8", "--repeats", "2"]
        lambdas = ["--adaptive-lam", "0.5", "--universal-lam", "0"]
        files = [*map(str, tables), "-o", str(out)]
        assert main(["sweep", *files, *columns, *runs, *lambdas, *options]) == 0
        return json.loads((out / "report.json").read_bytes())

    return run


@pytest.fixture(scope="module")
def swept(sweep, tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    return out, sweep(out)


def test_both_methods_stand_beside_the_references(swept):
    out, report = swept
    adaptive, universal = (method["levels"][0] for method in report["methods"].values())
    linear = adaptive["figures"]["linear"]
    assert linear["value"] < universal["figures"]["linear"]["value"] - 0.1
    assert linear["value"] == pytest.approx(sum(linear["repeats"]) / 2, abs=1e-3)
    assert linear["deviation"] > 0
    assert adaptive["figures"]["only:warm:linear"]["value"] > linear["value"]
    assert report["erased"]["linear"]["value"] < 0.7 < report["clean"]["linear"]["value"]
    assert report["methods"]["adaptive"]["noise"]["linear"]["value"] > 0.85
    assert report["baselines"]["grey"]["figures"]["linear"]["value"] > 0.85
    assert not any("training" in warning for warning in report["warnings"])
    assert all((out / "runs" / name).is_file() for name in adaptive["patches"])


def test_it_resumes_on_a_cluster_and_redoes_only_what_is_missing(sweep, swept, tmp_path, capfd):
    pytest.importorskip("distributed")
    out, report = shutil.copytree(swept[0], tmp_path / "out"), swept[1]
    for path in list(out.glob("runs/universal-lam0-seed1-*")):
        path.unlink()
    kept = {path: path.stat().st_mtime_ns for path in out.glob("runs/*")}

    resumed = sweep(out, "--cluster", "local", "--workers", "1")
    news = capfd.readouterr().err
    assert "3 of 4 runs are finished. The rest should take about" in news
    assert "Finished 1 of 1: universal, λ = 0, seed 1" in news
    assert "Training" not in news, "a worker drew its progress bar"
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert resumed["methods"]["adaptive"] == report["methods"]["adaptive"]
    again, before = (r["methods"]["universal"]["levels"][0]["figures"] for r in (resumed, report))
    assert again["linear"]["repeats"] == pytest.approx(before["linear"]["repeats"], abs=0.02)


def test_other_settings_reuse_no_run_and_a_dry_run_trains_none(sweep, swept, capsys):
    out, report = swept
    files = set(out.glob("runs/*"))
    assert sweep(out, "--steps", "31", "--dry-run") == report
    assert "0 of 4 runs are finished" in capsys.readouterr().err
    assert set(out.glob("runs/*")) == files


def test_other_weights_under_the_same_name_reuse_no_run(tables, swept, monkeypatch):
    model, *rest = tiny.encoder()
    given = {"sensitive": "colour", "tasks": "blue", "encoder": tiny.SPEC, "output": swept[0]}
    given |= {"method": "adaptive", "lambdas": {"adaptive": [0.5]}, "steps": 30, "batch_size": 8}
    assert sweep_patches(*tables, **given, repeats=2, dry_run=True).finished == 2
    model[0].bias.data += 1
    monkeypatch.setattr(tiny, "encoder", lambda: (model, *rest))
    assert sweep_patches(*tables, **given, repeats=2, dry_run=True).finished == 0


def test_a_new_setting_renames_no_stored_run():
    class Adaptive(type(find_method("adaptive"))):
        novelty: float = 1.0

    assert (
        of_method(Adaptive())
        == of_method(find_method("adaptive"))
        != of_method(Adaptive(novelty=2))
    )


def test_a_carrier_is_swept_from_python_on_a_live_module(tables, tmp_path):
    model, preprocessing, _ = tiny.transformer()
    columns = {"sensitive": ["colour", "third"], "tasks": "blue"}
    encoder = {"encoder": model, "preprocessing": preprocessing, "reader": tiny.TRANSFORMER}
    runs = {"method": tiny.carrier(), "lambdas": {"carrier": [1]}, "repeats": 1, "steps": 4}
    report = sweep_patches(*tables, output=tmp_path, **columns, **encoder, **runs)
    assert report.to_dict() == json.loads((tmp_path / "report.json").read_bytes())
    assert report.findings.clean["linear"].value > 0.8
    assert "The whole embedding, 24 numbers" in (tmp_path / "report.html").read_text("utf-8")
    (level,) = report.findings.methods["carrier"].levels
    assert repr(level.lam) == "1.0", "or the command would not find this run"
    assert Patch.load(tmp_path / "runs" / level.patches[0]).card.also_sensitive == ["third"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ({"method": "grey"}, "`method=...` must be adaptive"),
        ({"method": "adaptive", "scatter": 1}, 'goes with `method="universal"`'),
        ({"lambdas": {"carrier": [1]}}, 'go with `method="carrier"`'),
        ({"lambdas": {"adaptive": []}}, "must be a list of numbers for adaptive"),
        ({"lambdas": {"adaptive": 1}}, "must be a list of numbers for adaptive"),
        ({"lambdas": {"adaptive": [-1]}}, "must be a number of at least 0"),
        ({"repeats": 0}, "`repeats=...` must be a whole number between 1 and 100"),
        ({"sensitive": []}, "`sensitive=...` must be given"),
    ],
)
def test_the_library_checks_its_arguments_before_it_writes(tables, tmp_path, argument, message):
    usual = {"sensitive": "colour", "tasks": "blue", "output": tmp_path / "out"}
    with pytest.raises(BriarPatchError, match=message):
        sweep_patches(*tables, **usual | argument)
    assert not usual["output"].exists()
