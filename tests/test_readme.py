import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from briarpatch.photos import example_path

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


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
@pytest.mark.parametrize("name", ["README.md", "docs/python-api.md", "docs/deploy.md"])
def test_the_python_snippets_run(name):
    snippets = blocks(ROOT / name, "python")
    assert snippets
    for snippet in snippets:
        exec(snippet, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert page == README or f"docs/{page.name}" in README.read_text("utf-8")
