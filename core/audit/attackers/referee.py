"""Run an attack on clean and on patched photos, and give the verdict on it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from briarpatch.arrays import Floats, Indices
from briarpatch.audit.findings import Attack, AttackVerdict
from briarpatch.audit.observation import Signal
from briarpatch.patch.card import NEAR_CHANCE
from briarpatch.stats.cohort import Cohort
from briarpatch.stats.estimates import CHANCE, Draws, Estimate, Numbers, rounded
from briarpatch.stats.probes import Probe, ProbeName, probe_auc


class Attacker(NamedTuple):
    """How the report introduces an attack."""

    family: str
    title: str
    method: str


def judge(auc: Estimate, cohort: Cohort) -> AttackVerdict:
    if auc.low > NEAR_CHANCE:
        return AttackVerdict.NOT_HELD
    # A probe that has too few photos to learn from is at chance whatever the patch does.
    if auc.high <= NEAR_CHANCE and not cohort.is_small:
        return AttackVerdict.NEAR_CHANCE
    return AttackVerdict.CANNOT_TELL


@dataclass(frozen=True)
class Referee:
    cohort: Cohort
    embedding: bool = False
    """Whether the vendor gets a whole embedding, and not a few scores."""
    _fitted: dict[tuple[str, bytes], Probe] = field(default_factory=dict)

    def take(self, rows: Indices) -> Self:
        if len(rows) == len(self.cohort.groups):
            return self
        return type(self)(self.cohort.take(rows), self.embedding)

    @property
    def exposure(self) -> str:
        return "embedding" if self.embedding else "scores"

    @property
    def nonlinear(self) -> ProbeName:
        """Trees split on one number at a time, which is slow and weak on an embedding."""
        return "kernel" if self.embedding else "trees"

    def fit(self, probe: ProbeName, inputs: Floats) -> Probe:
        """It is kept, since most attackers start from the same clean scores."""
        key = probe, hashlib.sha256(inputs.tobytes()).digest()
        if key not in self._fitted:
            self._fitted[key] = Probe(self.cohort, probe, inputs)
        return self._fitted[key]

    def logits(self, probe: ProbeName, inputs: Floats) -> Numbers:
        return self.fit(probe, inputs).logits

    def auc(self, probe: ProbeName, copies: Iterable[Floats]) -> Draws:
        """Of a vendor who retrains on each copy, averaged over the copies."""
        return probe_auc(self.cohort, [self.logits(probe, copy) for copy in copies])

    def retrained(self, attacker: Attacker, seen: Signal, *probes: ProbeName) -> Attack:
        """It tries each probe and keeps the best: by default, a linear and a non-linear one."""
        probes = probes or ("linear", self.nonlinear)
        clean = _best([self.auc(probe, [seen.clean]) for probe in probes])
        patched = _best([self.auc(probe, seen.patched) for probe in probes])
        first = {str(probe): rounded(self.auc(probe, seen.patched[:1])[0]) for probe in probes}
        return self.record(attacker, clean, patched, first)

    def record(
        self, attacker: Attacker, clean: Draws, patched: Draws, first_copy: dict[str, float]
    ) -> Attack:
        before, after = Estimate.of(clean), Estimate.of(patched)
        verdict, photos = judge(after, self.cohort), len(self.cohort.groups)
        fitted = not before == after == Estimate(CHANCE, CHANCE, CHANCE)
        return Attack(*attacker, before, after, verdict, first_copy, photos, fitted)


def _best(aucs: Sequence[Draws]) -> Draws:
    return max(aucs, key=lambda draws: draws[0])
