"""The Evidence tab: what has been measured about a patch, and loading one's own."""

import shlex
from collections.abc import Sequence

import gradio as gr

from briarpatch.demo.audits import evidence_for
from briarpatch.demo.choices import OWN, Choices, own_patch
from briarpatch.demo.controls import ON_THE_PAGE, Updates, patch_picker, titled
from briarpatch.demo.rendering import alert, render
from briarpatch.demo.visits import Visits
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.patch.card import NEAR_CHANCE
from briarpatch.patch.published import measured
from briarpatch.protecting.protector import Protector


class EvidenceTab:
    """A patch that is loaded here is chosen on `other_pickers` too."""

    def __init__(
        self, choices: Choices, visits: Visits, other_pickers: Sequence[gr.CheckboxGroup]
    ) -> None:
        self._choices, self._visits = choices, visits
        self.pickers = [patch_picker(choices), *other_pickers]
        with gr.Row(elem_id="loading"):
            loader = gr.UploadButton("Load your patch file", scale=0, min_width=220)
        self._alert = gr.HTML(visible=False)
        self._text = gr.HTML(self._describe_all(choices.default, None), elem_id="evidence")
        self.loaded = loader.upload(self._load, loader, [self._alert, *self.pickers], **ON_THE_PAGE)

    def redraw_after(self, event: gr.events.Dependency) -> None:
        event.then(self._show, self.pickers[0], self._text, **ON_THE_PAGE)

    def _show(self, names: list[str], request: gr.Request) -> str:
        try:
            with self._visits.attend(request.session_hash) as visit:
                return self._describe_all(names, visit.own)
        except BriarPatchError as error:
            return alert(error)

    def _load(self, upload: str, request: gr.Request) -> Updates:
        try:
            with self._visits.attend(request.session_hash) as visit:
                visit.own = own_patch(visit.hold(upload))
        except BriarPatchError as error:
            return {self._alert: gr.update(value=alert(error), visible=True)}
        titles = titled(self._choices.titles(visit.own))
        updates: Updates = {each: gr.update(choices=titles, value=[OWN]) for each in self.pickers}
        return updates | {self._alert: gr.update(visible=False)}

    def _describe_all(self, names: Sequence[str], own: Protector | None) -> str:
        return "".join(map(self._describe, self._choices.kit(names, own).patches))

    def _describe(self, patch: Patch) -> str:
        tasks = [word for task in patch.card.task_names for word in ("--task", task)]
        columns = ["LABELS.csv", "--sensitive", patch.card.sensitive, *tasks]
        return render(
            "evidence",
            patch=patch,
            audit=evidence_for(patch),
            measured=measured(patch),
            near_chance=NEAR_CHANCE,
            command=shlex.join(
                ["briarpatch", "audit", *columns, "--patch", patch.name, "-o", "audit"]
            ),
        )
