"""The findings in plain words."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from briarpatch.audit.findings import (
    AttackVerdict,
    LearningCurve,
    Measurements,
    OtherAttribute,
    PipelineFigures,
    Reidentification,
    Subgroup,
    Summary,
    TaskFigures,
)
from briarpatch.patch.card import NEAR_CHANCE
from briarpatch.stats.cohort import FEW_IN_A_GROUP, Cohort
from briarpatch.stats.estimates import FEW_PHOTOS, Estimate

HEADLINES = {
    AttackVerdict.NEAR_CHANCE: "A retrained linear vendor was held near chance on {}",
    AttackVerdict.NOT_HELD: "A retrained linear vendor still tells {}",
    AttackVerdict.CANNOT_TELL: (
        "These photos do not settle whether a retrained linear vendor tells {}"
    ),
}
NOT_TRIED = {
    "person": "an attacker who averages one person's photos (needs --person, and people who recur)",
    "transfer": "an attacker who uses another encoder (needs --transfer)",
    "tokens": "a vendor who pools the patch tokens outside the disc (needs a transformer, in a "
    "patch file that gives its tokens)",
    "also": "a vendor who wants another attribute (needs --also)",
    "uncarried": "a task that the patch was not trained to keep (needs another --task, or --also)",
}
NEED_A_PATCH = "attackers who find the disc, read it or paint it out (they need the patch)"
NEED_PHOTOS = "edited photos, and attackers who have the pixels (they need the photos)"


def summarise(found: Measurements, warnings: list[str]) -> Summary:
    setup, attackers, tasks, also = found.setup, found.attackers, found.tasks, found.also
    verdicts = {
        v: [key for key, each in attackers.items() if each.verdict is v] for v in AttackVerdict
    }
    linear, winners = attackers["linear"], len(verdicts[AttackVerdict.NOT_HELD])
    headline = HEADLINES[linear.verdict].format(setup.sensitive) + "."
    unsettled = len(verdicts[AttackVerdict.CANNOT_TELL])
    if winners or unsettled:
        headline += f" {winners} of {len(attackers)} attacks got through"
        headline += f", and for {unsettled} it is not settled." if unsettled else "."
    sentences = [
        f"That vendor's AUC is {with_interval(linear.patched)} on patched photos and "
        f"{linear.clean.value:.2f} on clean ones. Chance is 0.50.",
        *(_on_a_task(name, task, bool(setup.patch_sha256)) for name, task in tasks.items()),
        *_on_pipelines(found.pipelines),
        *_on_more_photos(found.learning_curve),
        *(_on_another_attribute(column, each) for column, each in also.items()),
        *([_on_linking(found.reidentification)] if found.reidentification else []),
    ]
    if setup.only is not None:
        sentences.append(f"The patch is meant for {setup.only} alone, so nobody else was painted.")
    for column, values in found.subgroups.items():
        sentences += _on_subgroups(column, values)
    if linear.clean.low <= NEAR_CHANCE:
        warnings = [
            *warnings,
            f"Even the clean {'embedding' if setup.embedding else 'scores'} may not tell "
            f"{setup.sensitive} well: AUC {with_interval(linear.clean)}, which may be under "
            f"{NEAR_CHANCE}. A low figure is then no credit to the patch.",
        ]
    tried = set(attackers) | ({"also", "uncarried"} if also else set())
    if not all(task.carried for task in tasks.values()):
        tried.add("uncarried")
    if not setup.patch_sha256:
        tried |= {"tokens", "uncarried"} | (set() if setup.encoder else {"transfer"})
    not_tried = [words for key, words in NOT_TRIED.items() if key not in tried]
    if not setup.patch_sha256:
        not_tried.append(NEED_A_PATCH if setup.encoder else NEED_PHOTOS)
    return Summary(headline, verdicts, sentences, not_tried, warnings)


def with_interval(figure: Estimate) -> str:
    words = f"{figure.value:z.2f} (95% interval {figure.low:z.2f} to {figure.high:z.2f})"
    return words.replace("-", "−")


def roster_warnings(trained_on: int | None, photos: int) -> list[str]:
    if trained_on is None:
        return [
            "It cannot be told whether the patch was trained on these photos: no roster of its "
            "training photos lies beside it. If it was, the figures flatter it."
        ]
    return [
        f"{trained_on:,} of these {photos:,} photos were used in training, so the "
        "figures may be too good. Use photos that training never saw."
    ] * bool(trained_on)


def size_warnings(cohort: Cohort) -> list[str]:
    return [
        "There are too few photos to conclude that any attacker failed. That takes "
        f"{FEW_PHOTOS} different photos or people, with {FEW_IN_A_GROUP} in every group. Here "
        f"there are {cohort.sizes.sum()}, with {cohort.sizes.min()} in the smallest."
    ] * cohort.is_small


def _on_pipelines(pipelines: Mapping[str, PipelineFigures]) -> Iterator[str]:
    if whole := [each for key, each in pipelines.items() if key != "cropped"]:
        worst = max(whole, key=lambda each: each.lost.value)
        which = f" ({worst.linear.title})" if worst.lost.value else ""
        yield (
            f"On {worst.linear.photos:,} photos of ordinary shapes, the disc did nothing on "
            f"{worst.lost.value:.1%} through the worst of {len(whole)} owners' pipelines{which}, "
            f"and on {pipelines['cropped'].lost.value:.0%} after a crop."
        )


def _on_a_task(name: str, task: TaskFigures, has_patch: bool) -> str:
    words = (
        f"Average precision for {name} went from {task.clean.value:.2f} to "
        f"{task.patched.value:.2f}, a change of {with_interval(task.change)}. "
        f"Guessing gives {task.base_rate:.2f}, and erasure by the data owner would keep "
        f"{task.erased.value:.2f}."
    )
    if has_patch and not task.carried:
        words += " The patch was not trained to keep this task."
    if not task.carried and task.retrained:
        words += f" A vendor who retrains gets {task.retrained.patched.value:.2f}."
    return words


def _on_more_photos(curve: LearningCurve) -> Iterator[str]:
    if curve.last_gain is None:
        return
    half, whole = curve.points[-2:]
    outlook = "It is still rising, so a vendor with more photos will probably find more."
    if curve.last_gain.low <= 0:
        outlook = "These photos show no clear rise, and a vendor with more was not tried."
    yield (
        f"The linear vendor's AUC is {half.patched.value:.2f} with {half.labelled:,} labelled "
        f"photos and {whole.patched.value:.2f} with {whole.labelled:,}. {outlook}"
    )


def _on_another_attribute(column: str, found: OtherAttribute) -> str:
    best = max(found.attackers.values(), key=lambda attack: attack.patched.value)
    precisions = [group.ap for group in found.groups.values()]
    return (
        f"The patch was trained to hide {column}. "
        * found.trained_to_hide
        + f"The better of two vendors tells {column} with AUC {with_interval(best.patched)}, "
        f"{best.verdict}, against {best.clean.value:.2f} on clean photos. As a task, its mean "
        f"average precision went from {fmean(ap.clean.value for ap in precisions):.2f} to "
        f"{fmean(ap.patched.value for ap in precisions):.2f}, and guessing gives "
        f"{1 / len(precisions):.2f}."
    )


def _on_linking(linking: Reidentification) -> str:
    found = linking.found
    return (
        f"A vendor matched {found.value:.1%} of second copies (95% interval {found.low:.1%} to "
        f"{found.high:.1%}) to the first copy of the same photo, among {linking.among:,} photos. "
        f"Guessing matches {linking.chance:.2%}."
    )


def _on_subgroups(column: str, values: Mapping[str, Subgroup]) -> Iterator[str]:
    exposed = [
        name
        for name, subgroup in values.items()
        if any(attack.verdict is AttackVerdict.NOT_HELD for attack in subgroup.attackers.values())
    ]
    if exposed:
        yield f"By {column}, a vendor was not held for: {', '.join(exposed)}."
    if small := [name for name, subgroup in values.items() if not subgroup.attackers]:
        yield f"By {column}, there were too few photos to try: {', '.join(small)}."
