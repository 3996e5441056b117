import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import briarpatch
from briarpatch.photos import example_path

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
RUN_ELSEWHERE = ("demo.md", "walk-through.md")  # by demo/test_endpoints.py and test_examples.py


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Holds the photo that the manual's examples speak of."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copy(example_path(), "photo.jpg")
    return tmp_path


def test_the_readmes_commands_work(folder):
    """But for installing and testing, which .ci/run does."""
    commands = re.findall(r"\bbriarpatch .*", "".join(blocks(README, "sh")))
    assert len(commands) >= 3
    for command in commands:
        subprocess.run(command, shell=True, check=True)
    assert {path.name for path in (folder / "out").glob("*.jpg")} == {
        "grace_hopper.jpg",
        "photo.jpg",
    }


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name not in RUN_ELSEWHERE],
    ids=lambda page: page.name,
)
def test_the_python_snippets_run(page):
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({"gender": ["a", "b"] * 30, "age_40_plus": [0, 0, 1] * 20})
    labels.to_csv("test.csv", index=False)
    the_readers_own = {
        "clean": rng.normal(size=(60, 3)),
        "protected": rng.normal(size=(60, 3)),
        "customers": labels.assign(account=rng.integers(10**7, 10**8, 60)),
        "my_synthesizer": lambda table: table,
    }
    for snippet in blocks(page, "python"):
        exec(snippet, dict(the_readers_own))


def test_the_upload_handler_protects_a_photo_and_refuses_the_rest():
    (snippet,) = (each for each in blocks(ROOT / "docs/python-api.md", "python") if "wsgi" in each)
    exec(snippet, names := {})

    def post(content):
        heads, request = [], {"wsgi.input": io.BytesIO(content), "CONTENT_LENGTH": len(content)}
        (body,) = names["application"](request, lambda *head: heads.extend(head))
        return heads[0][:3], dict(heads[1])["Content-Type"], body

    status, kind, body = post(example_path().read_bytes())
    assert (status, kind, briarpatch.check(body).holds) == ("200", "image/jpeg", True)
    assert post(b"no photo")[0] == "422"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert page == README or f"docs/{page.name}" in README.read_text("utf-8")
