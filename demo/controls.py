"""What the tabs have in common."""

from typing import Any

import gradio as gr
from gradio.blocks import Block

from briarpatch.demo.choices import TITLES, Choices

Updates = dict[Block, Any]

ON_THE_PAGE: dict[str, Any] = {"api_visibility": "private"}
"""For every listener but those of `endpoints`, which alone are kept from release to release."""


def patch_picker(choices: Choices, *, noise: bool = False) -> gr.Radio:
    names = choices.names(None, noise=noise)
    return gr.Radio(titled(names), value=choices.default, label="Patch", container=False)


def titled(names: list[str]) -> list[tuple[str, str]]:
    return [(TITLES[name], name) for name in names]
