import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
import tiny
from PIL import Image, ImageOps

import briarpatch
from briarpatch.cli.main import main
from briarpatch.export.onnx import model, view
from briarpatch.export.onnx.builder import Builder
from briarpatch.export.onnx.precision import fold
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos import example_path

NOT_FOR_ACCELERATORS = ("AffineGrid", "Resize", "Round", "Random", "Bernoulli", "Multinomial")


@pytest.fixture
def export(tmp_path):
    def run(*options):
        path = tmp_path / "model.onnx"
        assert main(["export", "--format", "onnx", "-o", str(path), *map(str, options)]) == 0
        return path.read_bytes()

    return run


def standard_model(content):
    """The names of a protector's inputs, and its metadata."""
    exported = onnx.load_from_string(content)
    onnx.checker.check_model(exported)
    assert {node.domain for node in exported.graph.node} == {""}
    assert not [n for n in exported.graph.node if n.op_type.startswith(NOT_FOR_ACCELERATORS)]
    assert [opset.version for opset in exported.opset_import] == [18]
    assert exported.graph.output[0].name == "protected"
    inputs = [each.name for each in exported.graph.input]
    return inputs, json.loads(exported.metadata_props[0].value)


@pytest.mark.parametrize(
    ("patch", "precision", "megabytes"), [("adaptive", "int8", 15), ("universal", "fp16", 25)]
)
def test_a_shipped_patch_becomes_one_standard_model(export, patch, precision, megabytes):
    content = export("--patch", patch, "--precision", precision)
    inputs, facts = standard_model(content)
    assert len(content) < megabytes * 1e6
    assert (inputs, facts["format_version"]) == (["image", "draw"], 3)
    assert facts["patch_sha256"] == Patch.load(patch).digest

    images = np.stack([ImageOps.fit(Image.open(example_path()), (400, 301))] * 3)
    draws = np.array([[0, 0, 0], [0.99, 0.2, 0.5], [0.4, 0.7, 0.99]], np.float32)
    outputs = Session(Graph(content), {}).run(
        {"image": images, "draw": draws}, "protected", "placement"
    )
    for protected, placement in zip(*outputs, strict=True):
        assert briarpatch.check(protected, patch=patch).disc[:2] == pytest.approx(
            placement[:2], abs=6
        )


def test_a_carriers_model_takes_its_noise_from_the_host(export, tiny_carrier):
    content = export("--patch", tiny_carrier, "--precision", "fp16")
    card = Patch.load(tiny_carrier).card
    inputs, facts = standard_model(content)
    assert (inputs, facts["format_version"]) == (["image", "draw", "noise"], 3)
    assert facts["score_names"] == card.task_names

    images = np.stack([Image.open(example_path())] * 3)
    noise = np.random.default_rng(0).standard_normal((2, card.noise), np.float32)[[0, 0, 1]]
    given = {"image": images, "draw": np.zeros((3, 3), np.float32), "noise": noise}
    protected, discs = Session(Graph(content), {}).run(given, "protected", "disc")
    assert np.abs(discs[0] - discs[1]).max() < 1e-3 < np.abs(discs[0] - discs[2]).mean()
    assert briarpatch.check(protected[2], patch=tiny_carrier).disc


@pytest.mark.parametrize("view", ["crop:110", "squash"])
def test_a_model_paints_for_the_owners_view_and_refuses_a_small_photo(export, tiny_carrier, view):
    session = Session(Graph(export("--patch", tiny_carrier, "--view", view)), {})
    given = {"draw": np.zeros((1, 3), "f"), "noise": np.zeros((1, 256), "f")}
    photo = np.array([ImageOps.fit(Image.open(example_path()), (333, 200))])
    (protected,) = session.run(given | {"image": photo}, "protected")
    assert briarpatch.check(protected[0], patch=tiny_carrier, view=view).holds
    with pytest.raises(Exception, match="pixels on the short side"):
        session.run(given | {"image": photo[:, :60]}, "protected")


