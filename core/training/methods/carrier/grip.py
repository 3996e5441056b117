"""The grip: in the first block, a disc's tokens win a whole attention head and drown the rest.

It needs no labels and only that block, so it tells early whether a carrier can hold an encoder.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from briarpatch.arrays import Pixels
from briarpatch.disc.geometry import Box
from briarpatch.disc.positions import DRAW_SIZE, Positions
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.progress import track
from briarpatch.training.methods.carrier.discs import CarrierDiscs
from briarpatch.training.methods.carrier.passage import Passage
from briarpatch.training.transit import Easel, window_around

PHOTOS, TRIALS = 4, 24
ATTEMPTS, TIGHT = 4, 0.1
"""Which heads a disc wins is settled early and by chance, so a loose grip is taken anew."""
EVERY = 3
"""Tokens are much alike in what they take, so only every third is worked out."""
LEARNING_RATE = 0.15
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

    def tightest(
        self,
        untrained: Callable[[], CarrierDiscs],
        steps: int,
        enough: float,
        rng: np.random.Generator,
    ) -> tuple[CarrierDiscs, float]:
        """Discs whose base picture is trained, and how much the tokens after the first block
        still change with the photo, where 1 is as much as with no disc.
        """
        plain, attempts = self._mean_change(None), []
        for _ in range(ATTEMPTS):
            self._train(discs := untrained(), steps, rng)
            attempts.append((discs, grip := self._mean_change(discs) / plain if plain else 1.0))
            if grip <= enough:
                break
        return min(attempts, key=lambda attempt: attempt[1])

    def _train(self, discs: CarrierDiscs, steps: int, rng: np.random.Generator) -> None:
        optimizer = torch.optim.Adam([discs.base], LEARNING_RATE, betas=(0.9, 0.99))
        for step in track(range(steps), "Taking a grip", steps, "steps"):
            done = step / steps
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(30 * done + 0.1, 1, 2 - 2 * done)
            favour = FAVOUR * max(0, 1 - done / FAVOURING)
            change = self._change(discs, rng, min(1, done / WIDENING), favour)
            (discs.base.grad,) = torch.autograd.grad(change.log(), discs.base)
            torch.nn.utils.clip_grad_norm_(discs.base, 0.01)
            optimizer.step()

    @torch.no_grad()
    def _mean_change(self, discs: CarrierDiscs | None) -> float:
        """Every attempt gets the same trials."""
        trials = (self._change(discs, np.random.default_rng(trial)) for trial in range(TRIALS))
        return sum(map(float, trials)) / TRIALS

    def _change(
        self,
        discs: CarrierDiscs | None,
        rng: np.random.Generator,
        width: float = 1,
        favour: float = 0,
    ) -> Tensor:
        """The variance of the tokens between photos that wear one disc."""
        device, size = self.transformer.start.device, self.encoder.preprocessing.size
        chosen = self.views[rng.choice(len(self.views), PHOTOS, replace=False)]
        views = torch.from_numpy(chosen).to(device).permute(0, 3, 1, 2)
        draw = rng.random((1, DRAW_SIZE), np.float32)
        placements = self.positions.place(draw, Box(0, 0, size, size))
        if discs is None:
            images = self.easel.normalise(views / 255)
        else:
            code, noise = (
                torch.from_numpy(rng.standard_normal((1, count), np.float32)).to(device)
                for count in (len(discs.mean), len(discs.noise_bases))
            )
            passage = Passage.draw(rng, self.encoder, width * self.tolerance)
            images = passage.paint(self.easel, views, discs(code, noise), placements)
        tokens = self.transformer.first_block(images, EVERY, window_around(placements), favour)
        return tokens.var(0).mean()
