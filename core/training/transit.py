"""The way from a photo and its disc to the encoder's input, as one training step takes it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from briarpatch.arrays import Floats, Pixels
from briarpatch.encoders.window import Window
from briarpatch.ops import overpaint
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.training.jpeg import Jpeg


class Easel:
    """What painting needs at every step."""

    def __init__(self, preprocessing: Preprocessing, device: torch.device) -> None:
        self.mean, self.std, self.jpeg = preprocessing.mean, preprocessing.std, Jpeg(device)
        self._canvas: Tensor | None = None

    def paint(self, views: Tensor, discs: Tensor, placements: Floats) -> Tensor:
        """One pass turns bytes into normalised floats and paints, into a buffer that is reused."""
        if self._canvas is None:
            self._canvas = torch.empty_like(views, dtype=torch.float32)
        places, out = torch.from_numpy(placements), self._canvas.detach()
        return overpaint(views, discs, places, out=out, mean=self.mean, std=self.std)

    def normalise(self, images: Tensor) -> Tensor:
        mean, std = (images.new_tensor(part)[:, None, None] for part in (self.mean, self.std))
        return (images - mean) / std


@dataclass(frozen=True)
class Transit:
    """Nothing happens on the way. One transit serves a whole batch, as a vendor can retrain for
    each kind."""

    def edit_view(self, view: Pixels) -> Pixels:
        """The view needs no gradient, so it gets real edits while it is loaded."""
        return view

    def move(self, placements: Floats, size: int) -> Floats:
        return placements

    def paint(self, easel: Easel, views: Tensor, discs: Tensor, placements: Floats) -> Tensor:
        """uint8 N×3×S×S views to the encoder's input."""
        return easel.paint(views, discs, placements)


def window_around(placements: Floats, margin: float = 1) -> Window:
    centres, reach = placements[:, :2], placements[:, 2:3] + margin
    left, top = np.floor((centres - reach).min(0)).astype(int).tolist()
    right, bottom = np.ceil((centres + reach).max(0)).astype(int).tolist()
    return Window(top, left, bottom, right)
