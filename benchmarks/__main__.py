"""`python benchmarks` prints every timing. Run it on an idle machine."""

import subprocess
import sys
from pathlib import Path

COMMANDS = (
    "operators.py --growth",
    "training.py",
    "training_memory.py",
    "reader.py",
    "protect.py",
    "frames.py",
    "shards.py",
    "video.py speed",
    "audit.py",
    "exported.py",
    "browser.py",
    "canary_scale.py",
)

for command in COMMANDS:
    script, *options = command.split()
    subprocess.run([sys.executable, Path(__file__).with_name(script), *options], check=True)
