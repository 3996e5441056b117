"""How files/second/ was written. It runs only on commit 33a0924, whose formats are version 2:

cd tests && python -m released.record_second
"""

import contextlib
import json
import lzma
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from released import frozen, program
from released.program import succeed

from briarpatch.training.checkpoint import Checkpoint
from briarpatch.training.methods import carrier

FOLDER = program.FILES / "second"
NOISE_PICTURES = 4
"""A carrier's 256 would make files of megabytes."""


def write_carrier():
    with (
        mock.patch.object(carrier, "NOISE", NOISE_PICTURES),
        mock.patch.object(carrier.Carrier, "noise", NOISE_PICTURES),
    ):
        succeed(f"{program.CARRIER} --steps 200 -o carrier.safetensors")
    for path in Path().glob("carrier.safetensors*"):
        shutil.copy(path, FOLDER)
    succeed(f"protect album/a.bmp --patch carrier.safetensors --seed 1 --format png -o {FOLDER}")
    shutil.rmtree(FOLDER / ".briarpatch")


def write_checkpoint():
    """Its other noise pictures are set to zero, which compresses well."""
    save = Checkpoint.save

    def save_and_stop(checkpoint, state):
        pictures = state["generator"]["noise_bases"]
        moments = [m for each in state["optimizer"]["state"].values() for m in each.values()]
        for tensor in pictures, *(m for m in moments if m.shape == pictures.shape):
            tensor[NOISE_PICTURES:] = 0
        save(checkpoint, state)
        raise KeyboardInterrupt

    command = f"{program.CARRIER} --steps 24 -o unfinished.safetensors"
    with mock.patch.object(Checkpoint, "save", save_and_stop):
        status, _, err = program.run(command)
    assert status == 130, err
    content = Path("unfinished.safetensors.checkpoint").read_bytes()
    (FOLDER / "unfinished.safetensors.checkpoint.xz").write_bytes(lzma.compress(content))
    succeed(command)
    succeed("protect album/a.bmp --patch unfinished.safetensors --seed 1 --format png -o continued")
    shutil.copy("continued/a.png", FOLDER / "continued.png")


def write_plan():
    succeed(f"{program.PLANTING} --holdout 0.2 -o canaries")
    shutil.copytree("canaries", FOLDER / "canaries", dirs_exist_ok=True)
    report = json.loads(succeed("canary score canaries canaries/planted.csv --json"))
    kept = {"attacks": report["attacks"], "secrets": report["replays"]["secrets"]}
    (FOLDER / "scored.json").write_text(json.dumps(kept) + "\n")


with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
    FOLDER.mkdir(exist_ok=True)
    frozen.write_inputs(Path())
    write_plan()
    write_checkpoint()
    write_carrier()
