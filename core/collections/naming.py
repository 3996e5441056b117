"""Moved to `outputs.naming`."""

from briarpatch.collections.outputs.naming import has_photo_suffix

__all__ = ["has_photo_suffix"]
