"""A frame as a canvas: seen in RGB, and painted where it lies, in YUV."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.photos.preprocessing import Preprocessing

Plane = NDArray[np.unsignedinteger]

GLANCE_SIDE = 24

LUMA_WEIGHTS = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
"""The shares of red and blue in luma, by CICP code. FFmpeg reads any other clip as BT.601."""
EXACT = Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
_BT601 = (0.299, 0.114)


@dataclass(frozen=True)
class Frame:
    stored: VideoFrame
    """Upright. To be painted on, it must be planar YUV that no decoder still reads."""
    name: str
    converter: VideoReformatter = field(default_factory=VideoReformatter)
    """Shared by the frames of a clip, since it is slow to set up."""

    @property
    def size(self) -> tuple[int, int]:
        return self.stored.width, self.stored.height

    @property
    def time(self) -> float:
        return self.stored.time or 0

    @property
    def black(self) -> Floats:
        """Its samples of Y, U and V."""
        luma = 0 if self.stored.color_range == ColorRange.JPEG else 16
        return np.array([luma, 128, 128], np.float32) * np.float32(2 ** (self._bits - 8))

    def view(self, preprocessing: Preprocessing) -> Pixels:
        return np.asarray(preprocessing.view(self._image))

    quick_view = view

    def glance(self, preprocessing: Preprocessing) -> Floats:
        """A thumbnail of the view's luma in [0, 1], cheap enough to take of every frame."""
        left, top, right, bottom = map(int, preprocessing.region(*self.size).edges)
        seen = planes_of(self.stored)[0][top : bottom + 1, left : right + 1]
        samples = cv2.resize(seen, (4 * GLANCE_SIDE,) * 2, interpolation=cv2.INTER_NEAREST)
        small = cv2.resize(samples, (GLANCE_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        return np.asarray(small / (2**self._bits - 1), np.float32)

    def paint(self, disc: Floats, placement: Placement) -> None:
        """Only the samples under the disc change. The rest never pass through RGB."""
        self.__dict__.pop("_image", None)
        window, pixels = _window(placement), self.stored.format
        layers = cv2.split(cv2.transform(window.render(disc), self._from_rgb()))
        chroma = 2 // pixels.chroma_width(2), 2 // pixels.chroma_height(2)
        for plane, layer, level, (across, down) in zip(
            planes_of(self.stored), layers, self.black, [(1, 1), chroma, chroma], strict=True
        ):
            size = layer.shape[1] // across, layer.shape[0] // down
            paint, opacity = (
                cv2.resize(part, size, interpolation=cv2.INTER_AREA)
                for part in (layer, window.opacity)
            )
            under = plane[window.top // down :, window.left // across :][: size[1], : size[0]]
            inside = np.s_[: under.shape[0], : under.shape[1]]
            mixed = under + opacity[inside] * (level - under) + paint[inside]
            under[:] = np.rint(mixed).clip(0, 2**self._bits - 1)

    @cached_property
    def _image(self) -> Image.Image:
        """In RGB at its own size, as a data owner's decoder hands it to the loader."""
        rgb = self.converter.reformat(self.stored, format="rgb24", threads=1)
        return Image.fromarray(rgb.to_ndarray())

    @property
    def _bits(self) -> int:
        return self.stored.format.components[0].bits

    def _from_rgb(self) -> Floats:
        """The matrix from RGB in [0, 1] to how far this frame's samples are from black."""
        red, blue = LUMA_WEIGHTS.get(self.stored.colorspace, _BT601)
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
        if self.stored.color_range == ColorRange.JPEG:
            spans = np.full(3, 2**self._bits - 1)
        else:
            spans = 2 ** (self._bits - 8) * np.array([219, 224, 224])
        return np.asarray(rows * spans[:, None], np.float32)


def planes_of(frame: VideoFrame) -> list[Plane]:
    """A planar frame's own memory."""
    kind = np.dtype(np.uint8 if frame.format.components[0].bits <= 8 else "<u2")
    return [
        np.ndarray((p.height, p.width), kind, memoryview(p), 0, (p.line_size, kind.itemsize))
        for p in frame.planes
    ]


class _Window:
    """The rectangle of pixels around a disc. Its edges are even, as colour samples' are."""

    def __init__(self, disc: Placement) -> None:
        x, y, width, height = disc.bounds
        self.left, self.top = (2 * int(max(edge - 2, 0) / 2) for edge in (x, y))
        self._shape = 2 * int(height / 2 + 4), 2 * int(width / 2 + 4), 3
        self._disc = disc._replace(x=disc.x - self.left, y=disc.y - self.top)
        self.opacity = self.render(np.ones((3, 2, 2), np.float32))[..., 0].copy()

    def render(self, picture: Floats) -> Floats:
        """The disc on black, H×W×3 in [0, 1]."""
        pixels = np.zeros(self._shape, np.uint8)
        paint_disc(pixels, picture, self._disc)
        return pixels * np.float32(1 / 255)


_window = lru_cache(maxsize=8)(_Window)
