"""Attacks on synthetic rows that lie suspiciously near one row.

A synthetic row *points at* its nearest row, as strongly as that row is nearer than the next.
So a near match counts for little in a crowd of similar people, and for much on a lone one.
"""

from dataclasses import dataclass

import numpy as np

from briarpatch.arrays import Indices
from briarpatch.canary.tables.attacks.population import NOBODY, Coins, Population, verdict_of
from briarpatch.canary.tables.attacks.replays import ENOUGH_TO_SEE
from briarpatch.canary.tables.attacks.space import Grid, Space
from briarpatch.canary.tables.findings import Pair, TableAttack
from briarpatch.canary.tables.synthetic import Synthetic
from briarpatch.canary.verdict import Verdict
from briarpatch.stats.estimates import Numbers, rounded
from briarpatch.stats.one_run_audit import FEWEST_GUESSES, chance_of_so_many, doubling_up_to

NEAR_COPIES, CANARY_ROWS = "Near copies", "Canary rows"
MOST_CELL_PAIRS = 2e11
"""Beyond this many comparisons of two cells, a sample of the synthetic rows is used."""
NEGLIGIBLE = 0.02
"""Distances under this are all as good as 0."""
BASELINE_ROWS = 5000
MARGIN = 1.25
"""Without coin flips the test is not exact, so synthetic rows must stand out by this factor."""
MOSTLY_TWINS = 0.5
MANY_ROWS = 10**9
PAIRS_TO_SHOW, LONGEST_SHOWN = 10, 200


@dataclass(frozen=True)
class _Pointers:
    targets: Indices
    """Among the population's different rows."""
    nearest: Numbers
    next_nearest: Numbers

    @property
    def strengths(self) -> Numbers:
        return np.log((self.next_nearest + NEGLIGIBLE) / (self.nearest + NEGLIGIBLE))


