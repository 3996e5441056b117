"""Keep a clip's disc from flickering, although no two frames have quite the same scores."""

import math
from collections.abc import Sequence

import numpy as np

from briarpatch.arrays import Floats
from briarpatch.collections.video.frames import Frame
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Disc, Settled

SCORE_EVERY = 0.15
"""Seconds. The disc glides more slowly than this, so the frames between would add little."""
GLIDE = 0.5
"""Seconds in which the disc goes about two thirds of the way to the latest scores."""
JUMP = 0.1
"""The mean change of brightness, from 0 to 1, from which a frame shows something else."""


class SteadyDiscs:
    """Follows the scores slowly within a shot, and starts afresh at a cut, in the same place.

    A shot's frames share their random numbers, since averaging would cancel a draw for each frame.
    Shots do not, since subtracting a title card from a portrait would cancel one draw for both.
    """

    def __init__(
        self, kit: Kit, seed: int | None, discs: Sequence[Disc], glance: Floats, time: float
    ) -> None:
        self._kit, self._seed, self._discs = kit, seed, discs
        self._wanted = tuple(disc.scores for disc in discs)
        self._glance, self._time, self._scored_at, self._was_calm = glance, time, time, True

    def paint(self, frame: Frame) -> None:
        """Paint the frame that comes next."""
        glance = frame.glance(self._kit.patches[0].card.preprocessing)
        change = np.abs(glance - self._glance).mean()
        jumps = change >= JUMP
        if jumps or frame.time - self._scored_at >= SCORE_EVERY:
            (self._wanted,), self._scored_at = self._kit.score([frame]), frame.time
        lag = 0 if jumps else math.exp(-abs(frame.time - self._time) / GLIDE)
        is_cut = jumps and self._was_calm  # a fast pan jumps in every frame, and is one shot
        settled = [
            Settled(
                last.placement,
                wanted + lag * (last.scores - wanted),
                None if is_cut else last.noise,
            )
            for last, wanted in zip(self._discs, self._wanted, strict=True)
        ]
        self._discs = self._kit.protect(frame, seed=self._seed, second_disc=True, settled=settled)
        self._glance, self._time, self._was_calm = glance, frame.time, change < JUMP / 2
