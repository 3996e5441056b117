"""How files/ was written. It runs only on release 0.1 (commit df61c9b):

cd tests && python -m released.record
"""

import contextlib
import json
import re
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from released import frozen, program
from released.program import succeed

from briarpatch.training.checkpoint import Checkpoint

SUBCOMMANDS = [
    *("protect", "check", "train", "audit", "sweep", "export", "demo"),
    *(f"canary {name}" for name in ("table", "plant", "score", "patch")),
]
STORED = ["*.safetensors*", "canaries/*", "protected/**/*", "sweep/runs/*"]


def write_stored_formats():
    save = Checkpoint.save

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        raise KeyboardInterrupt

    for method in "adaptive", "universal":
        succeed(f"{program.TRAINING} --method {method} -o {method}.safetensors")
        with mock.patch.object(Checkpoint, "save", save_and_stop):
            program.run(f"{program.TRAINING} --method {method} -o unfinished-{method}.safetensors")
    for name, command in program.PROTECTING.items():
        succeed(f"{command} -o protected/{name}")
    succeed(f"{program.PLANTING} -o canaries")
    succeed(program.SWEEPING)
    for pattern in STORED:
        for path in filter(Path.is_file, Path().glob(pattern)):
            (program.FILES / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, program.FILES / path)


def write_answers():
    def flags(command):
        return " ".join(re.findall(r"^  (?:-\w.*?, )?(--[\w-]+)", succeed(f"{command} -h"), re.M))

    def check(method):
        return json.loads(
            succeed(f"check album/a.bmp --patch {method}.safetensors --seed 1 --json")
        )

    answers = {
        "flags": {command: flags(command) for command in ["", *SUBCOMMANDS]},
        "check": {method: check(method) for method in ("adaptive", "universal")},
        "keys": {name: sorted({*program.keys(program.json_of(name))}) for name in program.COMMANDS},
    }
    for name, folder in ("score", "scored"), ("sweep", "sweep"):
        shutil.copy(f"{folder}/report.json", program.FILES / f"{name}-report.json")
    (program.FILES / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
    frozen.write_inputs(Path())
    write_stored_formats()
    write_answers()
