"""The Protect tab: one photo, before and after."""

import secrets
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from PIL import Image

from briarpatch.demo import previews
from briarpatch.demo.audits import evidence_for
from briarpatch.demo.choices import Choices
from briarpatch.demo.controls import (
    AVOID_FACES,
    ON_THE_PAGE,
    Updates,
    checkbox,
    patch_picker,
    with_ticket,
)
from briarpatch.demo.rendering import alert, download_button, render
from briarpatch.demo.trial import paint, read_with_disc
from briarpatch.demo.visits import Visit, Visits
from briarpatch.errors import BriarPatchError
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.inspection import MEANS_LITTLE, is_example, read, reader_in
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.placing import Point

HEIGHT = "min(420px, 45vh)"
SEEDS = 10_000
EMPTY_LABEL, DOWNLOAD, NOISE_INSTEAD = "Your photo", "Download", "Paint noise instead, to compare"


@dataclass(frozen=True)
class Scene:
    """What the tab shows, but for what its controls say."""

    upload: str | None
    """None for the example."""
    seed: int = field(default_factory=lambda: secrets.randbelow(SEEDS))
    aim: Point | None = None
    preview_size: tuple[int, int] = (previews.LONG_SIDE, previews.LONG_SIDE)


class Wish(NamedTuple):
    """The tab's controls, as every listener gets them last."""

    names: list[str]
    avoid_faces: bool
    is_noise: bool
    ticket: int


