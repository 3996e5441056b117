"""Write one set of findings twice: as a page, and as JSON."""

import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import jinja2
import msgspec

from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically

PAGE, DATA = "report.html", "report.json"
SHARED_TEMPLATES = Path(__file__).with_name("templates")
SIGNATURES = {PAGE: b'<meta name="generator" content="briarpatch', DATA: b'"format": "briarpatch'}


@dataclass(frozen=True)
class ReportFormat:
    name: str
    version: int
    """Of report.json: it rises when a key is removed or changes its meaning."""
    template: Path

    def write(self, folder: Path, findings: object, **for_the_page: object) -> Path:
        """`findings` is a dataclass, whose fields become keys of report.json. Returns the page."""
        release = version("briarpatch")
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader([self.template.parent, SHARED_TEMPLATES]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        page = pages.get_template(self.template.name).render(
            findings=findings, release=release, **for_the_page
        )
        heading = {
            "format": f"briarpatch {self.name}",
            "format_version": self.version,
            "release": release,
        }
        data = msgspec.json.encode(heading | msgspec.to_builtins(findings))

        prepare_folder(folder)
        write_atomically(folder / DATA, msgspec.json.format(data) + b"\n")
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
