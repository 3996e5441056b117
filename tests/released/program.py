"""A program written against release 0.1. Whatever it does must keep working, so it only grows.

Every command runs in a folder that holds the frozen inputs and a copy of files/.
"""

import contextlib
import io
import json
from pathlib import Path

from briarpatch.cli.main import main

FILES = Path(__file__).with_name("files")

COLUMNS = "--sensitive colour --task blue"
SCORES = "--encoder released.frozen:encoder --logit north --logit east --logit south"
PATCH = "--patch adaptive.safetensors"

TRAINING = f"train train.csv {COLUMNS} {SCORES} --steps 24 --batch-size 8 --precision float32"
CARRIER = (
    f"train train.csv {COLUMNS} --method carrier --encoder released.frozen_transformer:encoder "
    "--area 0.35 --learning-rate 0.3 --precision float32"
)
PLANTING = "canary plant accounts.csv --column card --coins 20 --rare 3"
SWEEPING = (
    f"sweep train.csv test.csv {COLUMNS} {SCORES} -o sweep --method universal "
    "--universal-lam 0.1 --repeats 1 --steps 4 --batch-size 8"
)
PROTECTING = {
    "shipped": "protect album/a.bmp --format png --patch adaptive",
    "plain": f"protect album/a.bmp {PATCH}",
    "options": "protect album --patch universal.safetensors --seed 7 --format png --keep-metadata "
    "--keep-clear 0,0,8,8 --keep-clear 50.5,2,4,6 --second-disc --backend onnxruntime",
}

COMMANDS = {  # the command, its exit status, and the JSON file that it writes, if it prints none
    "protect": (
        f"protect album accounts.csv --example --out new {PATCH} --overwrite --workers 1 --json",
        1,
        None,
    ),
    "resume": (f"{PROTECTING['plain']} -o protected/plain --json", 0, None),
    "check": (f"check album/a.bmp protected/plain/a.bmp accounts.csv {PATCH} --json", 1, None),
    "picture": (f"check --example {PATCH} --seed 1 --picture a.png --overwrite --json", 0, None),
    "audit": (
        f"audit test.csv {COLUMNS} --images . --out audit {PATCH} --max-auc 0 --by half "
        "--person who --transfer released.frozen:encoder --placements 2 --seed 1 --examples 1 "
        "--max-photos 100 --workers 1",
        3,
        "audit/report.json",
    ),
    "sweep": (
        f"{SWEEPING} --images . --scatter 4 --placements 1 --device cpu",
        0,
        "sweep/report.json",
    ),
    "plant": (
        f"{PLANTING} --out planted --person card --seed 1 --secrets 0001,0002 --weights 1,2 "
        "--fraction 0.05 --copies 2,5",
        0,
        "planted/plan.json",
    ),
    "score": (
        "canary score canaries canaries/planted.csv --out scored --fail-on-leak --rare-only --json",
        3,
        "scored/report.json",
    ),
    "table": (
        "canary table accounts.csv --column card --coins 20 --out table --settings vanilla,dp "
        "--steps 30 --trials 2 --rows 200 --little-noise 0.5 --much-noise 3 --write-synthetic",
        0,
        "table/report.json",
    ),
    "membership": (
        f"canary patch train.csv {COLUMNS} {SCORES} --out membership --canaries 20 "
        "--method universal --area 0.2 --lam 0.1 --steps 2 --seed 1 --device cpu",
        0,
        "membership/report.json",
    ),
}


def run(command):
    """The exit status, and what went to standard output and to standard error."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(command.split())
        except SystemExit as exit:
            status = exit.code
    return status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def succeed(command):
    status, out, err = run(command)
    assert status == 0, err
    return out


def json_of(name):
    command, expected, file = COMMANDS[name]
    status, out, err = run(command)
    assert status == expected, err
    if file:
        return json.loads(Path(file).read_bytes())
    return [json.loads(line) for line in out.splitlines()]


def keys(value, path=""):
    """The path of every key in a JSON value, such as `.tasks[].name`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
