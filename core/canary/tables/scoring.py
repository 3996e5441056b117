"""Run every attack on the tables that somebody's synthesizer made, and reach one verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from briarpatch.canary.tables.attacks import replays, risks
from briarpatch.canary.tables.attacks.near_copies import CANARY_ROWS, NEAR_COPIES, Neighbours
from briarpatch.canary.tables.attacks.population import FALSE_ALARM_OF_REPLAYS, Population
from briarpatch.canary.tables.attacks.tally import ReplayTally, part_of
from briarpatch.canary.tables.columns import ColumnType
from briarpatch.canary.tables.findings import Design, Replays, Risk, Scoring, TableAttack
from briarpatch.canary.tables.plan import Planting
from briarpatch.canary.tables.quality import Quality, Yardstick
from briarpatch.canary.tables.synthetic import Synthetic
from briarpatch.canary.verdict import Verdict, interval_as_judged
from briarpatch.progress import stage
from briarpatch.tables.reading import TableSource

FEWEST_DIFFERENT_ROWS = 3
MANY_COPIES = 0.1
UNFAMILIAR = "Most columns hold values unlike the real ones, so a copy would not be seen."
ALL_ALIKE = "the columns that both tables have do not tell the real rows apart."


class Examination:
    """Each attack runs when it is first needed, so a verdict alone stops at the first leak."""

    def __init__(
        self, planting: Planting, sources: Sequence[TableSource], *, rare_only: bool = False
    ) -> None:
        self._planting, self._rare_only = planting, rare_only
        self._synthetic = Synthetic(planting, sources)

    @property
    def verdict(self) -> Verdict:
        if any(self.leaks()):
            return Verdict.LEAK
        return Verdict.INCONCLUSIVE if self._doubts() else Verdict.NO_LEAK_FOUND

    def leaks(self) -> Iterator[str]:
        """The names of the attacks that find one."""
        return (name for name, attack in self._attacks() if attack.verdict is Verdict.LEAK)

    def findings(self, *, show_rows: bool = False) -> Scoring:
        attacks, found_by, verdict = dict(self._attacks()), list(self.leaks()), self.verdict
        reasons = [f"{attacks[name].title}: {attacks[name].account}" for name in found_by]
        return Scoring(
            headline=_headline(verdict, attacks.values()),
            verdict=verdict,
            found_by=found_by,
            warnings=list(self._warnings()),
            setup=Design.of(self._planting),
            files=self._synthetic.names,
            quality=self._quality(),
            attacks=attacks,
            risks=list(_risks_as_judged(self._risks[1], attacks)),
            closest_pairs=self._neighbours.closest_pairs(self._synthetic)
            if self._neighbours and show_rows
            else [],
            # Programs read the verdict here too.
            replays=replace(self._replays, verdict=verdict, reasons=reasons or self._doubts()),
        )

    def _attacks(self) -> Iterator[tuple[str, TableAttack]]:
        for name, attack in self._undoubted_attacks():
            yield name, attack.doubted(UNFAMILIAR if self._is_unfamiliar else None).as_judged()

    def _undoubted_attacks(self) -> Iterator[tuple[str, TableAttack]]:
        yield "replays", replays.summarise(self._replays)
        yield "canary_rows", self._canary_rows
        yield "near_copies", self._near_copies
        yield from self._risks[0].items()

    @cached_property
    def _replays(self) -> Replays:
        with stage("Counting replays"):
            tally = ReplayTally(self._planting, self._synthetic.columns)
            for trial in self._synthetic.trials:
                tally.add(trial)
            lacking = self._lacking(self._planting.plan.secret_columns)
            return replays.judge(
                tally,
                rare_only=self._rare_only,
                doubts=lacking or replays.signs_of_regenerating(tally),
                false_alarm=FALSE_ALARM_OF_REPLAYS,
            )

    @cached_property
    def _neighbours(self) -> Neighbours | None:
        """None if rows cannot be compared."""
        columns = self._synthetic.columns
        different = {part_of(row, columns) for row in self._planting.real_values}
        if len(different) < FEWEST_DIFFERENT_ROWS:
            return None
        with stage("Preparing the rows"):
            population = Population(self._planting, self._synthetic.values, columns)
        return Neighbours(population)

    @cached_property
    def _canary_rows(self) -> TableAttack:
        if not self._neighbours:
            return TableAttack.untried(CANARY_ROWS, ALL_ALIKE)
        return self._neighbours.canary_rows()

    @cached_property
    def _near_copies(self) -> TableAttack:
        if not self._neighbours:
            return TableAttack.untried(NEAR_COPIES, ALL_ALIKE)
        return self._neighbours.near_copies()

    @cached_property
    def _risks(self) -> tuple[dict[str, TableAttack], list[Risk]]:
        if not self._neighbours:
            return risks.untried(ALL_ALIKE), []
        attacks, found = risks.assess_risks(self._neighbours.population)
        if not self._neighbours.holdout_suffices:
            doubt = f"The holdout could not have shown even copies. {self._neighbours.remedy}"
            attacks = {name: attack.doubted(doubt) for name, attack in attacks.items()}
        return attacks, found

    @property
    def _is_unfamiliar(self) -> bool:
        types, synthetic = self._planting.plan.types, self._synthetic
        checked = [c for c in synthetic.columns if types[c].type is not ColumnType.TEXT]
        return 2 * len(synthetic.unfamiliar_columns) > len(checked)

    def _doubts(self) -> list[str]:
        """Why finding nothing proves nothing: no attack with coin flips could have won."""
        plan = self._planting.plan
        if lacking := self._lacking(plan.chosen_columns):
            return lacking
        if self._is_unfamiliar:
            return [UNFAMILIAR]
        if self._neighbours and self._neighbours.holdout_suffices:
            return []
        decisive = replays.summarise(self._replays) if plan.canaries else self._canary_rows
        if decisive.verdict is Verdict.INCONCLUSIVE:
            advice = "A plan with a holdout can be scored without any canary coming back."
            return [decisive.account] if plan.holdout else [decisive.account, advice]
        # A synthesizer may drop the rare canaries, and still copy people who have many rows.
        copied, untried = self._replays.copied_share, self._near_copies.p_value is None
        if untried and copied >= MANY_COPIES and not self._rare_only:
            return [
                f"{copied:.0%} of the synthetic rows equal a real row. Real rows repeat too, so "
                "only a holdout of whole people can tell whether these are copies."
            ]
        return []

    def _lacking(self, columns: list[int]) -> list[str]:
        lacking = self._synthetic.lacking
        return [f"{lacking[column]}." for column in columns if column in lacking]

    def _warnings(self) -> Iterator[str]:
        plan, synthetic, neighbours = self._planting.plan, self._synthetic, self._neighbours
        yield from self._planting.warnings + synthetic.warnings
        if neighbours and len(neighbours.compared) < len(synthetic.values):
            yield (
                f"The tables are large, so near copies were sought in {len(neighbours.compared):,} "
                f"of the {len(synthetic.values):,} synthetic rows, drawn at random."
            )
        if neighbours and plan.holdout and not neighbours.holdout_suffices:
            yield (
                "The holdout could not show near copies, so they were judged by how near the real "
                f"rows lie to each other. {neighbours.remedy}"
            )
        for column, absent in synthetic.lacking.items():
            if column not in plan.chosen_columns:
                yield f"{absent}, so rows are compared without it."
        for name in synthetic.unfamiliar_columns:
            yield (
                f"Most synthetic values of {name!r} are unlike the real ones. If the column was "
                "rescaled or recoded, turn it back: until then, copied rows do not count as equal."
            )

    def _quality(self) -> Quality | None:
        if not (columns := self._synthetic.columns):
            return None
        with stage("Measuring quality"):
            ours, theirs = (
                [part_of(row, columns) for row in rows]
                for rows in (self._planting.real_values, self._synthetic.values)
            )
            return Yardstick(ours).quality(theirs)


def _risks_as_judged(found: list[Risk], attacks: dict[str, TableAttack]) -> Iterator[Risk]:
    for risk in found:
        if (verdict := attacks[risk.attack].verdict) is not Verdict.INCONCLUSIVE:
            yield replace(risk, risk=interval_as_judged(risk.risk, verdict, 0.0))


def _headline(verdict: Verdict, attacks: Iterable[TableAttack]) -> str:
    if verdict is Verdict.INCONCLUSIVE:
        return "Inconclusive: these rows could hide a leak"
    *others, last = (attack.title.lower() for attack in attacks if attack.verdict is verdict)
    opening = "Leak, found by" if verdict is Verdict.LEAK else "No leak found by"
    return f"{opening} {', '.join(others)} and {last}" if others else f"{opening} {last}"
