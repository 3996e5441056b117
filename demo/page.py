"""The page's layout."""

import gradio as gr

from briarpatch.demo import limits
from briarpatch.demo.batch_tab import BATCH, VIDEO, BatchTab
from briarpatch.demo.choices import Choices
from briarpatch.demo.controls import ON_THE_PAGE
from briarpatch.demo.endpoints import Endpoints
from briarpatch.demo.evidence_tab import EvidenceTab
from briarpatch.demo.overview_tab import overview
from briarpatch.demo.protect_tab import ProtectTab
from briarpatch.demo.rendering import render
from briarpatch.demo.visits import Visits

SECONDS_BETWEEN_SWEEPS = 60
OUTDATE_ALL = "() => briar.outdate('everywhere')"


def build_page(choices: Choices, visits: Visits) -> gr.Blocks:
    def leave(request: gr.Request) -> None:
        visits.end(request.session_hash)

    sweep = SECONDS_BETWEEN_SWEEPS, 60 * limits.MINUTES_KEPT
    page = gr.Blocks(title="BriarPatch", analytics_enabled=False, delete_cache=sweep)
    with page:
        gr.HTML(render("heading"))
        with gr.Tabs() as tabs:
            with gr.Tab("Overview"):
                onward = overview(choices)
            with gr.Tab("Protect", id="protect"), _area("protect"):
                protect = ProtectTab(choices, visits)
            with gr.Tab("Batch"), _area(BATCH.name):
                batch = BatchTab(BATCH, choices, visits)
            with gr.Tab("Video"), _area(VIDEO.name):
                video = BatchTab(VIDEO, choices, visits)
            with gr.Tab("Evidence"):
                evidence = EvidenceTab(
                    choices, visits, [protect.picker, batch.picker, video.picker]
                )
        onward.click(
            lambda: gr.Tabs(selected="protect"),
            outputs=tabs,
            js="() => { scrollTo(0, 0); }",
            queue=False,
            **ON_THE_PAGE,
        )
        chosen = [_share_choice(picker, evidence.pickers) for picker in evidence.pickers]
        for event in *chosen, evidence.loaded.then(None, js=OUTDATE_ALL, **ON_THE_PAGE):
            protect.redraw_after(event)
            evidence.redraw_after(event)
        Endpoints(choices, visits)
        page.unload(leave)
    return page


def _area(name: str) -> gr.Column:
    return gr.Column(elem_id=name, elem_classes="area")


def _share_choice(picker: gr.CheckboxGroup, every: list[gr.CheckboxGroup]) -> gr.events.Dependency:
    others = [each for each in every if each is not picker]
    js = f"names => Array({len(others)}).fill(names)"
    shared: gr.events.Dependency = picker.input(None, picker, others, js=js, **ON_THE_PAGE)
    return shared
