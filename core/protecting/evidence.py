"""What users are told of a patch: in plain words, and in figures."""

from collections.abc import Sequence

from briarpatch.patch import Patch
from briarpatch.patch.card import NEAR_CHANCE, auc_keys
from briarpatch.patch.published import measured


def plain_words(patches: Sequence[Patch], *, kept_metadata: bool | None = None) -> list[str]:
    """What the discs do and do not do. The last line, on metadata, is left out for None."""
    cards = [patch.card for patch in patches]
    disc, works, does, it = (
        ("disc", "works", "does", "It") if len(cards) == 1 else ("discs", "work", "do", "They")
    )
    targets = _listed([card.target for card in cards])
    hidden = _listed([name for card in cards for name in card.attributes])
    lines = [
        f"The {disc} {works} against {targets}, making {hidden} harder to tell from the numbers "
        "that come out.",
        f"{it} {does} nothing against other models, on a site whose model you do not know, or "
        "against anyone who looks at the photo.",
        *(f"It is meant only for photos where {c.sensitive} is {c.only}." for c in cards if c.only),
        *filter(None, map(_shortfall, patches)),
    ]
    if any(card.needs_the_grid for card in cards):
        lines.append("Any crop ends the effect, so crop first and protect last.")
    else:
        lines.append(f"A crop that cuts the {disc} off ends the effect.")
    if kept_metadata is not None:
        fate = "kept, as you asked" if kept_metadata else "removed"
        lines.append(f"The location and other metadata were {fate}.")
    return lines


def _shortfall(patch: Patch) -> str | None:
    if patch.card.is_weak:
        return f"{patch.name} hid almost nothing when it was measured."
    if measured(patch).figures.get("patched_auc", 0) > NEAR_CHANCE:
        return (
            f"When {patch.name} was measured, it hid only part: {patch.card.sensitive} could "
            "still be told for many photos."
        )
    return None


def notice(patch: Patch) -> str:
    """What everybody who uses this patch must be told."""
    return "\n".join(plain_words([patch]))


def _listed(names: list[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def what_was_measured(patch: Patch) -> str:
    card, measurement = patch.card, measured(patch)
    figures = measurement.figures
    if not {"photos", "clean_auc", "patched_auc"} <= figures.keys():
        return "This patch holds no measurement of what it hides. Run briarpatch audit to get one."
    guesses = [
        f"{attribute} with AUC {figures[f'clean_{key}']:.2f} without the disc and "
        f"{figures[f'patched_{key}']:.2f} with it"
        for attribute, key in auc_keys(card.attributes).items()
        if f"patched_{key}" in figures
    ]
    tasks = [
        f"; its average precision for {task} goes from {clean:.2f} to {patched:.2f}"
        for task in card.task_names
        if (clean := figures.get(f"clean_ap:{task}")) is not None
        and (patched := figures.get(f"patched_ap:{task}")) is not None
    ]
    return (
        f"Measured on {measurement.on}: a vendor who fits a linear model "
        f"to the {card.output} of {card.model_name} guesses "
        f"{', and '.join(guesses)} (0.50 is chance){''.join(tasks)}."
    )
