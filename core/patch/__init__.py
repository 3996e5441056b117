"""A patch: its file, its card, the hub weights that it borrows, and the back ends that run it."""

from briarpatch.patch.card import Card, ReaderCard
from briarpatch.patch.file import SHIPPED, Graph, Patch, PatchSource, find_patch, load_patches

__all__ = [
    "SHIPPED",
    "Card",
    "Graph",
    "Patch",
    "PatchSource",
    "ReaderCard",
    "find_patch",
    "load_patches",
]
