"""Moved to `check.api`."""

from briarpatch.collections.check.api import CheckReport, check_files

__all__ = ["CheckReport", "check_files"]
