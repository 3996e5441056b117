"""What a vendor learns of further columns, which the patch may never have been told of."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from briarpatch.arrays import Floats, Indices
from briarpatch.audit.attackers.referee import Referee
from briarpatch.audit.attackers.scores import linear, nonlinear
from briarpatch.audit.findings import Change, OtherAttribute, OtherGroup
from briarpatch.audit.observation import Signal
from briarpatch.patch import Card
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import Estimate, auc, average_precision, widened
from briarpatch.tables.labels import Labels


@dataclass(frozen=True)
class OtherColumn:
    name: str
    group_names: list[str]
    rows: Indices
    """The photos whose group is known."""
    cohort: Cohort

    @classmethod
    def read(cls, name: str, labels: Labels, everybody: Cohort) -> Self:
        group_names, groups = labels.attribute(name)
        rows = np.flatnonzero(groups >= 0)
        cohort = Cohort(groups, everybody.units).take(rows)
        cohort.check_sizes(group_names, f"{labels.table.path}: column {name!r}")
        return cls(name, group_names, rows, cohort)

    def attack(self, main: Referee, scores: Signal, card: Card | None) -> OtherAttribute:
        referee, seen = Referee(self.cohort, main.embedding), scores.take(self.rows)
        hidden = {column.casefold() for column in (card.attributes if card else ())}
        return OtherAttribute(
            trained_to_hide=self.name.casefold() in hidden,
            attackers={"linear": linear(referee, seen), "nonlinear": nonlinear(referee, seen)},
            groups={
                name: self._measure_group(group, referee, seen)
                for group, name in enumerate(self.group_names)
            },
        )

    def _measure_group(self, group: int, referee: Referee, seen: Signal) -> OtherGroup:
        cohort, members = self.cohort, self.cohort.groups == group
        weights, truth = cohort.weights, members.astype(np.float32)

        def measure(copies: Floats) -> tuple[Estimate, Estimate]:
            logits = [referee.logits("linear", copy)[:, group] for copy in copies]
            told = np.mean([auc(weights, members, each, cohort.folds) for each in logits], axis=0)
            kept = np.mean([average_precision(weights, truth, each) for each in logits], axis=0)
            return Estimate.of(widened(told)), Estimate.of(kept)

        aucs, precisions = zip(measure(seen.clean[None]), measure(seen.patched), strict=True)
        return OtherGroup(int(members.sum()), Change(*aucs), Change(*precisions))
