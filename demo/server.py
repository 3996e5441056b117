"""Serve the demo to this machine, with everything that could reach another turned off."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

import gradio as gr
from fastapi import Depends, HTTPException, Request

from briarpatch.collections.workers.pool import LOOPBACK
from briarpatch.demo import limits
from briarpatch.demo.choices import Choices
from briarpatch.demo.page import build_page
from briarpatch.demo.rendering import TEMPLATES
from briarpatch.demo.visits import Visits
from briarpatch.errors import BriarPatchError


@contextmanager
def serving(patches: Sequence[str], port: int | None) -> Iterator[str]:
    """Yields the address. Every file lies in one folder, which is deleted afterwards."""
    choices = Choices(patches)
    with tempfile.TemporaryDirectory(prefix="briarpatch-demo-") as folder:
        root = Path(folder).resolve()
        os.environ["GRADIO_TEMP_DIR"] = str(root)
        os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
        # Gradio calls itself as it starts, and would do so through a proxy.
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = f"{LOOPBACK},{exempt or ''}"
        # Gradio has rules of its own for files under the working folder, so that gets none.
        (root / "nothing").mkdir()
        with chdir(root / "nothing"):
            page = build_page(choices, Visits(root))
            try:
                yield _launch(page, port)
            finally:
                page.close(verbose=False)


def _launch(page: gr.Blocks, port: int | None) -> str:
    """Switches that default to off are named too, since the environment could turn them on."""
    try:
        _, url, _ = page.queue(max_size=limits.QUEUE_LENGTH).launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            num_workers=0,
            run_history=False,
            enable_monitoring=False,
            max_file_size=f"{limits.UPLOAD_MEGABYTES}mb",
            app_kwargs={"dependencies": [Depends(_refuse_urls)]},
            theme=gr.themes.Default(
                primary_hue="sky",
                neutral_hue="slate",
                font=["system-ui", "sans-serif"],
                font_mono=["ui-monospace", "monospace"],
            ).set(
                button_primary_background_fill="*primary_700",
                button_primary_background_fill_dark="*primary_700",
                checkbox_border_color="*neutral_500",
                checkbox_border_color_dark="*neutral_400",
            ),
            i18n=gr.I18n(en={"common.upload": "Upload a photo"}),  # a key that Gradio lacks
            css_paths=TEMPLATES / "page.css",
            js=(TEMPLATES / "page.js").read_text(),
            footer_links=["api"],
            quiet=True,
            prevent_thread_lock=True,
        )
    except OSError as error:
        which = f"Port {port} is in use or not allowed" if port else "No port is free"
        raise BriarPatchError(f"{which}. Choose another with --port.") from error
    return str(url)


async def _refuse_urls(request: Request) -> None:
    """Gradio downloads a URL that is given in place of a file, before any of our code runs."""
    paths = [request.path_params.get("path_or_url")]
    if request.method == "POST" and await _has_json(request):
        json.loads(await request.body(), object_hook=lambda part: paths.append(part.get("path")))
    if any(str(path).startswith(("http://", "https://")) for path in paths):
        raise HTTPException(400, "The demo fetches nothing from a URL. Upload the file itself.")


async def _has_json(request: Request) -> bool:
    """Uploads are streamed, so their bodies must be left unread."""
    form = request.headers.get("content-type", "").startswith(("multipart/", "application/x-www"))
    return not form and bool(await request.body())
