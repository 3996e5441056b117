import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

import briarpatch

# A shell's background job inherits an ignored SIGINT, and Python would keep ignoring it.
MAIN = """
import signal, sys
from briarpatch.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main())
"""


@pytest.fixture
def write_photos():
    """Writes a different photo at each path."""
    rng = np.random.default_rng(0)

    def write(*paths, format=None):
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            blotches = Image.fromarray(rng.integers(90, 160, (6, 6, 3), np.uint8))
            blotches.resize((128, 112), Image.Resampling.BICUBIC).save(path, format)

    return write


@pytest.fixture
def album(tmp_path, write_photos):
    def make(count):
        write_photos(*(tmp_path / "album" / f"{number}.jpg" for number in range(count)))
        return tmp_path / "album"

    return make


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def protect(tiny_patch):
    def run(inputs, out, *, patch=None, workers=2, **options):
        options = {"seed": 0, "avoid_faces": False} | options
        report = briarpatch.protect_files(
            inputs, out, patch=patch or tiny_patch, workers=workers, **options
        )
        assert len(report.results) == report.counts.total()
        return sorted(report.results, key=lambda result: result.input)

    return run


@pytest.fixture
def contents():
    """Every file in a folder, apart from the records."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.parent.name != ".briarpatch"
    }


class Processes:
    """Children that can reach nothing but loopback, and that end with the test."""

    def __init__(self, folder, patch):
        self.started, self._patch, self.refused = [], patch, folder / "refused.txt"
        guard = str(Path(__file__).with_name("loopback_only"))
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith(("AWS_", "DASK_", "FSSPEC_"))
            and not name.upper().endswith("_PROXY")
        } | {
            "PYTHONPATH": guard,
            "REFUSED_ADDRESSES": str(self.refused),
            "DASK_TEMPORARY_DIRECTORY": str(folder),
        }

    def start(self, *command, **options):
        command = [str(word) for word in command]
        self.started.append(subprocess.Popen(command, env=self.environment, text=True, **options))
        return self.started[-1]

    def python(self, *arguments, **options):
        return self.start(sys.executable, *arguments, **options)

    def protect(self, *arguments, **options):
        command = ["protect", *arguments, "--patch", self._patch, "--seed", 0, "--json"]
        return self.python(
            "-c", MAIN, *command, "--no-avoid-faces", stdout=subprocess.PIPE, **options
        )

    def wait_until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.05)


@pytest.fixture
def processes(tmp_path, tiny_patch):
    processes = Processes(tmp_path, tiny_patch)
    yield processes
    for process in processes.started:
        if process.poll() is None:
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
            process.kill()
        process.wait()
    assert not processes.refused.exists(), processes.refused.read_text()


@pytest.fixture
def photos(album):
    return [path.read_bytes() for path in sorted(album(6).iterdir())]


@pytest.fixture
def painted(photos, tmp_path, protect):
    """What `photos` become as loose files."""
    protect([tmp_path / "album"], tmp_path / "loose")
    return [path.read_bytes() for path in sorted((tmp_path / "loose").glob("*.jpg"))]
