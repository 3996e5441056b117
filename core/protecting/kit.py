"""The one way from a photo to its discs: look for old ones, place, score, generate and paint."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Self

import numpy as np

from briarpatch.arrays import Floats
from briarpatch.disc.geometry import Box, Placement
from briarpatch.errors import PhotoError
from briarpatch.patch import Patch
from briarpatch.patch.backends import Backend
from briarpatch.protecting.canvas import Canvas
from briarpatch.protecting.feeding import Feeder, feeder_identity
from briarpatch.protecting.placing import Point, Site, choose_placements, largest_share
from briarpatch.protecting.protector import (
    NOTHING_SETTLED,
    Disc,
    Protector,
    Settled,
    source_of_draws,
)
from briarpatch.protecting.sighting import Sighting


class Kit:
    """One patch or several, for the same photos. Every answer has an item for each, in order.

    Thread-safe. `threads` is how many a network may use for one call.
    """

    def __init__(
        self,
        patches: Iterable[Patch],
        *,
        threads: int | None = None,
        backend: Backend = "onnxruntime",
    ) -> None:
        self.protectors = tuple(
            Protector(patch, threads=threads, backend=backend) for patch in patches
        )
        shared: dict[Hashable, Feeder] = {}
        for each in self.protectors:
            each.feeder = shared.setdefault(feeder_identity(each.patch), each.feeder)

    @classmethod
    def of(cls, protectors: Iterable[Protector]) -> Self:
        kit = cls(())
        kit.protectors = tuple(protectors)
        return kit

    def only(self, names: Iterable[str]) -> Self:
        """Some of its patches, with nothing loaded again."""
        wanted = set(names)
        return self.of(each for each in self.protectors if each.patch.name in wanted)

    @property
    def patches(self) -> tuple[Patch, ...]:
        return tuple(each.patch for each in self.protectors)

    @property
    def provider(self) -> str:
        """What runs the networks. Asking opens them, which may download their weights."""
        return ", ".join(dict.fromkeys(each.provider for each in self.protectors))

    def protect(
        self,
        canvas: Canvas,
        *,
        seed: int | None = None,
        keep_clear: Sequence[Box] = (),
        avoid: Sequence[Box] = (),
        aim: Point | None = None,
        second_disc: bool = False,
        settled: Sequence[Settled] = (),
    ) -> tuple[Disc, ...]:
        """Paint every patch's disc, or raise `PhotoError` and paint none.

        `place` says where they go. Either all placements are `settled` or none, and so for scores.
        """
        settled = settled or [NOTHING_SETTLED] * len(self.patches)
        # Made on demand, since most frames of a clip come with everything settled.
        fed = self.patches[0].card.fed_preprocessing
        rng = cache(lambda: source_of_draws(canvas.quick_view(fed), seed))
        if not second_disc:
            self._refuse_a_second_disc(canvas)
        placements = [each.placement for each in settled if each.placement] or self.place(
            canvas.name, canvas.size, rng(), keep_clear=keep_clear, avoid=avoid, aim=aim
        )
        scores = [each.scores for each in settled if each.scores is not None]
        scores = scores or list(self.score([canvas])[0])
        noises = [
            protector.draw_noise(rng()) if each.noise is None else each.noise
            for protector, each in zip(self.protectors, settled, strict=True)
        ]
        plans = map(Settled, placements, scores, noises, (each.picture for each in settled))
        discs = [
            each.paint(canvas, plan) for each, plan in zip(self.protectors, plans, strict=True)
        ]
        return tuple(replace(disc, covered=largest_share(disc.placement, avoid)) for disc in discs)

    def place(
        self,
        name: str,
        size: tuple[int, int],
        rng: np.random.Generator,
        *,
        keep_clear: Sequence[Box] = (),
        avoid: Sequence[Box] = (),
        aim: Point | None = None,
    ) -> list[Placement]:
        """Random trained positions in different quarters of a photo, the first nearest to `aim`.

        They never touch `keep_clear`, and touch `avoid` only if every choice does.
        """
        for patch in self.patches:
            if min(size) < patch.card.least_side:
                raise PhotoError(
                    f"{name}: is too small at {size[0]}×{size[1]} for the {patch.name} disc to "
                    f"work: each side needs {patch.card.least_side} pixels"
                )
        sites = [Site(patch.card.positions, patch.card.region(*size)) for patch in self.patches]
        return choose_placements(name, sites, rng, keep_clear, avoid, aim)

    def score(self, canvases: Sequence[Canvas]) -> list[tuple[Floats, ...]]:
        """For each canvas, what each generator is fed. Patches that share a reader run it once."""

        @cache
        def rows(feeder: Feeder) -> Floats:
            return feeder([canvas.quick_view(feeder.preprocessing) for canvas in canvases])

        feeders = [each.feeder for each in self.protectors if canvases]
        return list(zip(*map(rows, feeders), strict=True))

    def find(self, canvas: Canvas, *, any_of: bool = False) -> tuple[Sighting, ...]:
        """A photo passes if all of the answers hold.

        With `any_of`, one disc is enough. The answers are then the discs that hold, or else those
        that do nothing, or else the first patch's absence.
        """
        sightings = tuple(each.find(canvas) for each in self.protectors)
        if not any_of:
            return sightings
        holding = tuple(each for each in sightings if each.holds)
        return holding or tuple(each for each in sightings if each.cause) or sightings[:1]

    def _refuse_a_second_disc(self, canvas: Canvas) -> None:
        for each in self.protectors:
            if each.wears_its_disc(canvas):
                raise PhotoError(
                    f"{canvas.name}: already has a disc of {each.patch.name}. Protect the "
                    "original, or pass `second_disc=True` to add another."
                )
