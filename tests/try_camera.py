"""Sends a frame of each format and rotation through a program, for `check --require-disc`.

python tests/try_camera.py FORMAT,FORMAT PROGRAM... MODEL
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import frames
import numpy as np
from PIL import Image, ImageOps

from briarpatch.cli.main import main
from briarpatch.photos import example_path

formats, *program = sys.argv[1:]
photo = np.asarray(ImageOps.fit(Image.open(example_path()), (640, 480)))


def protect(order, rotation, folder):
    frame = frames.as_stored(photo, order, rotation)
    size = photo.shape[:2] if rotation % 180 else photo.shape[1::-1]
    command = [*program, order, *map(str, (*size, rotation))]
    done = subprocess.run(command, input=frame.tobytes(), stdout=subprocess.PIPE, check=True)
    painted = np.frombuffer(done.stdout, np.uint8).reshape(frame.shape)
    Image.fromarray(frames.as_rgb(painted, order, rotation)).save(folder / f"{order}{rotation}.png")


with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
    cases = product(formats.split(","), (0, 90, 180, 270), [Path(work)])
    list(pool.map(protect, *zip(*cases, strict=True)))
    sys.exit(main(["check", work, "--patch", "carrier", "--require-disc"]))
