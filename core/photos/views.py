"""Encoders' views of one picture. Those of a large one share a smaller copy of it."""

from functools import cached_property

import numpy as np
from PIL import Image

from briarpatch import _native
from briarpatch.arrays import Pixels
from briarpatch.photos.preprocessing import Preprocessing

SHRUNKEN_SIDE = 640


class Views:
    """Each is made once, so neither it nor the picture may be changed."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image if image.mode == "RGB" else image.convert("RGB")
        self._factor = max(min(image.size) // SHRUNKEN_SIDE, 1)
        self._exact: dict[Preprocessing, Pixels] = {}
        self._quick: dict[Preprocessing, Pixels] = {}

    def exact(self, preprocessing: Preprocessing) -> Pixels:
        if preprocessing not in self._exact:
            is_enough = 2 * preprocessing.resize <= SHRUNKEN_SIDE
            image, factor = (self._shrunken, self._factor) if is_enough else (self._image, 1)
            edges = (edge / factor for edge in preprocessing.region(*self._image.size).edges)
            self._exact[preprocessing] = np.array(preprocessing.view_of(image, edges))
        return self._exact[preprocessing]

    def quick(self, preprocessing: Preprocessing) -> Pixels:
        """By the code that views camera frames, from a sample of a large picture's pixels."""
        if max(self._image.size) // self._factor > _native.MAX_FRAME_SIDE:
            return self.exact(preprocessing)
        if preprocessing not in self._quick:
            region = [length / self._factor for length in preprocessing.region(*self._image.size)]
            filter, size = preprocessing.interpolation.lower(), preprocessing.size
            self._quick[preprocessing] = _native.view_of_photo(self._sample, region, filter, size)
        return self._quick[preprocessing]

    @cached_property
    def _shrunken(self) -> Image.Image:
        """Its last row and column may stand for fewer pixels than the rest."""
        return self._image.reduce(self._factor) if self._factor > 1 else self._image

    @cached_property
    def _sample(self) -> Pixels:
        image, step = self._image, self._factor
        if step > 1:
            width, height = image.width // step, image.height // step
            whole_steps = 0, 0, step * width, step * height
            image = image.resize((width, height), Image.Resampling.NEAREST, whole_steps)
        return np.asarray(image)
