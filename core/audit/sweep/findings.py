"""What a sweep finds. But for the forecast, these classes are the layout of its report.json."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Self

import numpy as np

from briarpatch.audit.findings import AttackVerdict
from briarpatch.stats.estimates import Draws, Estimate, rounded


@dataclass(frozen=True)
class Spread(Estimate):
    """The mean over repeats, with its interval over photos and its spread over repeats."""

    deviation: float | None
    repeats: list[float]

    @classmethod
    def over(cls, repeats: Sequence[Draws]) -> Self:
        mean, values = Estimate.of(np.mean(repeats, axis=0)), np.array(repeats)[:, 0]
        deviation = rounded(values.std(ddof=1)) if len(values) > 1 else None
        return cls(mean.value, mean.low, mean.high, deviation, rounded(values))


Figures = dict[str, Spread]


@dataclass(frozen=True)
class Plane:
    """Each test photo's score for the original vendor, and its logit for the first task."""

    original: list[float]
    task: list[float]


@dataclass(frozen=True)
class Baseline:
    title: str
    figures: Figures


@dataclass(frozen=True)
class Level:
    lam: float
    figures: Figures
    verdict: AttackVerdict
    """On the retrained linear vendor."""
    patches: list[str]
    plane: Plane
    """Of the first repeat."""


@dataclass(frozen=True)
class SweptMethod:
    area: float
    steps: int
    batch_size: int
    lam_weighs: str
    noise: Figures
    levels: list[Level]


@dataclass(frozen=True)
class SweepSetup:
    training_labels: str
    training_photos: int
    test_labels: str
    test_photos: int
    sensitive: str
    groups: list[str]
    tasks: list[str]
    encoder: str
    scores: list[str]
    original_formula: str
    repeats: int
    placements: int
    embedding: bool
    """Whether the scores are the encoder's whole embedding."""


@dataclass(frozen=True)
class SweepFindings:
    summary: list[str]
    warnings: list[str]
    setup: SweepSetup
    clean: Figures
    erased: Figures
    baselines: dict[str, Baseline]
    methods: dict[str, SweptMethod]
    groups: list[int]
    clean_plane: Plane


@dataclass(frozen=True)
class SweepForecast:
    runs: int
    finished: int
    seconds_left: float
    """If the other runs are made one at a time on this machine."""

    def __str__(self) -> str:
        news = f"{self.finished} of {self.runs} runs are finished."
        if self.finished == self.runs:
            return news
        time = timedelta(seconds=round(self.seconds_left))
        return f"{news} The rest should take about {time} (h:mm:ss), one at a time on this machine."

    def to_dict(self) -> dict[str, float]:
        return asdict(self)
