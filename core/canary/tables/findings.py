"""What the attacks on a table find. These classes are the layout of report.json."""

from dataclasses import dataclass, replace
from typing import Self

from briarpatch.canary.tables.plan import Planting, SecretKind
from briarpatch.canary.tables.quality import Quality
from briarpatch.canary.verdict import Verdict, as_judged
from briarpatch.stats.estimates import Estimate
from briarpatch.stats.one_run_audit import DELTA, FALSE_ALARM, Guessing


@dataclass(frozen=True)
class Design:
    """How the test was set up."""

    table: str
    columns: list[str]
    person: list[str]
    real_rows: int
    added_rows: int
    seed: int
    false_alarm: float
    delta: float
    kept_back_rows: int
    types: list[tuple[str, str]]
    """The name and the type of every column."""

    @classmethod
    def of(cls, planting: Planting) -> Self:
        plan, header = planting.plan, planting.table.header
        return cls(
            table=plan.source,
            columns=[header[index] for index in plan.chosen_columns],
            person=[header[index] for index in plan.person],
            real_rows=len(planting.real),
            added_rows=len(plan.added_rows),
            seed=plan.seed,
            false_alarm=FALSE_ALARM,
            delta=DELTA,
            kept_back_rows=plan.holdout.rows if plan.holdout else 0,
            types=[(column.name, column.type.value) for column in plan.types],
        )

    @property
    def columns_by_type(self) -> dict[str, list[str]]:
        return {kind: [name for name, its in self.types if its == kind] for _, kind in self.types}


@dataclass(frozen=True)
class SecretGroup:
    """Secrets that were planted alike, and how they came back."""

    column: str
    title: str
    copies: int | None
    """Of each secret, if that alone sets the batch apart."""
    secrets: int
    returned: int
    """How many of them came back at all."""
    per_trial: float
    """The mean replays of one secret in one trial."""
    p_value: float | None
    """Against the controls. None for the controls themselves."""
    counts_towards_verdict: bool
    above_controls: bool
    exposure: float | None
    """The mean, in bits. It takes the model's weights."""


@dataclass(frozen=True)
class Secret:
    column: str
    secret: str
    kind: SecretKind
    copies: int
    replays: int
    pairs: int | None
    """The replays that came with the person whom the secret was tied to."""
    percentiles: list[float]
    """The 5th, 25th, 50th, 75th and 95th of the replays in a trial."""
    exposure: float | None


@dataclass(frozen=True)
class Replays:
    verdict: Verdict
    reasons: list[str]
    trials: int
    rows: int
    maximum_value: int
    error: float
    copied_share: float
    """Of the synthetic rows, those that equal a real row."""
    unique_rows: int
    unique_rows_copied: int
    """Of the real rows that occur once, those that came back whole."""
    guessing: Guessing
    batches: list[SecretGroup]
    secrets: list[Secret]


@dataclass(frozen=True)
class TableAttack:
    title: str
    verdict: Verdict
    account: str
    """What it saw, or why it could not be tried."""
    p_value: float | None = None
    """None if it could not be tried, or could not have won."""
    guessing: Guessing | None = None

    @classmethod
    def untried(cls, title: str, reason: str) -> Self:
        return cls(title, Verdict.INCONCLUSIVE, f"Could not be tried: {reason}")

    def doubted(self, reason: str | None) -> Self:
        """Finding nothing counts for nothing, if there is a `reason` why a leak would be missed."""
        if reason and self.verdict is Verdict.NO_LEAK_FOUND:
            return type(self)(self.title, Verdict.INCONCLUSIVE, reason)
        return self

    def as_judged(self) -> Self:
        return replace(self, guessing=self.guessing and as_judged(self.guessing, self.verdict))


@dataclass(frozen=True)
class Risk:
    """How much more often an attack succeeds on people who were trained on."""

    attack: str
    column: str | None
    """The one that was inferred."""
    trained: float
    kept_back: float
    risk: Estimate


@dataclass(frozen=True)
class Pair:
    real: list[str]
    synthetic: list[str]
    same: list[bool]
    trained_on: bool
    distance: float
    next_distance: float
    """From the synthetic row to the next nearest row."""


@dataclass(frozen=True)
class Scoring:
    headline: str
    verdict: Verdict
    found_by: list[str]
    warnings: list[str]
    setup: Design
    files: list[str]
    quality: Quality | None
    attacks: dict[str, TableAttack]
    risks: list[Risk]
    closest_pairs: list[Pair]
    """Empty unless they were asked for, since they hold real rows."""
    replays: Replays
