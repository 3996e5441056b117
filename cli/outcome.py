"""How a command ends: its warnings, and its exit status."""

from collections.abc import Iterable

from briarpatch.cli.bars import print_error
from briarpatch.cli.wording import with_flags

DONE = 0
UNFINISHED = 1
"""Some inputs failed, or a test was inconclusive."""
WRONG_USAGE = 2
ANSWER_IS_NO = 3
"""The work was done, and a disc does not hold, a patch failed, or a leak was found."""
INTERRUPTED = 130
BROKEN_PIPE = 141


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print_error(f"Warning: {with_flags(warning)}")
