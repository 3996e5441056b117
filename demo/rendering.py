"""The page's HTML and its sentences. Jinja keeps names from files and patches as text."""

from pathlib import Path

import jinja2

from briarpatch.demo import limits

TEMPLATES = Path(__file__).with_name("templates")

_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(name: str, **values: object) -> str:
    return _pages.get_template(f"{name}.html").render(limits=limits, **values)


def sentence(error: Exception | str) -> str:
    """The library's message, less its advice about a flag that the demo does not have."""
    return str(error).replace(", or pass --second-disc to add another", "").rstrip(".") + "."


def alert(error: Exception) -> str:
    return render("alert", message=sentence(error))
