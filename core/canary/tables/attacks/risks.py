"""Singling out, linkability and inference, as Giomi et al. (2023) define them for Anonymeter.

Each attack is run on people who were trained on and on people who were kept back. Its risk is
the share of the failures on the second that became successes on the first.

Some targets are easy whatever the synthetic rows hold: a guess of "F" for everyone is right for
every woman. So each success is set against its *luck*, which is how often the guesses that were
made for the other targets fit this one too.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from briarpatch.arrays import Indices
from briarpatch.canary.tables.attacks.population import NOBODY, Coins, Population, verdict_of
from briarpatch.canary.tables.attacks.predicates import find_predicates, successes_among
from briarpatch.canary.tables.attacks.space import Space
from briarpatch.canary.tables.findings import Risk, TableAttack
from briarpatch.stats.estimates import Estimate, Numbers, rounded

TITLES = {"singling_out": "Singling out", "linkability": "Linkability", "inference": "Inference"}
TARGETS = 1000
TOLERANCE = 0.05
"""A guess of a number is right within this share of itself."""
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class _Tries:
    """One attack's success on each target, and its luck."""

    successes: NDArray[np.bool_]
    luck: Numbers

    @classmethod
    def of(cls, fits: NDArray[np.bool_]) -> Self:
        """`fits` is targets × guesses, with each target's own guess on the diagonal."""
        return cls(fits.diagonal().copy(), fits.mean(1))

    @property
    def gains(self) -> Numbers:
        return self.successes - self.luck

    def risk(self, attack: str, column: str | None, trained: NDArray[np.bool_]) -> Risk:
        """As if the coins had shared out the easy targets evenly."""
        evened = self.gains + self.luck.mean()
        inside, outside = (
            (np.clip(evened[part].sum(), 0, part.sum()), part.sum()) for part in (trained, ~trained)
        )
        return residual_risk(attack, column, inside, outside)


def assess_risks(population: Population) -> tuple[dict[str, TableAttack], list[Risk]]:
    heads = population.people.heads
    if heads.all() or not heads.any():
        return untried("it needs real rows that were kept back. Plant with a holdout."), []
    if population.rows.width < 2:
        return untried("it needs two columns."), []
    rng = np.random.default_rng(0)
    singling_out, risks = _single_out(population, rng)

    people, targets = _targets(population, rng)
    links, guesses = _link_and_infer(population, targets)
    coins = Coins(heads[people], population.people.owners)
    header = population.planting.table.header
    inferred = [(header[c], tries) for c, tries in zip(population.columns, guesses, strict=True)]
    attacks = {
        "singling_out": singling_out,
        "linkability": coins.attack(TITLES["linkability"], links.gains.clip(0), "real targets"),
        "inference": _judge_inference(coins, inferred),
    }
    risks.append(links.risk("linkability", None, coins.heads))
    risks += [tries.risk("inference", name, coins.heads) for name, tries in inferred]
    return attacks, risks


def untried(reason: str) -> dict[str, TableAttack]:
    return {name: TableAttack.untried(title, reason) for name, title in TITLES.items()}


def residual_risk(
    attack: str, column: str | None, trained: tuple[float, int], kept_back: tuple[float, int]
) -> Risk:
    """From two pairs of successes and tries, with Wilson's intervals."""
    (rate, error), (control, control_error) = _wilson(*trained), _wilson(*kept_back)
    risk = (rate - control) / (1 - control)
    spread = np.hypot(error, control_error * (1 - risk)) / (1 - control)
    bounded = np.clip([risk, risk - spread, risk + spread], 0, 1)
    trained, kept_back = rounded([rate, control])
    return Risk(attack, column, trained, kept_back, Estimate(*rounded(bounded)))


