"""Decide what may travel with the photos: in a shard, in a labels file, or beside them.

Only what is known to be harmless is copied. `contents` tells that by content, `rules` by a field's
name, and a `Screen` applies both to one sample.
"""

from briarpatch.collections.screening.rules import Field, FieldRules
from briarpatch.collections.screening.screen import Member, Screen

__all__ = ["Field", "FieldRules", "Member", "Screen"]