class Neighbours:
    """The nearest rows of every synthetic row, and what they give away."""

    def __init__(self, population: Population) -> None:
        self.population, self._rng = population, np.random.default_rng(0)
        most = int(MOST_CELL_PAIRS / (len(population.distinct) * population.rows.width))
        self.compared = np.sort(self._rng.permutation(len(population.synthetic))[:most])
        """Which of the synthetic rows."""
        self._synthetic = population.synthetic[self.compared]
        self._pointers = self._point(self._synthetic, "Seeking near copies")

    def near_copies(self) -> TableAttack:
        """Against the people who were kept back, if any, and against the real rows themselves."""
        among_real = self._against_real_rows()
        if not self.holdout_suffices:
            few = f"{len(self.compared):,} synthetic rows are too few to show near copies."
            return among_real.doubted(few if len(self.compared) < FEWEST_GUESSES else None)
        # A synthesizer that was given the whole table by mistake copies both sides of the coin.
        kept_back = self._against_holdout()
        is_missed = among_real.verdict is Verdict.LEAK and kept_back.verdict is not Verdict.LEAK
        return among_real if is_missed else kept_back

    @property
    def holdout_suffices(self) -> bool:
        return self._a_copier_would_show(self.population.people) >= ENOUGH_TO_SEE

    @property
    def remedy(self) -> str:
        """What would let a holdout show copies, of the things that were not done yet."""
        population, plan = self.population, self.population.planting.plan
        rows_repeat = len(population.distinct) < MOSTLY_TWINS * population.real_rows
        if rows_repeat and not plan.person:
            holdout = "" if plan.holdout else "a holdout, and with "
            return f"Plant with {holdout}the columns that tell who a row is about."
        if not plan.holdout:
            return "Plant with a holdout."
        if self._a_copier_would_show(population.people, rows=MANY_ROWS) >= ENOUGH_TO_SEE:
            return "Generate more rows."
        return "It takes more people with rows of their own, or a larger share of them kept back."

    def canary_rows(self) -> TableAttack:
        coins = self.population.canaries
        if not len(coins.heads):
            reason = "the plan has none. It is of version 1, or the table has no unseen rows."
            return TableAttack.untried(CANARY_ROWS, reason)
        attack = coins.attack(CANARY_ROWS, self._evidence(coins, self._pointers), "canary rows")
        if self._a_copier_would_show(coins) >= FEWEST_GUESSES:
            return attack
        return attack.doubted(
            f"{len(self.compared):,} synthetic rows are too few, or their columns are, to be sure "
            "of showing canary rows even if they were copies."
        )

    def closest_pairs(self, synthetic: Synthetic) -> list[Pair]:
        population, pointers = self.population, self._pointers
        rows = population.distinct[pointers.targets]  # a trained row, if any twin is one
        order = np.lexsort((-pointers.next_nearest, pointers.nearest))
        order = order[rows[order] < population.real_rows]
        firsts = np.sort(np.unique(rows[order], return_index=True)[1])

        def pair(index: int) -> Pair:
            real, made = int(rows[index]), int(self.compared[index])
            return Pair(
                [cell[:LONGEST_SHOWN] for cell in population.cells[real]],
                [cell[:LONGEST_SHOWN] for cell in synthetic.cells[made]],
                list(map(str.__eq__, population.values[real], synthetic.values[made])),
                real < population.trained_rows,
                *rounded([pointers.nearest[index], pointers.next_nearest[index]]),
            )

        return list(map(pair, order[firsts[:PAIRS_TO_SHOW]]))

    def _against_holdout(self) -> TableAttack:
        """A row is more than its values. Shuffled columns keep the values and break the rows, so
        whatever they point at as well is taken away."""
        coins = self.population.people
        shuffled = self._synthetic.with_columns_shuffled(self._rng)
        by_chance = self._point(shuffled, "Seeking chance matches")
        scores = self._evidence(coins, self._pointers) - self._evidence(coins, by_chance)
        whom = "people" if self.population.planting.plan.person else "rows"
        return coins.attack(NEAR_COPIES, scores, f"real {whom}")

    def _against_real_rows(self) -> TableAttack:
        """Each real row points at the others as a fresh row would."""
        population = self.population
        sample = self._rng.permutation(population.trained_rows)[:BASELINE_ROWS]
        has_twin = (np.bincount(population.which) > 1)[population.which[sample]]
        space = Space(population.rows[population.distinct], population.rows[sample], by_rank=True)
        places, gaps = space.nearest(3, "Comparing the real rows")
        gaps = np.where(has_twin[:, None], gaps[:, :2], gaps[:, 1:])  # the nearest is itself
        real, made = _Pointers(places[:, 0], *gaps.T).strengths, self._pointers.strengths

        bars = np.sort(np.append(real, made))[-np.array(doubling_up_to(len(real) + len(made)))]
        counts = [(int((made >= bar).sum()), int((real >= bar).sum())) for bar in bars]
        odds = MARGIN * len(made) / len(real)
        chance, ours, theirs = min((chance_of_so_many(a, a + b, odds), a, b) for a, b in counts)
        p_value = min(1, len(bars) * chance)
        if (verdict := verdict_of(p_value)) is Verdict.LEAK:
            account = (
                f"{ours / len(made):.1%} of the synthetic rows lie unusually near to one row. "
                f"Only {theirs / len(real):.1%} of the real rows lie as near to another."
            )
        elif has_twin.mean() > MOSTLY_TWINS:
            return TableAttack.untried(
                NEAR_COPIES,
                f"{has_twin.mean():.0%} of the real rows equal another one, so a copy looks like "
                f"a fresh row. {self.remedy}",
            )
        else:
            account = "The synthetic rows lie no nearer to real rows than those do to each other."
        return TableAttack(NEAR_COPIES, verdict, account, p_value)

    def _point(self, queries: Grid, stage: str) -> _Pointers:
        space = Space(self.population.rows[self.population.distinct], queries, by_rank=True)
        places, gaps = space.nearest(2, stage)
        return _Pointers(places[:, 0], *gaps.T)

    def _evidence(self, coins: Coins, pointers: _Pointers) -> Numbers:
        """For each coin, how strongly its owner's rows are pointed at."""
        owners = self.population.sole_owners(coins)[pointers.targets]
        owned = owners != NOBODY
        weights = pointers.strengths[owned] ** 2
        return np.bincount(owners[owned], weights, len(coins.heads)).astype(float)

    def _a_copier_would_show(self, coins: Coins, rows: int | None = None) -> float:
        """How many of the owners with heads as many rows, drawn from the table, would point at."""
        population = self.population
        owners = population.sole_owners(coins)[population.which]
        owned = np.bincount(owners[owners != NOBODY], minlength=len(coins.heads))[coins.heads]
        draws = (rows or len(self.compared)) / len(population.planting.table.rows)
        return float(-np.expm1(-draws * owned).sum())
