import json
from dataclasses import replace

from briarpatch.cli.main import main
from briarpatch.patch import SHIPPED, Patch
from briarpatch.patch.published import measured


def test_every_shipped_patch_is_listed_with_its_figures(capsys):
    assert main(["patches"]) == 0
    listed = capsys.readouterr().out.split("\n\n")
    for name, text in zip(SHIPPED, listed, strict=False):
        patch = Patch.load(name)
        assert text.startswith(name)
        assert patch.card.encoder in text
        assert patch.digest in text
        assert f"{measured(patch).figures['patched_auc']:.2f} with it" in text
        assert ", once" in text


def test_the_download_size_is_that_of_the_file(capsys):
    assert main(["patches", "carrier", "--json"]) == 0
    hub = Patch.load().card.hub_weights
    hub.load()
    assert json.loads(capsys.readouterr().out)["download_bytes"] == hub.cached().stat().st_size


def test_a_file_is_described(tiny_carrier, capsys):
    assert main(["patches", str(tiny_carrier)]) == 0
    text = capsys.readouterr().out
    assert "its embedding (24 numbers)" in text
    assert "Downloads    nothing" in text


def test_the_warnings_of_training_stay_with_the_file(tmp_path, capsys):
    patch = Patch.load()
    figures = patch.card.validation | {"photos": 60.0, "missed_discs": 2.0}
    doubtful = replace(patch, card=replace(patch.card, validation=figures))
    (tmp_path / "patch").write_bytes(doubtful.to_bytes())
    assert main(["patches", str(tmp_path / "patch")]) == 0
    text = capsys.readouterr().out
    assert "come from only 60 photos" in text
    assert "missed the disc on 2 of 60" in text


def test_what_is_no_patch_is_named(capsys):
    assert main(["patches", __file__]) == 2
    assert f"{__file__}: is not a patch file" in capsys.readouterr().err
