"""The first screen: what a disc is and is not. Then what it does to many photos."""

import gradio as gr

from briarpatch.demo.audits import draw_evidence, evidence_for
from briarpatch.demo.choices import Choices
from briarpatch.demo.rendering import render
from briarpatch.photos import Photo, example_path
from briarpatch.protecting.faces import find_faces
from briarpatch.report import embed_picture


def overview(choices: Choices) -> gr.Button:
    """Returns the button that leads on."""
    kit, photo = choices.kit(choices.default[:1], None), Photo.open(example_path())
    (patch,), before = kit.patches, embed_picture(photo.to_image())
    kit.protect(photo, seed=0, avoid=find_faces(photo))
    after = embed_picture(photo.to_image())
    gr.HTML(render("overview", card=patch.card, before=before, after=after), elem_id="overview")
    onward = gr.Button("Try it on a photo", variant="primary", elem_id="onward")
    if audit := evidence_for(patch):
        pictures = draw_evidence(audit, patch.card.model_name)
        text = render("population", patch=patch, audit=audit, pictures=pictures)
        gr.HTML(text, elem_id="population")
    return onward
