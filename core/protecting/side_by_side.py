"""A side-by-side picture of a photo and what the encoder guesses about it."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from PIL import Image, ImageOps

from briarpatch.patch import Card
from briarpatch.protecting.inspection import (
    GUESSES,
    MEANS_LITTLE,
    REAL_PERSON,
    Finding,
    Reading,
    is_example,
)
from briarpatch.protecting.sighting import worst

TITLES = {"holds": "The disc holds", "lost": "The disc does nothing", "none": "Original"}
GROUP_COLOUR, TASK_COLOUR, DISC_COLOUR = "#0072b2", "#009e73", "#f0e442"
PANEL_INCHES = 4.2
LARGEST_SIDE = 900


def draw_comparison(
    finding: Finding, pictures: Sequence[Image.Image], card: Card, name: str
) -> bytes:
    """A PNG, with a column for each reading."""
    assert finding.now
    state = worst(finding.sightings).state
    columns = [(TITLES[state], finding.now)]
    if finding.with_disc:
        columns.append(("With a disc", finding.with_disc))
    photo_inches = PANEL_INCHES * min(pictures[0].height / pictures[0].width, 1.2)
    shows_groups = not is_example(name)
    bar_inches = 0.3 * (len(card.group_names) * shows_groups + len(card.task_names))
    size = (PANEL_INCHES + 0.4) * len(columns) + 0.8, photo_inches + bar_inches + 1.3
    figure = Figure(size, dpi=110, layout="constrained")
    grid = figure.subplots(2, len(columns), squeeze=False, height_ratios=[photo_inches, bar_inches])
    for (above, below), (title, reading), picture in zip(grid.T, columns, pictures, strict=True):
        small = ImageOps.contain(picture, (LARGEST_SIDE, LARGEST_SIDE))
        above.imshow(small, extent=(0, picture.width, picture.height, 0))
        above.set_title(title)
        above.set_axis_off()
        for disc in (each.placement for each in finding.sightings if each.placement):
            width, height = disc.bounds[2:]
            above.add_patch(Ellipse(disc[:2], width, height, fill=False, color=DISC_COLOUR, lw=2))
        _draw_bars(below, reading if shows_groups else replace(reading, groups={}), card.sensitive)
    for axes in grid[1, 1:]:
        axes.tick_params(labelleft=False)
    caption = [f"{GUESSES.capitalize()} ({card.model_name})."]
    caption += [MEANS_LITTLE] * finding.now.unfamiliar
    caption += [REAL_PERSON.format(sensitive=card.sensitive)] * (not shows_groups)
    figure.supxlabel("\n".join(caption), size=8, parse_math=False)

    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # glyphs the font lacks
        figure.savefig(content, format="png", metadata={"Software": None})
    return content.getvalue()


def _draw_bars(axes: Axes, reading: Reading, sensitive: str) -> None:
    names = [*(f"{sensitive}: {group}" for group in reading.groups), *reading.tasks]
    chances = [*reading.groups.values(), *reading.tasks.values()]
    colours = [GROUP_COLOUR] * len(reading.groups) + [TASK_COLOUR] * len(reading.tasks)
    bars = axes.barh(range(len(names)), chances, color=colours)
    axes.bar_label(bars, [f"{chance:.0%}" for chance in chances], padding=3)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlim=(0, 1.15), xticks=[])
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)
