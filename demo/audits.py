"""The audits of the shipped patches, which scripts/audit-shipped-patch writes into evidence/."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from briarpatch.audit.findings import (
    Attack,
    AuditSetup,
    OtherAttribute,
    Reidentification,
    Summary,
    TaskFigures,
)
from briarpatch.patch import Patch
from briarpatch.report import population
from briarpatch.report.embedding import data_uri

FOLDER = Path(__file__).with_name("evidence")
AVERAGING = {"copies", "person"}


@dataclass(frozen=True)
class Best:
    without_disc: Attack
    with_disc: Attack


@dataclass(frozen=True)
class Evidence:
    """The parts of an audit's findings that the demo shows."""

    summary: Summary
    setup: AuditSetup
    attackers: dict[str, Attack]
    noise: dict[str, Attack]
    tasks: dict[str, TaskFigures]
    also: dict[str, OtherAttribute]
    reidentification: Reidentification

    @property
    def best_vendors(self) -> dict[str, Best]:
        """For each attribute, among the vendors who get one copy of each photo."""
        family = self.attackers["linear"].family
        vendors = [
            attack
            for key, attack in self.attackers.items()
            if attack.family == family and key not in AVERAGING
        ]
        others = {name: _best(other.attackers.values()) for name, other in self.also.items()}
        return {self.setup.sensitive: _best(vendors)} | others


def evidence_for(patch: Patch) -> Evidence | None:
    """An audit is shown for the very patch that it was run on, and for no other."""
    report = _reports().get(patch.digest)
    return msgspec.convert(report, Evidence) if report else None


def draw_evidence(evidence: Evidence, title: str) -> dict[str, str]:
    """The `src` of each picture that the audit has the figures for."""
    report = _reports()[evidence.setup.patch_sha256]
    pictures: dict[str, Callable[[], bytes]] = {
        "population": lambda: population.draw_population({title: report}),
        "attention": lambda: population.draw_attention(report),
    }
    return {key: data_uri(draw(), "image/png") for key, draw in pictures.items() if report.get(key)}


@cache
def _reports() -> dict[str | None, population.Audit]:
    reports = (msgspec.json.decode(path.read_bytes()) for path in FOLDER.glob("*.json"))
    return {report["setup"]["patch_sha256"]: report for report in reports}


def _best(attacks: Collection[Attack]) -> Best:
    return Best(
        max(attacks, key=lambda attack: attack.clean.value),
        max(attacks, key=lambda attack: attack.patched.value),
    )
