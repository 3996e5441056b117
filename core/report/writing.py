"""Write one set of findings twice: as a page, and as JSON."""

import html
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import jinja2
import msgspec
from markupsafe import Markup

from briarpatch.arguments import checked_path
from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically

PAGE, DATA = "report.html", "report.json"
SHARED_TEMPLATES = Path(__file__).with_name("templates")
SIGNATURES = {PAGE: b'<meta name="generator" content="briarpatch', DATA: b'"format": "briarpatch'}
FRAME_STYLE = "width: 100%; height: 45rem; border: 1px solid #dfe3e7; resize: vertical"

FindingsT = TypeVar("FindingsT")


@dataclass(frozen=True)
class ReportFormat:
    name: str
    version: int
    """Of report.json: it rises when a key is removed or changes its meaning."""
    template: Path

    def to_json(self, findings: object) -> bytes:
        heading = {
            "format": f"briarpatch {self.name}",
            "format_version": self.version,
            "release": version("briarpatch"),
        }
        data = msgspec.json.encode(heading | msgspec.to_builtins(findings))
        return msgspec.json.format(data) + b"\n"

    def to_html(self, findings: object, drawings: Mapping[str, object]) -> str:
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader([self.template.parent, SHARED_TEMPLATES]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters["with_headings"] = _with_headings
        page = pages.get_template(self.template.name)
        return page.render(findings=findings, release=version("briarpatch"), **drawings)


@dataclass(frozen=True, repr=False)
class Report(Generic[FindingsT]):
    """A result that can be saved as a page with its JSON, and that shows itself in Jupyter."""

    FORMAT: ClassVar[ReportFormat]

    findings: FindingsT
    """A dataclass, whose fields are the keys of report.json."""

    def to_dict(self) -> dict[str, Any]:
        """What report.json holds."""
        return msgspec.json.decode(self.FORMAT.to_json(self.findings), type=dict[str, Any])

    def to_html(self) -> str:
        """What report.html holds."""
        return self.FORMAT.to_html(self.findings, self._draw())

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html and report.json into `folder`, and return the page's path."""
        return _save(
            checked_path("folder", folder), self.FORMAT.to_json(self.findings), self.to_html()
        )

    def __repr__(self) -> str:
        return f"<BriarPatch {self.FORMAT.name} report>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe title="BriarPatch {self.FORMAT.name}" sandbox style="{FRAME_STYLE}" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )

    def _draw(self) -> Mapping[str, object]:
        """The charts and pictures that the template names."""
        return {}


def _with_headings(rows: Markup, headings: Sequence[str]) -> Markup:
    """Give each cell its column's heading, which a narrow screen shows beside it."""

    def label(row: re.Match[str]) -> str:
        labels = (f' data-heading="{html.escape(str(heading))}"' for heading in headings)
        return re.sub(r"<t[hd]\b", lambda cell: cell[0] + next(labels, ""), row[0])

    return Markup(re.sub(r"<tr\b.*?</tr>", label, str(rows), flags=re.DOTALL))


def _save(folder: Path, data: bytes, page: str) -> Path:
    prepare_folder(folder)
    write_atomically(folder / DATA, data)
    write_atomically(folder / PAGE, page.encode())
    return folder / PAGE


def prepare_folder(folder: Path) -> None:
    """Find out before a long run whether its report can be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        for name, signature in SIGNATURES.items():
            if (path := folder / name).exists() and signature not in path.read_bytes():
                raise BriarPatchError(
                    f"{path}: exists and is not a BriarPatch report, so it will not be replaced"
                )
    except OSError as error:
        raise BriarPatchError(f"{folder}: cannot hold a report: {error.strerror}") from error
