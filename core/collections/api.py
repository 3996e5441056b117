"""Moved to `protect.api`."""

from briarpatch.collections.protect.api import BatchReport, protect_files

__all__ = ["BatchReport", "protect_files"]
