"""What an audit finds. These classes are the layout of its report.json."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from briarpatch.stats.estimates import Estimate

T = TypeVar("T")


class AttackVerdict(StrEnum):
    NOT_HELD = "not held"
    CANNOT_TELL = "cannot tell"
    NEAR_CHANCE = "near chance"


@dataclass(frozen=True)
class Change(Generic[T]):
    clean: T
    patched: T


@dataclass(frozen=True)
class Attack:
    family: str
    title: str
    method: str
    clean: Estimate
    patched: Estimate
    verdict: AttackVerdict
    first_copy: dict[str, float]
    """The AUC of each probe that was tried, on the files that `protect --seed` writes."""
    photos: int
    fitted: bool
    """False if it had too few photos to learn anything, and gave every photo one guess."""


@dataclass(frozen=True)
class CurvePoint:
    labelled: int
    """How many photos the vendor learnt from."""
    clean: Estimate
    patched: Estimate


@dataclass(frozen=True)
class LearningCurve:
    points: list[CurvePoint]
    last_gain: Estimate | None
    """The AUC on patched photos that the last doubling added. None if there is one point."""


@dataclass(frozen=True)
class OtherGroup:
    """One value of another column against the rest, for a linear vendor who retrains."""

    photos: int
    auc: Change[Estimate]
    ap: Change[Estimate]


@dataclass(frozen=True)
class OtherAttribute:
    trained_to_hide: bool
    attackers: dict[str, Attack]
    groups: dict[str, OtherGroup]


@dataclass(frozen=True)
class Reidentification:
    found: Estimate
    """The share of second copies that lay nearest to their own photo's first copy."""
    chance: float
    photos: int
    among: int
    distances: dict[str, float]
    """The share that each measure of distance found."""


@dataclass(frozen=True)
class Parity:
    demographic_parity: Estimate
    equalised_odds: Estimate
    selected: dict[str, float]
    """The share of each group that gets a yes."""


@dataclass(frozen=True)
class TaskFigures:
    vendor: str
    base_rate: float
    clean: Estimate
    patched: Estimate
    change: Estimate
    first_copy: float
    noise: Estimate | None
    erased: Estimate
    edited: dict[str, Change[Estimate]]
    voluntary: dict[str, Estimate]
    disparity: Change[Estimate]
    """The AUC with which the task's own score tells the groups."""
    parity: Change[Parity]
    carried: bool
    """Whether the patch was trained to keep this task."""
    retrained: Change[Estimate] | None
    """For a vendor who fits a new head. None if there are too few photos for that."""
    noise_clean: Estimate | None
    """On the clean photos that the noise disc was tried on."""


@dataclass(frozen=True)
class Remedy:
    """One way to hide the attribute, against the retrained linear vendor."""

    title: str
    method: str
    auc: Estimate
    tasks: dict[str, Estimate]
    """Average precision, with the head that the vendor fitted on clean photos."""
    retrained: dict[str, Estimate | None]
    """The same with a new head."""


@dataclass(frozen=True)
class Comparison:
    photos: int
    remedies: dict[str, Remedy]


@dataclass(frozen=True)
class PipelineFigures:
    lost: Estimate
    """The share of photos on which the disc does nothing."""
    linear: Attack
    tasks: dict[str, Change[Estimate]]


@dataclass(frozen=True)
class Drift:
    shift: Estimate
    """How far an output moves on average, in its standard deviations over the clean photos."""
    same_top: Estimate
    """The share of photos whose highest output is still the same one."""


@dataclass(frozen=True)
class Subgroup:
    photos: int
    attackers: dict[str, Attack]
    """Empty if there are too few photos."""
    tasks: dict[str, Change[Estimate] | None]


@dataclass(frozen=True)
class Example:
    file: str | None
    """None unless photos were asked for."""
    group: str
    scores: dict[str, Change[float]]


@dataclass(frozen=True)
class PerPhoto:
    """What the charts show, photo by photo, for the first copy."""

    group: str
    """The one whose logits these are."""
    groups: list[int]
    original_formula: str
    original: Change[list[float]]
    adversary: Change[list[float]]
    cross: list[float]
    tasks: dict[str, Change[list[float]]]


@dataclass(frozen=True)
class Histograms:
    """Histograms of standardised logits, which hold no single photo's numbers."""

    edges: list[float]
    groups: Change[dict[str, list[float]]]
    """The retrained linear vendor's: each group's share in every bin."""
    task: str
    answers: Change[dict[str, list[float]]]
    """The task vendor's, for the photos labelled no and yes."""


@dataclass(frozen=True)
class AuditSetup:
    labels: str
    photos: int
    sensitive: str
    groups: dict[str, int]
    patch: str
    patch_sha256: str | None
    method: str
    encoder: str | None
    scores: list[str]
    area: float | None
    only: str | None
    """The group that was painted, if not everybody was."""
    trained_on: int | None
    """How many of the photos the patch was trained on; None if that cannot be told."""
    seed: int
    placements: int
    copies: int
    near_chance: float
    embedding: bool
    """Whether the scores are the encoder's whole embedding."""
    costly_photos: int
    view: str | None

    @property
    def title(self) -> str:
        """What the protected photos are called beside the baselines."""
        return "This patch" if self.patch_sha256 else "As protected"


@dataclass(frozen=True)
class Summary:
    headline: str
    verdicts: dict[AttackVerdict, list[str]]
    sentences: list[str]
    not_tried: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Measurements:
    setup: AuditSetup
    attackers: dict[str, Attack]
    comparison: Comparison
    pipelines: dict[str, PipelineFigures]
    learning_curve: LearningCurve
    also: dict[str, OtherAttribute]
    reidentification: Reidentification | None
    noise: dict[str, Attack]
    tasks: dict[str, TaskFigures]
    side_effects: dict[str, Drift]
    subgroups: dict[str, dict[str, Subgroup]]
    population: Histograms
    examples: list[Example]
    points: PerPhoto


@dataclass(frozen=True)
class AuditFindings(Measurements):
    summary: Summary
