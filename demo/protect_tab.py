"""The Protect tab: one photo, before and after."""

import secrets
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from briarpatch.demo import previews
from briarpatch.demo.audits import evidence_for
from briarpatch.demo.choices import Choice, Choices
from briarpatch.demo.controls import ON_THE_PAGE, Updates, painting_options
from briarpatch.demo.rendering import alert, render
from briarpatch.demo.trial import paint, read_with_disc
from briarpatch.demo.visits import Visit, Visits
from briarpatch.errors import BriarPatchError
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.inspection import MEANS_LITTLE, is_example, read
from briarpatch.protecting.placing import Point

HEIGHT = 420
SEEDS = 10_000
EMPTY_LABEL = "Your photo"


@dataclass(frozen=True)
class Scene:
    """What the tab shows, but for the patch and whether faces are avoided."""

    upload: str | None
    """None for the example."""
    seed: int = field(default_factory=lambda: secrets.randbelow(SEEDS))
    aim: Point | None = None
    preview_size: tuple[int, int] = (previews.LONG_SIDE, previews.LONG_SIDE)


class ProtectTab:
    def __init__(self, choices: Choices, visits: Visits) -> None:
        self._choices, self._visits = choices, visits
        self._scene = gr.State(None)
        self.picker, avoid_faces = painting_options(choices, noise=True)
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
                    # The picture takes only what the browser calls an image, which HEIC may not be.
                    chooser = gr.UploadButton("Choose a file", min_width=120, elem_id="chooser")
            with gr.Column():
                self._slider = gr.ImageSlider(
                    label="Before and after",
                    buttons=[],
                    interactive=False,
                    height=HEIGHT,
                    max_height=HEIGHT,
                    elem_id="slider",
                )
                with gr.Row():
                    self._shuffle = gr.Button("Move at random", interactive=False, min_width=120)
                    self._download = gr.DownloadButton(interactive=False, min_width=120)
        self._text = gr.HTML(render("welcome"), elem_id="readings")

        outputs = [
            self._scene,
            self._photo,
            self._slider,
            self._shuffle,
            self._download,
            self._text,
        ]
        each: dict[str, Any] = ON_THE_PAGE | {
            "outputs": outputs,
            "concurrency_id": "photo",  # one at a time, so each event finds the last one's scene
            "trigger_mode": "always_last",
            "show_progress_on": self._slider,
        }
        options = [self.picker, avoid_faces]
        on_scene = {"inputs": [self._scene, *options], **each}
        # Without preprocessing, Gradio neither opens nor converts the file.
        chooser.upload(self._open, [chooser, *options], preprocess=False, **each)
        # A webcam's photo is announced by `change` alone, which our own previews set off too.
        self._photo.change(
            self._follow_picture, [self._photo, self._scene, *options], preprocess=False, **each
        )
        self._photo.clear(self._welcome, **each)
        example.click(self._open_example, options, **each)
        self._photo.select(self._aim, **on_scene)
        self._shuffle.click(self._draw_again, **on_scene)
        self._redraw: dict[str, Any] = {"fn": self._show, **on_scene}
        self.picker.input(**self._redraw)
        avoid_faces.input(self._place_again, **on_scene)

    def redraw_after(self, event: gr.events.Dependency) -> None:
        event.then(**self._redraw)

    def _open(self, file: dict[str, Any], patch: str, avoid: bool, request: gr.Request) -> Updates:
        return self._show(Scene(file["path"]), patch, avoid, request)

    def _follow_picture(
        self,
        file: dict[str, Any] | None,
        scene: Scene | None,
        patch: str,
        avoid: bool,
        request: gr.Request,
    ) -> Updates:
        if file and self._visits.is_upload(file["path"]):
            return self._open(file, patch, avoid, request)
        if file and scene is None:  # a preview that was still being drawn when it was removed
            return {self._photo: None}
        return {self._text: gr.skip()}

    def _welcome(self) -> Updates:
        """The browser has emptied the picture, and the next photo may be on its way into it."""
        return self._cleared(render("welcome")) | {self._photo: gr.update(label=EMPTY_LABEL)}

    def _open_example(self, patch: str, avoid: bool, request: gr.Request) -> Updates:
        return self._show(Scene(None), patch, avoid, request)

    def _aim(
        self,
        scene: Scene | None,
        patch: str,
        avoid: bool,
        click: gr.SelectData,
        request: gr.Request,
    ) -> Updates:
        if scene:
            (x, y), (width, height) = click.index, scene.preview_size
            scene = replace(scene, aim=(x / width, y / height))
        return self._show(scene, patch, avoid, request)

    def _draw_again(
        self, scene: Scene | None, patch: str, avoid: bool, request: gr.Request
    ) -> Updates:
        return self._show(scene and Scene(scene.upload), patch, avoid, request)

    def _place_again(
        self, scene: Scene | None, patch: str, avoid: bool, request: gr.Request
    ) -> Updates:
        return self._show(scene and replace(scene, aim=None), patch, avoid, request)

    def _show(self, scene: Scene | None, patch: str, avoid: bool, request: gr.Request) -> Updates:
        if scene is None:  # the picture is left alone, since a photo may be on its way into it
            return {self._text: render("welcome")}
        try:
            with self._visits.attend(request.session_hash) as visit:
                return self._tried(scene, self._choices.get(patch, visit.own), avoid, visit)
        except BriarPatchError as error:
            return self._cleared(alert(error))

    def _tried(self, scene: Scene, choice: Choice, avoid_faces: bool, visit: Visit) -> Updates:
        path = visit.hold(scene.upload) if scene.upload else example_path()
        protector, patch = choice.protector, choice.protector.patch
        photo = Photo.decode(path.read_bytes(), path.name)
        before = previews.preview(photo)
        clean = None if is_example(path.name) else read(protector, photo)
        output = paint(photo, choice, scene.seed, scene.aim, avoid_faces=avoid_faces)
        written = output.open()
        marked = previews.with_positions(
            before, photo.size, patch.card, output.placement, output.faces
        )
        disc_starts = output.placement.x - output.placement.radius
        text = render(
            "trial",
            patch=patch,
            is_noise=choice.is_noise,
            audit=evidence_for(patch),
            readings=clean and (clean, *read_with_disc(protector, written)),
            means_little=MEANS_LITTLE,
            avoid_faces=avoid_faces,
            output=output,
            command=_command(scene, path, choice, avoid_faces),
        )

        def stored(picture: Image.Image) -> str:
            return visit.store(f"preview{previews.SUFFIX}", previews.encode(picture))

        return {
            self._scene: replace(scene, preview_size=before.size),
            self._photo: gr.update(value=stored(marked), label="Click to move the disc"),
            self._slider: gr.update(
                value=(stored(before), stored(previews.preview(written))),
                # The picture with the disc is right of the handle, so the disc must be too.
                slider_position=min(100 * disc_starts / photo.size[0], 50),
            ),
            self._shuffle: gr.update(interactive=True),
            self._download: gr.update(
                value=visit.store(output.name, output.content), interactive=True
            ),
            self._text: text,
        }

    def _cleared(self, text: str) -> Updates:
        return {
            self._scene: None,
            self._photo: gr.update(value=None, label=EMPTY_LABEL),
            self._slider: None,
            self._shuffle: gr.update(interactive=False),
            self._download: gr.update(value=None, interactive=False),
            self._text: text,
        }


def _command(scene: Scene, path: Path, choice: Choice, avoid_faces: bool) -> str | None:
    """The command that writes the same bytes, if there is one."""
    if scene.aim or choice.is_noise:
        return None
    photo = f"./{path.name}" if scene.upload else "--example"
    options = ["-o", "out", "--patch", choice.source, "--seed", str(scene.seed)]
    return shlex.join(["briarpatch", "protect", photo, *options, *["--avoid-faces"] * avoid_faces])