class ProtectTab:
    def __init__(self, choices: Choices, visits: Visits) -> None:
        self._choices, self._visits = choices, visits
        self._scene, self.picker = gr.State(None), patch_picker(choices)
        with gr.Row():
            avoid_faces, noise = checkbox(AVOID_FACES, value=True), checkbox(NOISE_INSTEAD)
        with gr.Row():
            with gr.Column():
                self._photo = gr.Image(
                    label=EMPTY_LABEL,
                    placeholder="Drop or paste a photo here, or click to choose one",
                    buttons=[],
                    height=HEIGHT,
                    elem_id="photo",
                )
                with gr.Row():
                    example = gr.Button("Try the example", variant="primary", min_width=120)
                    chooser = gr.UploadButton("Choose a file", min_width=120, elem_id="chooser")
                self._problem = gr.HTML(elem_id="problem", elem_classes="flush")
            with gr.Column():
                self._slider = gr.ImageSlider(
                    label="Before and after",
                    buttons=[],
                    interactive=False,
                    height=HEIGHT,
                    max_height=420,
                    elem_id="slider",
                )
                with gr.Row():
                    self._shuffle = gr.Button("Move at random", interactive=False, min_width=120)
                    with gr.Column(min_width=120):
                        self._download = gr.HTML(download_button(DOWNLOAD), elem_classes="flush")
        self._text = gr.HTML(render("welcome"), elem_id="readings")

        each: dict[str, Any] = ON_THE_PAGE | {
            "outputs": list(self._cleared()),
            "concurrency_id": "photo",  # one at a time, so each event finds the last one's scene
            "trigger_mode": "always_last",
            "show_progress_on": self._slider,
        }

        def given(*first: object) -> dict[str, Any]:
            return each | with_ticket("protect", [*first, self.picker, avoid_faces, noise])

        # Without preprocessing, Gradio neither opens nor converts the file.
        chooser.upload(self._open, preprocess=False, **given(chooser))
        # A webcam's photo is announced by `change` alone, which our own previews set off too.
        self._photo.change(
            self._follow_picture, preprocess=False, **given(self._photo, self._scene)
        )
        self._photo.clear(self._welcome, js="() => briar.outdate('protect')", **each)
        example.click(self._open_example, **given())
        self._photo.select(self._aim, **given(self._scene))
        self._shuffle.click(self._draw_again, **given(self._scene))
        self._redraw: dict[str, Any] = {"fn": self._show, **given(self._scene)}
        noise.input(**self._redraw)
        avoid_faces.input(self._place_again, **given(self._scene))

    def redraw_after(self, event: gr.events.Dependency) -> None:
        event.then(**self._redraw)

    def _open(self, request: gr.Request, file: dict[str, Any], *wish: Any) -> Updates:
        return self._show(request, Scene(file["path"]), *wish)

    def _follow_picture(
        self, request: gr.Request, file: dict[str, Any] | None, scene: Scene | None, *wish: Any
    ) -> Updates:
        if file and self._visits.is_upload(file["path"]):
            return self._open(request, file, *wish)
        if file and scene is None:  # a preview that was still being drawn when it was removed
            return {self._photo: None}
        return {self._text: gr.skip()}

    def _welcome(self) -> Updates:
        """The browser has emptied the picture, and the next photo may be on its way into it."""
        return self._cleared() | {self._photo: gr.update(label=EMPTY_LABEL)}

    def _open_example(self, request: gr.Request, *wish: Any) -> Updates:
        return self._show(request, Scene(None), *wish)

    def _aim(
        self, request: gr.Request, click: gr.SelectData, scene: Scene | None, *wish: Any
    ) -> Updates:
        if scene:
            (x, y), (width, height) = click.index, scene.preview_size
            scene = replace(scene, aim=(x / width, y / height))
        return self._show(request, scene, *wish)

    def _draw_again(self, request: gr.Request, scene: Scene | None, *wish: Any) -> Updates:
        return self._show(request, scene and Scene(scene.upload), *wish)

    def _place_again(self, request: gr.Request, scene: Scene | None, *wish: Any) -> Updates:
        return self._show(request, scene and replace(scene, aim=None), *wish)

    def _show(self, request: gr.Request, scene: Scene | None, *wish: Any) -> Updates:
        if scene is None:  # the picture is left alone, since a photo may be on its way into it
            return {self._text: render("welcome")}
        try:
            with self._visits.attend(request.session_hash) as visit:
                return self._tried(scene, Wish(*wish), visit)
        except BriarPatchError as error:
            # The scene stays, since the photo may suit the next choice of models.
            return self._cleared() | {self._problem: alert(error), self._scene: scene}

    def _tried(self, scene: Scene, wish: Wish, visit: Visit) -> Updates:
        path = visit.hold(scene.upload) if scene.upload else example_path()
        kit, photo = (
            self._choices.kit(wish.names, visit.own),
            Photo.decode(path.read_bytes(), path.name),
        )
        before, reader = previews.preview(photo), reader_in(kit)
        clean = read(reader, photo) if reader and not is_example(path.name) else None
        output = paint(
            photo, kit, scene.seed, scene.aim, avoid_faces=wish.avoid_faces, is_noise=wish.is_noise
        )
        written, patch = output.open(), (reader or kit.protectors[0]).patch
        marked = previews.with_positions(
            before, photo.size, kit.patches[0].card, output.placements, output.faces
        )
        text = render(
            "trial",
            patch=patch,
            patches=kit.patches,
            is_noise=wish.is_noise,
            is_example=is_example(path.name),
            audit=evidence_for(patch),
            readings=reader and clean and (clean, *read_with_disc(reader, written)),
            means_little=MEANS_LITTLE,
            avoid_faces=wish.avoid_faces,
            output=output,
            command=_command(scene, path, kit, wish),
        )

        def stored(picture: Image.Image) -> str:
            return visit.store(f"preview{previews.SUFFIX}", previews.encode(picture))

        # The picture with the discs is right of the handle, so they must be too.
        handle = min(100 * disc.bounds.x / photo.size[0] for disc in output.placements)
        file = visit.store(output.name, output.content)
        return {
            self._scene: replace(scene, preview_size=before.size),
            self._photo: gr.update(value=stored(marked), label="Click to move the disc"),
            self._problem: "",
            self._slider: gr.update(
                value=(stored(before), stored(previews.preview(written))),
                slider_position=min(handle, 50),
            ),
            self._shuffle: gr.update(interactive=True),
            self._download: download_button(DOWNLOAD, file, wish.ticket),
            self._text: text,
        }

    def _cleared(self) -> Updates:
        return {
            self._scene: None,
            self._photo: gr.update(value=None, label=EMPTY_LABEL),
            self._problem: "",
            self._slider: None,
            self._shuffle: gr.update(interactive=False),
            self._download: download_button(DOWNLOAD),
            self._text: render("welcome"),
        }


def _command(scene: Scene, path: Path, kit: Kit, wish: Wish) -> str | None:
    """The command that writes the same bytes, if there is one."""
    if scene.aim or wish.is_noise:
        return None
    photo = f"./{path.name}" if scene.upload else "--example"
    patches = [word for patch in kit.patches for word in ("--patch", patch.name)]
    options = [*patches, "--seed", str(scene.seed), *["--no-avoid-faces"] * (not wish.avoid_faces)]
    options += ["--weak-patch"] * any(patch.card.is_weak for patch in kit.patches)
    return shlex.join(["briarpatch", "protect", photo, "-o", "out", *options])
