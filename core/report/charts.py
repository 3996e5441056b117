"""Charts with one panel each, so that a narrow page can stack them."""

import io
import textwrap
import warnings
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import matplotlib
from matplotlib.figure import Figure

from briarpatch.report.embedding import data_uri

# Okabe and Ito's colours. Every series has its own marker too, so colour is never the only cue.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GLYPHS = {"o": "●", "^": "▲", "s": "■", "D": "◆", "v": "▼", "*": "★", "x": "✕", "+": "+", "": "╌"}
MARKERS = "o^sDv"
INK = COLOURS[-1]
LABEL_WIDTH = 48
THEME: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#8a939b",
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9.5,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "grid.color": "#e9ecef",
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "briarpatch",
    "text.parse_math": False,
    "xtick.color": "#555e66",
    "ytick.color": "#555e66",
}


class Style(NamedTuple):
    colour: str
    marker: str

    @property
    def glyph(self) -> str:
        return GLYPHS[self.marker]


def style(index: int) -> Style:
    """The first 35 are all different."""
    return Style(COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)])


class Chart:
    """Draw on `axes` inside a `with` block. The page sets the title and the legend as text."""

    def __init__(
        self, title: str, x_label: str, y_label: str, inches: tuple[float, float] = (4.4, 3.2)
    ) -> None:
        self.title, self.x_label, self.y_label, self._inches = title, x_label, y_label, inches
        self.legend: dict[str, Style] = {}

    def __enter__(self) -> Self:
        self._theme = ExitStack()
        self._theme.enter_context(matplotlib.rc_context(THEME))
        self._figure = Figure(self._inches, layout="constrained")
        self.axes = self._figure.subplots()
        self.axes.set_xlabel(textwrap.fill(self.x_label, LABEL_WIDTH, max_lines=2))
        self.axes.set_ylabel(textwrap.fill(self.y_label, LABEL_WIDTH, max_lines=2))
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        content = io.BytesIO()
        with self._theme, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            if failure is None:
                self._figure.savefig(content, format="svg", metadata={"Date": None})
        self.source = data_uri(content.getvalue(), "image/svg+xml")

    def series(self, name: str, style: Style) -> dict[str, Any]:
        """Add `name` to the legend, and return the arguments that draw in its style."""
        self.legend[name] = style
        return {"color": style.colour, "marker": style.marker}
