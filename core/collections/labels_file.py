"""Moved to `inputs.labels_file`."""

from briarpatch.collections.inputs.labels_file import SUFFIXES

__all__ = ["SUFFIXES"]