def _judge_inference(coins: Coins, inferred: list[tuple[str, _Tries]]) -> TableAttack:
    """Half the chance of a false alarm goes to all the columns together, and half to each alone."""

    def attack(gains: Numbers, of_whom: str, tests: int) -> TableAttack:
        found = coins.attack(TITLES["inference"], gains - gains.mean(), of_whom)
        p_value = min(1, tests * (found.p_value or 0))
        return replace(found, p_value=p_value, verdict=verdict_of(p_value))

    together = attack(np.sum([tries.gains for _, tries in inferred], 0), "real targets", 2)
    alone = (
        attack(tries.gains, f"real targets, going by their {name!r},", 2 * len(inferred))
        for name, tries in inferred
    )
    best = min([together, *alone], key=lambda each: each.p_value or 0)
    # A bound on ε holds only for guesses that were not picked for being the best of many.
    return best if best is together else replace(best, guessing=None)


def _single_out(population: Population, rng: np.random.Generator) -> tuple[TableAttack, list[Risk]]:
    """Does a description that fits one synthetic row fit exactly one real row?"""
    title, synthetic = TITLES["singling_out"], population.synthetic
    predicates = find_predicates(synthetic[synthetic.distinct()[0]], population.rows, rng)
    if not predicates:
        return TableAttack.untried(title, "no description fits just one synthetic row."), []
    trained, kept_back = (
        np.unique(part)
        for part in np.split(population.which[: population.real_rows], [population.trained_rows])
    )
    real, owners = np.union1d(trained, kept_back), population.sole_owners(population.people)
    codes = np.ascontiguousarray(population.rows.codes[population.distinct].T)
    scores, matches = np.zeros(len(population.people.heads)), []
    for predicate in predicates:
        fits = predicate.fits(codes)
        matches.append((fits[trained].sum(), fits[kept_back].sum()))
        if len(found := real[fits[real]]) == 1 and owners[found[0]] != NOBODY:
            scores[owners[found[0]]] += 1
    inside, outside = np.array(matches).T
    control = min(successes_among(len(trained), outside, len(kept_back)), len(predicates))
    tries = len(predicates)
    risk = residual_risk("singling_out", None, ((inside == 1).sum(), tries), (control, tries))
    return population.people.attack(title, scores, "real targets"), [risk]


def _targets(population: Population, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Some of the people who flipped a coin, and a random row of each."""
    owners = population.people.owners
    rows = rng.permutation(np.flatnonzero(owners != NOBODY))
    people, firsts = np.unique(owners[rows], return_index=True)
    chosen = rng.permutation(len(people))[:TARGETS]
    return people[chosen], rows[firsts[chosen]]


def _link_and_infer(population: Population, rows: Indices) -> tuple[_Tries, list[_Tries]]:
    """Whether both halves of a target's row lead to the same synthetic row, and for each column,
    whether the synthetic row that is nearest by the others has the right value."""
    synthetic, targets = population.synthetic, population.rows[rows]
    space, width = Space(synthetic, targets, by_rank=False), targets.width
    left, right = np.empty((2, len(rows)), np.int64)
    nearest = np.empty((width, len(rows)), np.int64)
    for chunk in space.chunks("Linking and inferring"):
        whole, half = space.distances(chunk), space.distances(chunk, range(width // 2))
        left[chunk], right[chunk] = half.argmin(1), (whole - half).argmin(1)
        for column in range(width):
            nearest[column, chunk] = (whole - space.distances(chunk, [column])).argmin(1)

    def infer(place: int, column: int) -> _Tries:
        fits = targets.codes[:, place, None] == synthetic.codes[nearest[place], place]
        if population.planting.plan.types[column].numbers:
            guessed = synthetic.numbers[nearest[place], place]
            fits |= np.abs(guessed - targets.numbers[:, place, None]) <= TOLERANCE * np.abs(guessed)
        return _Tries.of(fits)

    return _Tries.of(left[:, None] == right), [
        infer(*each) for each in enumerate(population.columns)
    ]


def _wilson(successes: float, tries: int) -> tuple[float, float]:
    """A rate, and half the width of its 95% interval."""
    spread = np.sqrt(successes * (tries - successes) / tries + Z**2 / 4)
    return (successes + Z**2 / 2) / (tries + Z**2), Z * spread / (tries + Z**2)
