"""Ways of hiding an attribute, side by side: what each hides against what it keeps."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from briarpatch.report.charts import COLOURS, INK, Style

LOOKS = {
    "clean": Style(INK, "*"),
    "blurred": Style(COLOURS[2], "s"),
    "pixelated": Style(COLOURS[3], "D"),
    "grey": Style(COLOURS[4], "v"),
    "noise": Style(COLOURS[5], "x"),
    "erased": Style(INK, "+"),
    "patched": Style(COLOURS[0], "o"),
}

Interval = Mapping[str, Any]


def mark_remedy(axes: Axes, look: Style, title: str, auc: Interval, precision: Interval) -> None:
    """Each figure has a value, a low and a high, as in report.json."""
    (x, *across), (y, *up) = (
        (each["value"], [each["value"] - each["low"]], [each["high"] - each["value"]])
        for each in (auc, precision)
    )
    axes.errorbar(x, y, up, across, "none", ecolor=look.colour, elinewidth=0.8, alpha=0.6)
    axes.plot(x, y, look.marker, color=look.colour, ms=8, mew=1.6, zorder=4, label=title)
