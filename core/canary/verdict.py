"""What every canary test ends in."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from briarpatch.stats.estimates import Estimate
from briarpatch.stats.one_run_audit import Guessing

TEMPLATES = Path(__file__).with_name("templates")


class Verdict(StrEnum):
    LEAK = "leak"
    INCONCLUSIVE = "inconclusive"
    NO_LEAK_FOUND = "no leak found"


# A verdict allows for the many tests that were made, and a figure's 95% interval does not. So
# where no leak was found, an interval that clears chance is widened until it holds chance.


def as_judged(guessing: Guessing, verdict: Verdict) -> Guessing:
    return guessing if verdict is Verdict.LEAK else replace(guessing, epsilon_at_least=0.0)


def interval_as_judged(figure: Estimate, verdict: Verdict, chance: float) -> Estimate:
    return figure if verdict is Verdict.LEAK else replace(figure, low=min(figure.low, chance))