def test_a_carriers_encoder_gives_the_whole_embedding(export, tiny_carrier):
    session = Session(Graph(export("--patch", tiny_carrier, "--encoder-only")), {})
    (embedding,) = session(np.zeros((1, 90, 120, 3), np.uint8), "scores")
    assert embedding.shape == (1, len(Patch.load(tiny_carrier).card.score_names))


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("crop", [{}, {"squash": True}, {"margin_rounds_down": True}])
def test_the_view_is_pillows(interpolation, crop):
    preprocessing = replace(tiny.encoder()[1], interpolation=interpolation, **crop)
    builder = Builder()
    pixels = builder.input("image", np.uint8, [1, "height", "width", 3]).cast(np.float32)
    builder.output("view", view.take_view(pixels, preprocessing), [1, 96, 96, 3])
    session = Session(Graph(builder.finish().SerializeToString()), {})
    for size in (64, 80), (100, 103), (333, 250):
        noise = np.random.default_rng(0).integers(64, 192, (*size, 3), np.uint8)
        wanted = np.asarray(preprocessing.view(Image.fromarray(noise)))
        assert np.abs(session(noise[None], "view")[0][0] - wanted).max() <= 2


def test_a_size_fixes_every_shape(export, tiny_patch):
    graph = onnx.load_from_string(export("--patch", tiny_patch, "--size", "160x120")).graph
    shapes = {
        each.name: [side.dim_value for side in each.type.tensor_type.shape.dim]
        for each in (*graph.input, *graph.output)
    }
    assert shapes["image"] == shapes["protected"] == [1, 120, 160, 3]
    assert all(map(all, shapes.values()))


def test_erasure_closes_the_gap_that_the_encoder_shows(export, tiny_patch):
    rng = np.random.default_rng(1)
    cool, warm = (np.stack([tiny.photo(rng, red, i % 2) for i in range(60)]) for red in (0, 1))

    def gap(*options):
        session = Session(Graph(export("--patch", tiny_patch, "--encoder-only", *options)), {})
        return np.linalg.norm(np.subtract(*(session(x, "scores")[0].mean(0) for x in (cool, warm))))

    assert gap("--erase") < 0.2 * gap()


def test_int8_is_calibrated_on_a_folder(export, tiny_patch, tiny_labels):
    options = ["--precision", "int8", "--calibration", tiny_labels.parent / "images"]
    graph = onnx.load_from_string(export("--patch", tiny_patch, *options)).graph
    assert "QuantizeLinear" in {node.op_type for node in graph.node}


@pytest.mark.parametrize("fault", ["view", "paint"])
def test_a_model_that_disagrees_is_not_written(fault, tiny_patch, tmp_path, monkeypatch, capsys):
    take_view, paint = model.take_view, model.paint
    if fault == "view":
        monkeypatch.setattr(model, "take_view", lambda *parts: take_view(*parts) * 0.5)
    else:
        monkeypatch.setattr(model, "paint", lambda x, disc, *rest: paint(x, disc * 0.9, *rest))
    out = tmp_path / "model.onnx"
    assert main(["export", "--format", "onnx", "--patch", str(tiny_patch), "-o", str(out)]) == 2
    assert "nothing was written" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--erase", "needs --encoder-only"),
        ("--max-batch 2", "is for --format tensorrt"),
        ("--precision int8", "must be calibrated"),
        ("--precision int8 --calibration {folder}", "has 0 photos"),
        ("-o {folder}", "is a folder"),
        ("-o {patch}", "never overwritten"),
    ],
)
def test_a_bad_request_is_explained(options, cause, tiny_patch, tmp_path, capsys):
    usual = ["export", "--format", "onnx", "--patch", str(tiny_patch), "-o", str(tmp_path / "m")]
    words = [word.format(folder=tmp_path, patch=tiny_patch) for word in options.split()]
    assert main([*usual, *words]) == 2
    assert cause in capsys.readouterr().err


def test_folding_keeps_the_optimisers_remarks_from_the_user(caplog):
    halves_of_a_weight = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18]>
        split (float[1] x) => (float[1] y) <float[2] weight = {1, 2}> {
            a, b = Split<num_outputs = 2>(weight)
            y = Sum(x, a, b)
        }""")
    fold(halves_of_a_weight)
    assert not caplog.records
