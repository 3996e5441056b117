"""Protect the frames of a camera or a video."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from PIL import Image

from briarpatch.arrays import Pixels
from briarpatch.backends import Backend
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.geometry import Box, Placement
from briarpatch.paint import paint_disc
from briarpatch.patch import Patch
from briarpatch.protector import Protector

__all__ = ["FrameProtector"]


class FrameProtector:
    """Paints each frame's own disc at one steady placement. Use one for each stream.

    `order` is that of the frames' channels, "bgr" from OpenCV. It has no default, because the wrong
    one gives a disc that looks plausible and was made for other scores.
    """

    def __init__(
        self,
        *,
        order: Literal["rgb", "bgr"],
        patch: str | os.PathLike[str] | None = None,
        seed: int | None = None,
        keep_clear: Iterable[Sequence[float]] = (),
        backend: Backend = "onnxruntime",
    ) -> None:
        if order not in ("rgb", "bgr"):
            raise BriarPatchError(f'order must be "rgb" or "bgr", not {order!r}')
        self.placement: Placement | None = None
        """Where the disc goes, once a frame has been seen."""
        self._order, self._keep_clear = order, [Box(*box) for box in keep_clear]
        self._seed = np.random.SeedSequence(seed)
        self._protector = Protector(Patch.load(patch), backend=backend)
        self._image = Image.new("RGB", (0, 0))
        self._copy: Pixels = np.empty((0, 0, 3), np.uint8)

    def protect(self, frame: Pixels, *, in_place: bool = False) -> Pixels:
        """An H×W×3 uint8 frame with its disc, in a buffer that the next call overwrites.

        With `in_place`, `frame` itself is painted and returned.
        """
        _check(frame)
        if self.placement is None or frame.shape != self._copy.shape:
            self.placement = self._fit(width=frame.shape[1], height=frame.shape[0])
        if not (in_place and frame.flags.c_contiguous):
            np.copyto(self._copy, frame)
        packed = frame if frame.flags.c_contiguous else self._copy
        self._image.frombytes(packed.data, "raw", self._order.upper())
        view = self._protector.patch.card.preprocessing.view(self._image)
        _, (disc,) = self._protector.generate(np.asarray(view)[None])
        result = frame if in_place else self._copy
        paint_disc(result if self._order == "rgb" else result[..., ::-1], disc, self.placement)
        return result

    def _fit(self, width: int, height: int) -> Placement:
        """The same draws serve every size, so the disc stays in its part of the picture."""
        region = self._protector.patch.card.preprocessing.region(width, height)
        rng = np.random.default_rng(self._seed)
        placement = self._protector.draw_placement("the frame", region, rng, self._keep_clear)
        self._image = Image.new("RGB", (width, height))
        self._copy = np.empty((height, width, 3), np.uint8)
        return placement


def _check(frame: object) -> None:
    if not isinstance(frame, np.ndarray):
        raise PhotoError(f"the frame: must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.shape[2:] != (3,) or not frame.size:
        raise PhotoError(f"the frame: must be H×W×3 uint8, not {frame.shape} {frame.dtype}")
