"""The failures that a user can cause and mend. Their messages are shown as they are."""

__all__ = ["BriarPatchError", "PhotoError"]


class BriarPatchError(Exception):
    """An input cannot be used. The message names it and the cause."""


class PhotoError(BriarPatchError):
    """One photo cannot be protected; others may still be."""
