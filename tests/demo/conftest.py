import contextlib
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from briarpatch.cli.main import main
from briarpatch.patch import Patch

LOOPBACK_ONLY = Path(__file__).parents[1] / "collections" / "loopback_only"
WITHOUT_THE_TRAIN_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["torch", "sklearn", "scipy", "onnx"]))
from briarpatch.cli.main import main
sys.exit(main())
"""


class Server:
    """`briarpatch demo` in a process that cannot import PyTorch or leave this machine."""

    def __init__(self, folder, *options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.temp = f"http://127.0.0.1:{self.port}/", folder / "temp"
        self._refused, self._log = folder / "refused", folder / "log"
        self.temp.mkdir()
        paths = [LOOPBACK_ONLY, *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "REFUSED_ADDRESSES": str(self._refused),
            "TMPDIR": str(self.temp),
        }
        command = [sys.executable, "-c", WITHOUT_THE_TRAIN_EXTRA, "demo", "--port", str(self.port)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *options],
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def files(self):
        """Gradio also leaves empty ones."""
        found = set()
        for folder, _, names in os.walk(self.temp):
            for path in (Path(folder, name) for name in names):
                with contextlib.suppress(FileNotFoundError):
                    found |= {path} if path.stat().st_size else set()
        return found

    def wait_until_deleted(self, paths):
        deadline = time.monotonic() + 30
        while left := self.files() & paths:
            assert time.monotonic() < deadline, f"still there: {left}"
            time.sleep(0.05)

    @contextlib.contextmanager
    def running(self):
        with self.process:
            try:
                assert self.url in self.process.stdout.readline(), self._log.read_text()
                yield self
            finally:
                self.process.terminate()
        assert not self._refused.exists(), self._refused.read_text()
        assert "Traceback" not in self._log.read_text(), self._log.read_text()


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    pytest.importorskip("gradio", reason="needs the demo extra")
    for name in "carrier", "adaptive":
        Patch.load(name).card.hub_weights.load()  # the server itself may not download them
    return lambda *options: Server(tmp_path_factory.mktemp("demo"), *options).running()


@pytest.fixture(scope="package")
def server(start_server):
    with start_server() as server:
        yield server


@pytest.fixture(scope="session")
def own_patch(tmp_path_factory):
    """A shipped patch under another card, whose names look like markup."""
    patch = Patch.load("adaptive")
    card = replace(
        patch.card,
        sensitive="<b>hat</b> ${6*7} {{x}}",
        validation={"photos": 321, "clean_auc": 0.93, "patched_auc": 0.77},
    )
    path = tmp_path_factory.mktemp("own") / "mine.safetensors"
    path.write_bytes(replace(patch, card=card).to_bytes())
    return path


@pytest.fixture
def protected(tmp_path):
    """The one file that a command line writes."""

    def run(*arguments):
        out = tmp_path / f"out-{len(list(tmp_path.glob('out-*')))}"
        assert main(["protect", *map(str, arguments), "-o", str(out)]) == 0
        (file,) = (path for path in out.iterdir() if path.is_file())
        return file

    return run
