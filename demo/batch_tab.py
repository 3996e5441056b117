"""The Batch tab and the Video tab, which differ in what they take and give back."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import gradio as gr

from briarpatch.demo.batches import Delivery, Errand, make_archive, make_clip
from briarpatch.demo.choices import Choices
from briarpatch.demo.controls import (
    AVOID_FACES,
    ON_THE_PAGE,
    Updates,
    checkbox,
    listener,
    patch_picker,
    with_ticket,
)
from briarpatch.demo.rendering import download_button, render, sentence
from briarpatch.demo.visits import Visit, Visits
from briarpatch.errors import BriarPatchError


@dataclass(frozen=True)
class Service:
    name: str
    """Of its template, and of its elements on the page."""
    make: Callable[[Visit, Any, Errand], Delivery]
    takes_many: bool
    takes: str
    start: str
    download: str


BATCH = Service(
    "batch", make_archive, True, "Photos and clips", "Paint the discs", "Download the zip"
)
VIDEO = Service("video", make_clip, False, "Your clip", "Paint every frame", "Download the clip")


class BatchTab:
    def __init__(self, service: Service, choices: Choices, visits: Visits) -> None:
        self._service, self._choices, self._visits = service, choices, visits
        self.picker, avoid_faces = patch_picker(choices), checkbox(AVOID_FACES, value=True)
        files = gr.File(
            label=service.takes,
            file_count="multiple" if service.takes_many else "single",
            height=260 if service.takes_many else 160,
            elem_id=f"{service.name}-files",
            elem_classes="files",
        )
        with gr.Row():
            start = gr.Button(service.start, variant="primary", min_width=120)
            with gr.Column(min_width=120):
                self._download = gr.HTML(download_button(service.download), elem_classes="flush")
        self._text = gr.HTML(min_height=40, elem_id=f"{service.name}-outcome")
        gr.HTML(render(service.name))

        files.change(None, js=f"() => briar.outdate('{service.name}')", **ON_THE_PAGE)
        files.change(self._hold, files, queue=False, **ON_THE_PAGE)
        start.click(
            self._run,
            outputs=[self._download, self._text],
            concurrency_id="batch",
            show_progress_on=self._text,
            **with_ticket(service.name, [files, self.picker, avoid_faces]),
            **ON_THE_PAGE,
        )

    def _hold(self, uploads: list[str] | str | None, request: gr.Request) -> None:
        """Files must go with the visit even if the button is never pressed."""
        for upload in [uploads] if isinstance(uploads, str) else uploads or ():
            with suppress(BriarPatchError), self._visits.attend(request.session_hash) as visit:
                visit.hold(upload)

    def _run(
        self,
        uploads: list[str] | str | None,
        names: list[str],
        avoid_faces: bool,
        ticket: int,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),  # noqa: B008 (Gradio replaces it for each call)
    ) -> Updates:
        try:
            with self._visits.attend(request.session_hash) as visit:
                patches = self._choices.kit(names, visit.own).patches
                errand = Errand(patches, listener(progress), avoid_faces=avoid_faces)
                delivery = self._service.make(visit, uploads, errand)
        except BriarPatchError as error:
            patches, delivery = (), Delivery(None, "nothing", Counter(), [sentence(error)])
        is_clip = not self._service.takes_many
        return {
            self._download: download_button(self._service.download, delivery.path, ticket),
            self._text: render(
                "delivery", delivery=delivery, patches=patches, ticket=ticket, is_clip=is_clip
            ),
        }
