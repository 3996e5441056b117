"""The Batch tab."""

from contextlib import suppress

import gradio as gr

from briarpatch.demo.archive import Tracker, make_archive
from briarpatch.demo.choices import Choices
from briarpatch.demo.controls import ON_THE_PAGE, Updates, patch_picker
from briarpatch.demo.rendering import alert, render
from briarpatch.demo.visits import Visits
from briarpatch.errors import BriarPatchError


class BatchTab:
    def __init__(self, choices: Choices, visits: Visits) -> None:
        self._choices, self._visits = choices, visits
        self.picker = patch_picker(choices)
        photos = gr.File(label="Photos", file_count="multiple", height=260, elem_id="photos")
        with gr.Row():
            start = gr.Button("Paint the discs", variant="primary", min_width=120)
            self._download = gr.DownloadButton("Download the zip", interactive=False, min_width=120)
        self._text = gr.HTML(render("batch", archive=None), min_height=100, elem_id="outcome")

        photos.change(self._hold, photos, queue=False, **ON_THE_PAGE)
        start.click(
            self._run,
            [photos, self.picker],
            [self._download, self._text],
            concurrency_id="batch",
            show_progress_on=self._text,
            **ON_THE_PAGE,
        )

    def _hold(self, uploads: list[str] | None, request: gr.Request) -> None:
        """Photos must go with the visit even if the button is never pressed."""
        for upload in uploads or ():
            with suppress(BriarPatchError), self._visits.attend(request.session_hash) as visit:
                visit.hold(upload)

    def _run(
        self,
        uploads: list[str] | None,
        name: str,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),  # noqa: B008 (Gradio replaces it for each call)
    ) -> Updates:
        try:
            with self._visits.attend(request.session_hash) as visit:
                patch = self._choices.get(name, visit.own).protector.patch
                archive = make_archive(visit, uploads, patch, None, tracker(progress))
            path, text = archive.path, render("batch", archive=archive, patch=patch)
        except BriarPatchError as error:
            path, text = None, alert(error)
        return {self._download: gr.update(value=path, interactive=bool(path)), self._text: text}


def tracker(progress: gr.Progress) -> Tracker:
    return lambda results, count: progress.tqdm(results, "Painting", count, unit="photos")
