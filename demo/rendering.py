"""The page's HTML and its sentences. Jinja keeps names from files and patches as text."""

import re
from pathlib import Path

import jinja2

from briarpatch.demo import limits
from briarpatch.demo.visits import CONNECTION_LOST
from briarpatch.protecting.evidence import plain_words, what_was_measured

TEMPLATES = Path(__file__).with_name("templates")

_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.globals |= {
    "limits": limits,
    "what_was_measured": what_was_measured,
    "plain_words": plain_words,
    "connection_lost": CONNECTION_LOST,
}


def render(name: str, **values: object) -> str:
    return _pages.get_template(f"{name}.html").render(**values)


def sentence(error: Exception | str) -> str:
    """The library's message, without the names of arguments, which the demo does not have."""
    return re.sub(r", or pass `[^`]*`[^.]*", "", str(error)).rstrip(".") + "."


def download_button(label: str, path: str | None = None, ticket: int = 0) -> str:
    name = path and Path(path).name
    return render("download", label=label, path=path, file_name=name, ticket=ticket)


def alert(error: Exception) -> str:
    return render("alert", message=sentence(error))
