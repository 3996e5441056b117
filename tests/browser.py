"""Headless Chromium for tests of pages: `from browser import browser  # noqa: F401`."""

import contextlib
import functools
import http.server
import shutil
import threading

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MOCK_WEBCAM = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@contextlib.contextmanager
def launch(*flags):
    """A Playwright browser that reaches 127.0.0.1 and nothing else."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=CHROMIUM, args=[*LOOPBACK_ONLY, *flags]
        )
        with contextlib.closing(chromium):
            yield chromium


class _Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve(folder):
    """The address of a plain static server."""
    handler = functools.partial(_Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


# Playwright keeps an event loop running in this thread, which would break later modules' asyncio.
@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright", reason="needs Playwright: install the test extra")
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with launch(*MOCK_WEBCAM) as chromium:
        yield chromium
