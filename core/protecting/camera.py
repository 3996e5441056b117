"""Protect the frames of a camera or a video."""

from typing import Any

import numpy as np

from briarpatch.arguments import checked_choice
from briarpatch.arrays import Pixels
from briarpatch.disc.geometry import Placement
from briarpatch.options import REQUIRED, option, takes_options
from briarpatch.patch import load_patches
from briarpatch.patch.backends import Backend
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.options import PlacingOptions
from briarpatch.protecting.protector import Settled
from briarpatch.protecting.raw_frames import NAME, Colours, Order, RawFrame, Tools, check_shape

__all__ = ["FrameProtector"]


class FrameOptions(PlacingOptions):
    order: Order = option(REQUIRED)
    colours: Colours = option("bt601")
    backend: Backend = option("onnxruntime")


class FrameProtector:
    """Paints each frame's own discs at steady places. Use one for each stream.

    A carrier's random numbers hold for the stream too, so that averaging frames cannot cancel them.
    """

    @takes_options
    def __init__(self, *, options: FrameOptions) -> None:
        """`order` is the frames' layout, "bgr" from OpenCV. It has no default, because the wrong
        one gives a disc that looks plausible and was made for other scores.
        """
        patches = load_patches(options.patch, options.view, weak_patch=options.weak_patch)
        self.placements: list[Placement] = []
        """Where the discs go on the upright frame, once one has been seen."""
        self._options, self._kit = options, Kit(patches, backend=options.backend)
        self._tools = Tools(options.order, options.colours)
        self._placing_seed, self._size = np.random.SeedSequence(options.seed), (0, 0)
        # Drawn with the first frame, so that streams with the same seed do not share them.
        self._noises: list[Any] = [None] * len(patches)
        self._copy: Pixels = np.empty(0, np.uint8)

    @property
    def placement(self) -> Placement | None:
        """Of the first disc."""
        return next(iter(self.placements), None)

    def protect(self, frame: Pixels, *, in_place: bool = False, rotation: int = 0) -> Pixels:
        """A uint8 frame, shaped as in OpenCV, with its discs. The next call overwrites the result.

        With `in_place`, `frame` itself is painted and returned. `rotation` is the clockwise turn
        that makes the frame upright. The discs work only once it has been turned so.
        """
        check_shape(frame, self._options.order, writable=in_place)
        pixels = frame if in_place and frame.flags.c_contiguous else self._copied(frame)
        canvas = RawFrame(
            pixels, checked_choice("rotation", rotation, (0, 90, 180, 270)), self._tools
        )
        if canvas.size != self._size:
            # The same draws serve every size, so a disc stays in its part of the picture.
            rng, clear = np.random.default_rng(self._placing_seed), self._options.keep_clear
            self.placements = self._kit.place(NAME, canvas.size, rng, keep_clear=clear)
            self._size = canvas.size
        settled = [
            Settled(at, None, noise)
            for at, noise in zip(self.placements, self._noises, strict=True)
        ]
        discs = self._kit.protect(
            canvas, seed=self._options.seed, second_disc=True, settled=settled
        )
        self._noises = [disc.noise for disc in discs]
        if in_place and pixels is not frame:
            np.copyto(frame, pixels)
        return frame if in_place else pixels

    def _copied(self, frame: Pixels) -> Pixels:
        if self._copy.shape != frame.shape:
            self._copy = np.empty(frame.shape, np.uint8)
        np.copyto(self._copy, frame)
        return self._copy
