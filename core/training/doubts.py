"""What a patch's held-out figures give reason to warn about. It needs no extra."""

from briarpatch.patch.card import NEAR_CHANCE, Card, auc_keys
from briarpatch.stats.estimates import FEW_PHOTOS

TASK_LOSS_TO_REPORT = 0.1
"""In average precision, below what erasure keeps, or clean photos where that was not measured."""


def doubts(card: Card) -> list[str]:
    figures, found = card.validation, []
    if not figures:
        return []
    for attribute, key in auc_keys(card.attributes).items():
        clean, patched = figures[f"clean_{key}"], figures[f"patched_{key}"]
        if patched > NEAR_CHANCE:
            found.append(
                f"Protection failed: a retrained linear vendor still tells {attribute} with "
                f"AUC {patched:.2f} (chance is 0.50, and clean photos give {clean:.2f})."
            )
        elif clean <= NEAR_CHANCE:
            found.append(f"The clean scores hardly tell {attribute}, so there was little to hide.")
    for task in card.task_names:
        patched = figures[f"patched_ap:{task}"]
        kept, by = figures[f"clean_ap:{task}"], "clean photos give"
        if f"erased_ap:{task}" in figures:
            kept, by = figures[f"erased_ap:{task}"], "erasure would keep"
        if patched < kept - TASK_LOSS_TO_REPORT:
            found.append(
                f"The task suffers: average precision for {task} is {patched:.2f}, "
                f"where {by} {kept:.2f}."
            )
    if missed := figures.get("missed_discs"):
        found.append(
            f"`briarpatch check` missed the disc on {missed:.0f} of {figures['photos']:.0f} "
            "protected photos, so `--require-disc` will stop some photos that do have it."
        )
    if (photos := figures["photos"]) < FEW_PHOTOS:
        found.append(f"These figures come from only {photos:.0f} photos and may be far off.")
    return found
