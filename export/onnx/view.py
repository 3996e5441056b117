"""`Preprocessing.region`, `middle_region` and `view` as ONNX operators."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from briarpatch.export.onnx.builder import Value
from briarpatch.photos.preprocessing import Preprocessing


class Span(NamedTuple):
    """The region along one side of the photo."""

    side: Value
    start: Value
    length: Value
    whole_length: Value
    """Rounded up. Shapes are computed in integers, which every runtime can do ahead of time."""


class Region(NamedTuple):
    across: Span
    down: Span

    @property
    def aspect(self) -> Value:
        return self.across.length / self.down.length


def find_region(
    images: Value, preprocessing: Preprocessing, *, between_loaders: bool = False
) -> Region:
    width, height = images.side(2), images.side(1)
    shorter = width.apply("Min", height)

    def span(side: Value) -> Span:
        halves = side * (2 * preprocessing.resize) / (side if preprocessing.squash else shorter)
        scaled, whole = halves / 2, side.cast(np.float32)
        whole_length = side * preprocessing.size / scaled + 1
        if between_loaders:
            length = whole * (2 * preprocessing.size) / halves.cast(np.float32)
            return Span(side, (whole - length) / 2, length, whole_length)
        spare = scaled - preprocessing.size
        doubled = spare if preprocessing.margin_rounds_down else spare + spare / 2 - spare / 4 * 2
        step = whole / scaled.cast(np.float32)
        start = (doubled / 2).cast(np.float32) * step
        return Span(side, start, step * preprocessing.size, whole_length)

    return Region(span(width), span(height))


def take_view(pixels: Value, preprocessing: Preprocessing) -> Value:
    """N×H×W×3 to N×S×S×3, both holding whole numbers from 0 to 255 as floats.

    Accelerators have no Resize that antialiases, so each axis is one matrix product.
    """
    size, region = preprocessing.size, find_region(pixels, preprocessing)
    rows = _weights(region.down, preprocessing) @ pixels.reshape(0, 0, -1)
    planes = rows.reshape(0, size, -1, 3).transpose(0, 3, 1, 2)
    view = planes @ _weights(region.across, preprocessing).transpose(1, 0)
    return (view + 0.5).apply("Floor").clip(0, 255).transpose(0, 2, 3, 1)


def _weights(span: Span, preprocessing: Preprocessing) -> Value:
    """S×side: the share of each of the photo's pixels in each of the view's, as Pillow has it."""
    step = span.length / preprocessing.size
    centres = step * (np.arange(preprocessing.size, dtype=np.float32)[:, None] + 0.5) + span.start
    offsets = span.side.arange().cast(np.float32) + 0.5 - centres
    if preprocessing.interpolation == "nearest":
        return (offsets * -1 < 0.5) - (offsets * -1 < -0.5)
    distances = (offsets / step.apply("Max", 1)).apply("Abs")
    weights = _FILTERS[preprocessing.interpolation](distances)
    return weights / weights.apply("ReduceSum", [1])


def _triangle(distance: Value) -> Value:
    return (distance * -1 + 1).apply("Relu")


def _cubic(distance: Value) -> Value:
    near, far = distance.apply("Min", 1), distance.clip(1, 2)  # both pieces are 0 at 1
    return (near * 1.5 - 2.5) * near * near + 1 + ((far * -0.5 + 2.5) * far - 4) * far + 2


def _lanczos(distance: Value) -> Value:
    phase = distance.clip(1e-4, 3) * math.pi
    return phase.apply("Sin") * (phase / 3).apply("Sin") / (phase * phase)


_FILTERS: dict[str, Callable[[Value], Value]] = {
    "bilinear": _triangle,
    "bicubic": _cubic,
    "lanczos": _lanczos,
}
