"""The named endpoints for `gradio_client`. docs/demo.md describes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from briarpatch.demo.batches import Errand, make_archive
from briarpatch.demo.choices import Choices
from briarpatch.demo.controls import listener
from briarpatch.demo.rendering import sentence
from briarpatch.demo.trial import paint
from briarpatch.demo.visits import Visit, Visits
from briarpatch.errors import BriarPatchError
from briarpatch.photos import Photo
from briarpatch.protecting.inspection import inspect


class Endpoints:
    """Unseen components give the arguments their types, and Gradio checks them."""

    def __init__(self, choices: Choices, visits: Visits) -> None:
        self._choices, self._visits = choices, visits
        with gr.Column(visible=False):
            photo, photos = gr.File(label="photo"), gr.File(label="photos", file_count="multiple")
            options = [
                gr.Radio([*choices.titles(None)], value=choices.default[0], label="patch"),
                gr.Number(None, precision=0, minimum=0, label="seed"),
            ]
            file, data, call = gr.File(label="file"), gr.JSON(label="data"), gr.Button()
        call.click(
            self.protect, [photo, *options], file, api_name="protect", concurrency_id="photo"
        )
        call.click(self.check, [photo, *options], data, api_name="check", concurrency_id="photo")
        call.click(
            self.batch, [photos, *options], [file, data], api_name="batch", concurrency_id="batch"
        )

    def protect(
        self, request: gr.Request, photo: str | None, patch: str, seed: int | None = None
    ) -> str:
        """The file that `briarpatch protect` would write."""
        with self._attend(request) as visit:
            output = paint(_open(visit, photo), self._choices.kit([patch], None), seed)
            return visit.store(output.name, output.content)

    def check(
        self, request: gr.Request, photo: str | None, patch: str, seed: int | None = None
    ) -> dict[str, Any]:
        """Where the photo has a disc, if it has, and the vendor's readings without and with one."""
        with self._attend(request) as visit:
            finding, _ = inspect(self._choices.kit([patch], None), _open(visit, photo), seed)
        return finding.to_dict()

    def batch(
        self,
        request: gr.Request,
        photos: list[str] | None,
        patch: str,
        seed: int | None = None,
        progress: gr.Progress = gr.Progress(),  # noqa: B008 (Gradio replaces it for each call)
    ) -> tuple[str | None, list[str]]:
        """A zip of the photos and clips with their discs, and a sentence for each that failed."""
        with self._attend(request) as visit:
            chosen = self._choices.kit([patch], None).patches
            archive = make_archive(visit, photos, Errand(chosen, listener(progress), seed))
        return archive.path, archive.failures

    @contextmanager
    def _attend(self, request: gr.Request) -> Iterator[Visit]:
        try:
            with self._visits.attend(request.session_hash) as visit:
                yield visit
        except BriarPatchError as error:
            raise gr.Error(sentence(error), print_exception=False) from None


def _open(visit: Visit, upload: str | None) -> Photo:
    if upload is None:
        raise BriarPatchError("No photo was sent.")
    path = visit.hold(upload)
    return Photo.decode(path.read_bytes(), path.name)
