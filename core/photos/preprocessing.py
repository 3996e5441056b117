"""Which part of a photo an encoder sees, and how that part becomes its square view."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import mul
from typing import Literal, Self

from PIL import Image

from briarpatch.disc.geometry import Box
from briarpatch.errors import BriarPatchError

__all__ = ["Preprocessing"]

# Averaging blocks first makes a large photo's view several times faster and all but the same.
REDUCING_GAP = 3.0
MAX_RESIZE = 4096


@dataclass(frozen=True)
class Preprocessing:
    """Scale the short side to `resize`, keep the central `size` square, then normalise.

    With `squash`, both sides are scaled to `resize`. `mean` and `std` apply to RGB in [0, 1].
    Where the square cannot lie exactly in the middle, torchvision rounds its margin to an even
    number of pixels. Transformers rounds it down, which is `margin_rounds_down`.
    """

    size: int
    resize: int
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"] = "bicubic"
    squash: bool = False
    margin_rounds_down: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.size <= self.resize <= MAX_RESIZE:
            raise ValueError(
                f"need 0 < size <= resize <= {MAX_RESIZE}, not {self.size} and {self.resize}"
            )
        if self.interpolation.upper() not in Image.Resampling.__members__:
            raise ValueError(f"unknown interpolation {self.interpolation!r}")

    def with_view(self, view: str | None) -> Self:
        """For an owner who prepares photos as "crop:N" or "squash" says. None changes nothing."""
        if view is None:
            return self
        if view == "squash":
            return replace(self, resize=self.size, squash=True)
        crop = re.fullmatch(r"crop:(\d{1,4})", str(view))
        if not (crop and self.size <= int(crop[1]) <= MAX_RESIZE):
            raise BriarPatchError(
                f"`view=...` must be squash, or crop:N with N from {self.size} (the encoder's "
                f"size) to {MAX_RESIZE}, not {view!r}"
            )
        return replace(self, resize=int(crop[1]), squash=False)

    def region(self, width: int, height: int) -> Box:
        """The part of a photo that the encoder sees."""
        spans = []
        for side in (width, height):
            scaled = self.resize if self.squash else self.resize * side // min(width, height)
            spare = scaled - self.size
            margin = spare // 2 if self.margin_rounds_down else round(spare / 2)
            spans.append((margin * side / scaled, self.size * side / scaled))
        (x, across), (y, down) = spans
        return Box(x, y, min(across, width - x), min(down, height - y))

    def middle_region(self, width: int, height: int) -> Box:
        """Half-way between the regions of loaders that round differently.

        They floor or round the scaled long side, and put an odd spare pixel on either side.
        """
        spans = []
        for side in (width, height):
            short = side if self.squash else min(width, height)
            floored, rest = divmod(self.resize * side, short)
            spans.append(self.size * side / (floored + (2 * rest >= short) / 2))
        across, down = spans
        return Box((width - across) / 2, (height - down) / 2, across, down)

    def view(self, image: Image.Image, size: tuple[int, int] | None = None) -> Image.Image:
        """The region of an upright image at the encoder's size, in the image's own mode.

        `image` may be a scaled copy of a whole photo, whose own `size` decides the region.
        """
        size = size or image.size
        scales = (image.width / size[0], image.height / size[1]) * 2
        return self.view_of(image, map(mul, self.region(*size).edges, scales))

    def view_of(self, image: Image.Image, edges: Iterable[float]) -> Image.Image:
        """For a caller who knows where in `image` the region lies."""
        left, top, right, bottom = edges
        box = max(left, 0), max(top, 0), min(right, image.width), min(bottom, image.height)
        filter = Image.Resampling[self.interpolation.upper()]
        return image.resize((self.size, self.size), filter, box, REDUCING_GAP)


class BetweenLoaders(Preprocessing):
    """Its region is the `middle_region`."""

    def region(self, width: int, height: int) -> Box:
        return self.middle_region(width, height)
