"""The page's layout."""

import gradio as gr

from briarpatch.demo import limits
from briarpatch.demo.batch_tab import BatchTab
from briarpatch.demo.choices import Choices
from briarpatch.demo.endpoints import Endpoints
from briarpatch.demo.evidence_tab import EvidenceTab
from briarpatch.demo.protect_tab import ProtectTab
from briarpatch.demo.rendering import render
from briarpatch.demo.visits import Visits

SECONDS_BETWEEN_SWEEPS = 60


def build_page(choices: Choices, visits: Visits) -> gr.Blocks:
    def leave(request: gr.Request) -> None:
        visits.end(request.session_hash)

    sweep = SECONDS_BETWEEN_SWEEPS, 60 * limits.MINUTES_KEPT
    page = gr.Blocks(title="BriarPatch", analytics_enabled=False, delete_cache=sweep)
    with page:
        gr.HTML(render("heading"))
        with gr.Tabs():
            with gr.Tab("Protect"):
                protect = ProtectTab(choices, visits)
            with gr.Tab("Batch"):
                batch = BatchTab(choices, visits)
            with gr.Tab("Evidence"):
                evidence = EvidenceTab(choices, visits, [protect.picker, batch.picker])
        protect.redraw_after(evidence.loaded)
        Endpoints(choices, visits)
        page.unload(leave)
    return page
