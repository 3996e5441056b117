"""Values that look like a column's own and do not occur in it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice, product

import numpy as np

from briarpatch.canary.values import mask, meaning, number

Measure = Callable[[str], float | None]

MOST_CANDIDATES = 10_000
MOST_DRAWS = 50_000
MASKS_TO_TRY = 10
VALUES_TO_INSPECT = 2000
MOSTLY = 0.95
"""Placeholders such as `NA` do not stop a column from being one of numbers or dates."""
DAYS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%d/%m/%y",
    "%m/%d/%y",
)
TIMES = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ")


def unseen_values(cells: Sequence[str], wanted: int, rng: np.random.Generator) -> list[str]:
    """In random order, in the commonest format with room for `wanted`, or else the roomiest.

    A format is a mask such as `Aaa-99`, with the characters that the column has at each place in
    it. Numbers and dates stay valid, and inside the column's range.
    """
    values = sorted(set(filter(str.strip, cells)))
    formats = defaultdict(list)
    for value in values:
        formats[mask(value)].append(value)
    fits, seen = _range_check(values), set(map(meaning, values))
    roomiest: list[str] = []
    for examples in sorted(formats.values(), key=len, reverse=True)[:MASKS_TO_TRY]:
        different = {meaning(value): value for value in _spellings(examples, rng)}
        unseen = (value for key, value in different.items() if key not in seen and fits(value))
        roomiest = max(roomiest, list(islice(unseen, MOST_CANDIDATES)), key=len)
        if len(roomiest) >= wanted:
            break
    return roomiest


def _spellings(examples: list[str], rng: np.random.Generator) -> Iterator[str]:
    places = [sorted(set(characters)) for characters in zip(*examples, strict=True)]
    if math.prod(map(len, places)) <= MOST_DRAWS:
        every = list(product(*places))
        return ("".join(every[index]) for index in rng.permutation(len(every)))
    drawn = np.stack([rng.choice(characters, MOST_DRAWS) for characters in places], axis=1)
    return map(str, drawn.view(f"U{len(places)}")[:, 0])


def _range_check(values: list[str]) -> Callable[[str], bool]:
    measures: list[Measure] = [number, *(partial(_moment, d + t) for d in DAYS for t in TIMES)]
    sample = values[:: 1 + len(values) // VALUES_TO_INSPECT]
    for measure in measures:
        if sample and measure(sample[len(sample) // 2]) is not None:
            known = [size for size in map(measure, sample) if size is not None]
            if len(known) >= MOSTLY * len(sample):
                return partial(_is_between, measure, min(known), max(known))
    return lambda _: True


def _is_between(measure: Measure, low: float, high: float, value: str) -> bool:
    return (size := measure(value)) is not None and low <= size <= high


def _moment(layout: str, text: str) -> float | None:
    try:
        return (datetime.strptime(text, layout) - datetime.min).total_seconds()
    except ValueError:
        return None
