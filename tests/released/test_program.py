"""Every name, flag, route and JSON key of release 0.1 still works."""

import json
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from released import frozen, program
from released.program import run
from safetensors.torch import save_file

import briarpatch
from briarpatch.ops import mmd_loss, overpaint, twins

PATCH = "adaptive.safetensors"


@pytest.mark.parametrize("name", program.COMMANDS)
def test_a_command_keeps_its_exit_status_and_json_keys(name, answers):
    assert not set(answers["keys"][name]) - set(program.keys(program.json_of(name)))


def test_every_flag_is_still_there(answers):
    for command, listed in answers["flags"].items():
        assert set(listed.split()) <= set(re.findall(r"--[\w-]+", run(f"{command} -h")[1])), command


@pytest.mark.parametrize("command", ["--version", "-h", "protect -h", "canary -h"])
def test_the_command_describes_itself(command):
    status, out, _ = run(command)
    assert status == 0
    assert "briarpatch" in out


def test_training_takes_every_option():
    save_file({"weight": torch.eye(2, 12), "bias": torch.zeros(2)}, "head.safetensors")
    status, _, err = run(
        "train train.csv --sensitive colour --task blue --task half=a --images . --output own "
        "--encoder released.frozen:encoder --head head.safetensors --logit east --method universal "
        "--area 0.2 --lam 0.1 --smoothness 1 --kernel rbf --scatter 0 --only warm --epochs 1 "
        "--batch-size 32 --optimizer sgd --learning-rate 0.1 --seed 1 --device cpu --precision auto"
    )
    assert status in (0, 3), err  # one epoch may make a weak patch
    reading = briarpatch.check("album/a.bmp", patch="own").now
    assert (len(reading.scores), len(reading.tasks)) == (3, 2)


def test_protect_and_check():
    options = {"patch": PATCH, "seed": 1, "keep_clear": [(0, 0, 32, 64)], "second_disc": False}
    with Image.open("album/a.bmp") as image:
        sources = ["album/a.bmp", Path("album/a.bmp"), image, np.asarray(image)]
        painted, *others = (briarpatch.protect(photo=source, **options) for source in sources)
    assert isinstance(painted, briarpatch.Painted)
    assert all(np.array_equal(other.array, np.asarray(painted.image)) for other in others)
    x, y, radius, angle = painted.placement[:4]
    assert painted.placement == briarpatch.Placement(x=x, y=y, radius=radius, angle=angle)
    assert x - radius > 32

    painted.save(path="painted.png")
    finding = briarpatch.check(photo="painted.png", patch=PATCH, seed=None)
    assert finding.disc.x == pytest.approx(x, abs=2)
    assert finding.now.guess in finding.now.groups
    assert (list(finding.now.scores), list(finding.now.tasks)) == (frozen.SCORES, ["blue"])
    assert finding.with_disc is None
    with pytest.raises(briarpatch.PhotoError) as refusal:
        briarpatch.protect("painted.png", patch=PATCH)
    assert isinstance(refusal.value, briarpatch.BriarPatchError)


def test_camera_frames():
    camera = briarpatch.FrameProtector(
        order="bgr", patch=PATCH, seed=1, keep_clear=[(0, 0, 40, 64)], backend="onnxruntime"
    )
    frame = np.full((64, 80, 3), 100, np.uint8)
    assert camera.placement is None
    copy = camera.protect(frame=frame).copy()
    assert (copy != frame).any()
    assert camera.protect(frame, in_place=True) is frame
    assert np.array_equal(frame, copy)
    assert camera.placement.x > 40


def test_preprocessing():
    values = 8, 10, (0.5,) * 3, (0.2,) * 3, "bilinear", True
    names = "size", "resize", "mean", "std", "interpolation", "squash"
    preprocessing = briarpatch.Preprocessing(**dict(zip(names, values, strict=True)))
    assert preprocessing == briarpatch.Preprocessing(*values)
    assert preprocessing.region(20, 10) == (2, 1, 16, 8)
    assert preprocessing.view(Image.new("RGB", (20, 10))).size == (8, 8)


def test_operators():
    rng = torch.Generator().manual_seed(0)
    images, patch = torch.rand(4, 3, 16, 16, generator=rng), torch.rand(3, 8, 8, generator=rng)
    scene = {"images": images, "patch": patch, "placements": torch.tensor([[8.0, 8, 4, 1]] * 4)}
    scene |= {"mean": (0.5,) * 3, "std": (0.2,) * 3}
    painted = overpaint(**scene, out=torch.empty_like(images))
    torch.testing.assert_close(painted, twins.overpaint(**scene))
    batch = {
        "scores": painted.mean((2, 3)),
        "groups": torch.arange(4) % 2,
        "clean": torch.eye(4, 3),
    }
    batch |= {"lam": 0.1, "kernel": "rbf", "bandwidth": 2.0, "unbiased": True}
    torch.testing.assert_close(mmd_loss(**batch), twins.mmd_loss(**batch))


@pytest.mark.parametrize(
    ("options", "inputs", "outputs"),
    [
        ("", ["image", "draw"], ["protected", "scores", "disc", "placement"]),
        ("--encoder-only --erase --precision fp16 --size 64x64", ["image"], ["scores"]),
    ],
)
def test_an_exported_model_keeps_its_names(options, inputs, outputs):
    status, _, err = run(f"export --format onnx --out model.onnx {program.PATCH} {options}")
    assert status == 0, err
    import onnxruntime  # after BriarPatch has turned its telemetry off

    model = onnxruntime.InferenceSession("model.onnx")
    assert [declared.name for declared in model.get_inputs()] == inputs
    assert [declared.name for declared in model.get_outputs()][: len(outputs)] == outputs
    facts = json.loads(model.get_modelmeta().custom_metadata_map["briarpatch"])
    assert facts["score_names"] == ["north", "east", "south"]
    assert facts.keys() >= {"format_version", "kind", "precision", "patch_sha256", "encoder"}


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm, to fetch onnxruntime-web")
def test_an_exported_page_keeps_its_files():
    status, _, err = run(f"export --format web -o site {program.PATCH}")
    assert status == 0, err
    files = {path.name for path in Path("site").iterdir()}
    assert {"index.html", "briarpatch.js", "briarpatch.d.ts"} <= files
    assert json.loads(Path("site/patch.json").read_bytes()).keys() >= {
        *("formatVersion", "encoder", "sensitive", "notice", "resize", "scoreNames", "groups"),
        *("tasks", "model", "example", "runtimes", "answers"),
    }


def test_the_demo_keeps_its_routes(folder):
    gradio_client = pytest.importorskip("gradio_client", reason="needs the demo extra")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start = [sys.executable, "-c", "from briarpatch.cli.main import main; main()"]
    command = [*start, "demo", "--patch", PATCH, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"127.0.0.1:{port}" in server.stdout.readline()
            client = gradio_client.Client(
                f"http://127.0.0.1:{port}", analytics_enabled=False, download_files=folder
            )
            photo, options = gradio_client.handle_file("album/a.bmp"), {"patch": "own", "seed": 1}
            file = client.predict(photo=photo, **options, api_name="/protect")
            finding = client.predict(photo=photo, **options, api_name="/check")
            archive, failures = client.predict(photos=[photo], **options, api_name="/batch")
            client.close()
        finally:
            server.terminate()
    assert (finding["disc"], failures) == (None, [])
    assert finding["now"].keys() & finding["with_disc"].keys() >= {"scores", "groups", "tasks"}
    with zipfile.ZipFile(archive) as files:
        assert files.read("a.bmp") == Path(file).read_bytes()
