"""Moved to `workers.pool`."""

from briarpatch.collections.workers.pool import LOOPBACK, open_pool

__all__ = ["LOOPBACK", "open_pool"]
