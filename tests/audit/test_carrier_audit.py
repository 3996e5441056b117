"""The audit of a patch that protects a whole embedding, called as a notebook would call it.

The tiny carrier hides little, so nothing here depends on how well it does.
"""

import io
import json

import msgspec
import numpy as np
import pytest
import tiny
import torch
from PIL import Image
from threadpoolctl import threadpool_info

from briarpatch import BriarPatchError, audit_patch
from briarpatch.audit.attention import measure_attention
from briarpatch.encoders.loading import load_encoder
from briarpatch.patch import Patch
from briarpatch.report.population import draw_attention, draw_population


def thread_counts():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    return pools | {"torch": torch.get_num_threads()}


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return tiny.write_labelled_photos(tmp_path_factory.mktemp("unseen"), 120, seed=2)


@pytest.fixture(scope="module")
def audited(unseen, tiny_carrier):
    heard, threads = [], thread_counts()
    report = audit_patch(
        unseen,
        sensitive="colour",
        tasks=["blue", "colour=warm"],
        patch=tiny_carrier,
        costly_photos=40,
        pipeline_photos=20,
        progress=heard.append,
    )
    assert threads.items() <= thread_counts().items()
    return report, heard


@pytest.fixture(scope="module")
def attention(unseen, tiny_carrier):
    photos = sorted(unseen.parent.glob("images/*"))[:8]
    return measure_attention(load_encoder(tiny.TRANSFORMER), Patch.load(tiny_carrier), photos)


def test_the_tokens_and_the_pixels_still_tell(audited):
    found = audited[0].findings
    linear = found.attackers["linear"]
    assert (found.setup.embedding, found.setup.trained_on) == (True, 0)
    assert linear.clean.value > 0.9
    assert "tokens" in found.summary.verdicts["not held"]
    assert found.attackers["inpainted"].patched.value > 0.7
    assert set(found.attackers["disc"].first_copy) == {"ridge", "kernel"}
    assert set(found.attackers["carried"].first_copy) == {"linear", "trees"}
    assert "features" not in found.attackers, "they are the embedding itself"
    assert (linear.photos, found.attackers["inpainted"].photos) == (120, 40)


def test_every_pipeline_is_reported_with_its_share_of_lost_photos(audited):
    pipelines = audited[0].findings.pipelines
    assert {"torchvision", "opencv", "no-exif", "mirrored", "uploaded", "cropped"} < set(pipelines)
    assert pipelines["no-exif"].lost == pipelines["torchvision"].lost
    assert "Through the data owner" in audited[0].to_html()


def test_the_vendor_loses_the_task_that_is_not_carried(audited):
    carried, lost = audited[0].findings.tasks.values()
    assert (carried.carried, lost.carried) == (True, False)
    assert lost.patched.value < lost.clean.value


def test_a_notebook_gets_progress_and_the_page(audited, tmp_path, capsys):
    report, heard = audited
    assert ("Encoding", 120, 120) in [(each.stage, each.done, each.total) for each in heard]
    page = report.save(tmp_path).read_text("utf-8")
    assert json.loads((tmp_path / "report.json").read_bytes()) == report.to_dict()
    assert "The whole embedding, 24 numbers" in page
    assert "On 40 of the 120 photos" in page
    assert capsys.readouterr() == ("", "")


def test_the_attention_changes_where_the_disc_is(attention):
    assert np.sum(attention.maps.clean) == pytest.approx(1, abs=0.01)
    assert 0.25 < attention.on_disc.clean < 0.7, "a random network looks everywhere"
    change = np.abs(np.subtract(attention.maps.patched, attention.maps.clean))
    x, y, radius = attention.disc
    row, column = np.unravel_index(change.argmax(), change.shape)
    assert np.hypot((column + 0.5) / 6 - x, (row + 0.5) / 6 - y) < radius + 1 / 8


def test_a_convolutional_network_has_no_attention(unseen, tiny_carrier):
    photo = unseen.parent / "images" / "0.jpg"
    with pytest.raises(BriarPatchError, match="is not a plain vision transformer"):
        measure_attention(load_encoder(tiny.SPEC), Patch.load(tiny_carrier), [photo])


def test_the_population_picture_follows_the_report(audited, attention):
    report = audited[0].to_dict() | {"attention": msgspec.to_builtins(attention)}

    def width(picture):
        return Image.open(io.BytesIO(picture)).width

    overlap = np.minimum(*report["population"]["groups"]["clean"].values()).sum()
    assert overlap < 0.35
    assert width(draw_population({"Carrier": report}, with_attention=True)) > width(
        draw_attention(report)
    )
