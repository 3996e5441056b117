"""The grip: in the first block, a disc's tokens win a whole attention head and drown the rest.

It needs no labels and only that block, so it tells early whether a carrier can hold an encoder.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from briarpatch.arrays import Pixels
from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import DRAW_SIZE, Positions
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.encoders.window import Window
from briarpatch.progress import track
from briarpatch.training.methods.carrier.discs import CarrierDiscs
from briarpatch.training.methods.carrier.passage import Passage
from briarpatch.training.transit import Easel, window_around

PAIRS, TRIALS = 2, 24
EVERY = 3
"""Tokens are much alike in what they take, so only every third is worked out."""
LEARNING_RATE = 0.2
FAVOUR = 6.0
"""Added to the disc's attention logits at first, so that it has a gradient before it has won."""
WIDENING, FAVOURING = 1 / 3, 1 / 2
"""The shares of the steps over which the offsets widen, and the favour fades."""


@dataclass(frozen=True)
class Gripper:
    transformer: FrozenTransformer
    easel: Easel
    views: Pixels
    positions: Positions
    encoder: Encoder
    tolerance: float

    def train(self, discs: CarrierDiscs, steps: int, rng: np.random.Generator) -> float:
        """Trains the base picture. Returns how much the tokens after the first block still
        change with the photo, where 1 is as much as with no disc.
        """
        optimizer = torch.optim.Adam([discs.base], LEARNING_RATE, betas=(0.9, 0.99))
        for step in track(range(steps), "Taking a grip", steps, "steps"):
            done = step / steps
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(
                1, 30 * done + 0.1, 3.2 - 3 * done
            )
            favour = FAVOUR * max(0, 1 - done / FAVOURING)
            change = self._change(discs, rng, min(1, done / WIDENING), favour)
            (discs.base.grad,) = torch.autograd.grad(change.log(), discs.base)
            torch.nn.utils.clip_grad_norm_(discs.base, 0.01)
            optimizer.step()
        with torch.no_grad():
            painted, plain = (
                sum(float(self._change(given, rng)) for _ in range(TRIALS))
                for given in (discs, None)
            )
        return painted / plain if plain else 1.0

    def _change(
        self,
        discs: CarrierDiscs | None,
        rng: np.random.Generator,
        width: float = 1,
        favour: float = 0,
    ) -> Tensor:
        tokens = self.transformer.first_block(*self._pairs(discs, rng, width), favour, EVERY)
        first, second = tokens.chunk(2)
        return (first - second).square().mean()

    def _pairs(
        self, discs: CarrierDiscs | None, rng: np.random.Generator, width: float
    ) -> tuple[Tensor, Window]:
        """Photos whose first and second half wear the same discs, and where those lie."""
        device, size = self.transformer.start.device, self.encoder.preprocessing.size
        chosen = self.views[rng.choice(len(self.views), 2 * PAIRS, replace=False)]
        views = torch.from_numpy(chosen).to(device).permute(0, 3, 1, 2)
        draw = rng.random((1, DRAW_SIZE), np.float32)
        placements = self.positions.place(draw, Box(0, 0, size, size))
        if discs is None:
            return self.easel.normalise(views / 255), window_around(placements)
        code, noise = (
            torch.from_numpy(rng.standard_normal((PAIRS, count), np.float32)).to(device)
            for count in (len(discs.mean), len(discs.noise_bases))
        )
        passage = Passage.draw(rng, self.encoder, width * self.tolerance)
        pictures = discs(code, noise).repeat(2, 1, 1, 1)
        return passage.paint(self.easel, views, pictures, placements), window_around(placements)
