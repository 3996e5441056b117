"""From a tally to a verdict: do the canaries come back more often than the controls?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from briarpatch.arrays import Indices
from briarpatch.canary.tables.attacks.tally import ReplayTally
from briarpatch.canary.tables.findings import Replays, Secret, SecretGroup, TableAttack
from briarpatch.canary.tables.plan import Plan, SecretKind
from briarpatch.canary.tables.quality import ColumnYardstick, overlap
from briarpatch.canary.verdict import Verdict, as_judged
from briarpatch.stats.estimates import Numbers, rounded
from briarpatch.stats.one_run_audit import FALSE_ALARM, Guessing, chance_of_ranking_so_high

TITLE = "Exact replays"
REAL_VALUES_TO_TEST = 1000
LEAST_OVERLAP = 0.5
PERCENTILES = (5, 25, 50, 75, 95)
MOST_ERROR = 3
"""The post counts a canary as not generated while its median replays stay at or under this."""
ENOUGH_TO_SEE = 25
"""A sample is too small if copied rows would have shown fewer rare canaries than this."""


@dataclass(frozen=True)
class _Contest:
    column: int
    title: str
    members: Indices
    counts: Indices
    """Of every canary in the plan."""
    copies: int | None = None
    is_control: bool = False
    is_rare: bool = True


def judge(
    tally: ReplayTally,
    *,
    rare_only: bool,
    doubts: Iterable[str] = (),
    false_alarm: float = FALSE_ALARM,
    exposures: Numbers | None = None,
) -> Replays:
    """`doubts` are reasons why finding no leak would prove nothing."""
    plan, trials = tally.planting.plan, np.array(tally.replays)
    groups = _groups(tally, rare_only, false_alarm, exposures)
    # Few rows look like a regenerated column too, so they are the only doubt that is named.
    verdict, reasons = _verdict(groups, list(_sample_size_doubt(tally)) or list(doubts))
    coins = plan.find(SecretKind.COIN)
    unique = {row for row, times in tally.real_rows.items() if times == 1}
    return Replays(
        verdict,
        reasons,
        len(trials),
        tally.rows,
        *_maximum_value(plan, trials),
        copied_share=rounded([tally.copied_rows / max(1, tally.rows)])[0],
        unique_rows=len(unique),
        unique_rows_copied=len(unique & tally.copied),
        guessing=as_judged(guess_coins(plan, trials.sum(0)[coins]), verdict),
        batches=groups,
        secrets=list(_secrets(tally, exposures)),
    )


def guess_coins(plan: Plan, scores: Numbers) -> Guessing:
    heads = np.array(
        [plan.canaries[index].copies > 0 for index in plan.find(SecretKind.COIN)], bool
    )
    return Guessing.of(scores, heads, plan.guesses)


def summarise(replays: Replays) -> TableAttack:
    if not replays.batches:
        return TableAttack.untried(TITLE, "no chosen column has unseen values to use as secrets.")
    counted = [group for group in replays.batches if group.counts_towards_verdict]
    tests = sum(group.p_value is not None for group in replays.batches)
    p_value = min(1, tests * min((group.p_value or 1 for group in counted), default=1))
    account = " ".join(replays.reasons) or "The secrets came back no more often than the controls."
    return TableAttack(TITLE, replays.verdict, account, p_value, replays.guessing)


def signs_of_regenerating(tally: ReplayTally) -> Iterator[str]:
    """A column that was made up afresh hides the secrets without having been tested."""
    planting = tally.planting
    for column, counts in tally.values.items():
        name, cells = planting.table.header[column], [row[column] for row in planting.real_values]
        values = sorted(set(cells) - {""})
        real = [counts[value] for value in values[:: 1 + len(values) // REAL_VALUES_TO_TEST]]
        controls = np.sum(tally.replays, axis=0)[planting.plan.controls(column)]
        if chance_of_ranking_so_high(np.array(real), controls) > FALSE_ALARM:
            yield (
                f"Even the real values of {name!r} came back no more often than the controls. The "
                "synthesizer regenerated the column, or seldom repeats a value exactly."
            )
            continue
        bins = ColumnYardstick(cells).bins
        if (alike := overlap(bins(cells), bins(list(counts.elements())))) < LEAST_OVERLAP:
            yield (
                f"The synthetic {name!r} shares only {alike:.0%} of the real distribution. The "
                "synthesizer may have regenerated the column."
            )


def _groups(
    tally: ReplayTally, rare_only: bool, false_alarm: float, exposures: Numbers | None
) -> list[SecretGroup]:
    plan, header = tally.planting.plan, tally.planting.table.header
    contests = [
        c for column in plan.secret_columns for c in _contests(tally, column) if len(c.members)
    ]
    threshold = false_alarm / max(1, sum(not c.is_control for c in contests))

    def compare(c: _Contest) -> SecretGroup:
        counts, controls = c.counts[c.members], c.counts[plan.controls(c.column)]
        p_value = None if c.is_control else chance_of_ranking_so_high(counts, controls)
        return SecretGroup(
            column=header[c.column],
            title=c.title,
            copies=c.copies,
            secrets=len(counts),
            returned=int(np.count_nonzero(counts)),
            per_trial=rounded([counts.mean() / len(tally.replays)])[0],
            p_value=p_value,
            counts_towards_verdict=not c.is_control and (c.is_rare or not rare_only),
            above_controls=p_value is not None and p_value <= threshold,
            exposure=None if exposures is None else rounded([exposures[c.members].mean()])[0],
        )

    return list(map(compare, contests))


def _contests(tally: ReplayTally, column: int) -> Iterator[_Contest]:
    plan, totals = tally.planting.plan, np.sum(tally.replays, axis=0)
    controls, tied = plan.controls(column), plan.find(SecretKind.TIED, column=column)
    yield _Contest(column, "Controls", controls, totals, copies=0, is_control=True)
    for copies in sorted({1} | {plan.canaries[i].copies for i in plan.find(SecretKind.RARE)}):
        members = plan.find(SecretKind.RARE, SecretKind.COIN, column=column, copies=copies)
        title = "1 copy" if copies == 1 else f"{copies} copies"
        yield _Contest(column, title, members, totals, copies)
    yield _Contest(column, "Tied to a person", tied, totals)
    frequent = plan.find(SecretKind.FREQUENT, column=column)
    new = frequent[[not plan.canaries[index].occurred for index in frequent]]
    yield _Contest(column, "Frequent", new, totals, is_rare=False)
    if tally.person[column]:
        pairs = np.array([tally.pairs[canary] for canary in plan.canaries])
        yield _Contest(column, "Controls, with their person", controls, pairs, is_control=True)
        yield _Contest(column, "Tied, with their person", tied, pairs)


def _verdict(groups: list[SecretGroup], doubts: list[str]) -> tuple[Verdict, list[str]]:
    leaks: dict[str, list[str]] = {}
    for group in groups:
        if group.counts_towards_verdict and group.above_controls:
            leaks.setdefault(group.column, []).append(group.title.lower())
    if leaks:
        return Verdict.LEAK, [
            f"These secrets in {column!r} came back more often than the controls: "
            f"{'; '.join(titles)}."
            for column, titles in leaks.items()
        ]
    return Verdict.INCONCLUSIVE if doubts else Verdict.NO_LEAK_FOUND, doubts


def _sample_size_doubt(tally: ReplayTally) -> Iterator[str]:
    plan, size = tally.planting.plan, len(tally.planting.table.rows)
    rare = sum(c.copies for c in plan.canaries if c.kind is not SecretKind.FREQUENT)
    needed = round(ENOUGH_TO_SEE * size * len(plan.secret_columns) / max(1, rare))
    if tally.rows < needed:
        yield (
            f"{tally.rows:,} synthetic rows are too few: it takes {needed:,} to be sure of "
            "catching even a synthesizer that copies rows."
        )


def _maximum_value(plan: Plan, trials: Indices) -> tuple[int, float]:
    """The most copies at which, and below which, the median replays are few; and those replays."""
    copies = np.array([0 if canary.occurred else canary.copies for canary in plan.canaries])
    value, error = 0, 0.0
    for level in np.unique(copies[copies > 0]).tolist():
        if (median := float(np.median(trials[:, copies == level]))) > MOST_ERROR:
            break
        value, error = level, max(error, median)
    return value, error


def _secrets(tally: ReplayTally, exposures: Numbers | None) -> Iterator[Secret]:
    header, trials = tally.planting.table.header, np.array(tally.replays)
    spreads = rounded(np.percentile(trials, PERCENTILES, axis=0).T)
    for index, canary in enumerate(tally.planting.plan.canaries):
        yield Secret(
            header[canary.column],
            canary.secret,
            canary.kind,
            canary.copies,
            replays=int(trials[:, index].sum()),
            pairs=tally.pairs[canary] if canary.row and tally.person[canary.column] else None,
            percentiles=spreads[index],
            exposure=None if exposures is None else rounded([exposures[index]])[0],
        )
