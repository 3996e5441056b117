"""Show the library's progress as bars on standard error."""

import sys
from typing import Any, Self, TextIO

from tqdm import tqdm

from briarpatch.cli.wording import with_flags
from briarpatch.progress import Progress

SECONDS_BETWEEN_LOG_LINES = 10


class Bars:
    """One bar at a time, for the stage that reported last."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None
        self._stage = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def __call__(self, progress: Progress) -> None:
        if not progress.stage:
            print_error(with_flags(progress.note))
            return
        if self._bar is None or progress.stage != self._stage:
            self._close()
            self._bar, self._stage = _open(progress), progress.stage
        self._bar.set_postfix_str(progress.note, refresh=False)
        self._bar.update(progress.done - self._bar.n)
        if progress.done == progress.total:
            self._close()

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def print_error(message: str) -> None:
    print_line(message, sys.stderr)


def print_line(line: str, stream: TextIO | None = None) -> None:
    """Above the bar in a terminal. In a log, `tqdm.write` would draw the bar after every line."""
    stream = stream or sys.stdout
    if stream.isatty():
        tqdm.write(line, file=stream)
    else:
        print(line, file=stream, flush=True)


def _open(progress: Progress) -> "tqdm[Any]":
    """In a log, only a stage that takes long leaves a line, and only now and then."""
    watched = sys.stderr.isatty()
    return tqdm(
        desc=progress.stage,
        initial=progress.done,
        total=progress.total,
        unit=f" {progress.unit}",
        bar_format=None if progress.total or progress.unit else "{desc}...",
        mininterval=0.2 if watched else SECONDS_BETWEEN_LOG_LINES,
        delay=0 if watched else 2,
        miniters=1,
        leave=False,
    )
