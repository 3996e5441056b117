"""What the tabs have in common."""

from typing import Any

import gradio as gr

from briarpatch.demo.choices import Choices
from briarpatch.progress import Listener, Progress

Updates = dict[gr.components.Component, Any]

AVOID_FACES = "Keep the disc off faces"
ON_THE_PAGE: dict[str, Any] = {"api_visibility": "private"}
"""For every listener but those of `endpoints`, which alone are kept from release to release."""


def patch_picker(choices: Choices) -> gr.CheckboxGroup:
    return gr.CheckboxGroup(
        titled(choices.titles(None)),
        value=choices.default,
        label="Which models is the disc for? Each gets a disc of its own.",
        elem_classes="picker",
    )


def checkbox(label: str, *, value: bool = False) -> gr.Checkbox:
    return gr.Checkbox(value, label=label, container=False, elem_classes="snug")


def titled(titles: dict[str, str]) -> list[tuple[str, str]]:
    return [(title, name) for name, title in titles.items()]


def with_ticket(area: str, inputs: list[Any]) -> dict[str, Any]:
    """A listener's `inputs` and `js`. Its last input counts the visitor's changes in this tab.

    A result carries that ticket back, and page.js offers it only while nothing else has changed.
    """
    ticket = gr.Number(0, precision=0, visible=False)
    js = f"(...values) => [...values.slice(0, {len(inputs)}), briar.ticket('{area}')]"
    return {"inputs": [*inputs, ticket], "js": js}


def listener(bar: gr.Progress) -> Listener:
    def show(news: Progress) -> None:
        if news.stage:
            bar((news.done, news.total) if news.unit else None, news.stage, unit=news.unit)

    return show
