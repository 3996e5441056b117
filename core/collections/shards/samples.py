"""What the forms of shard have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, Generic, Protocol, TypeVar

from briarpatch.collections.screening import Screen

Rest = TypeVar("Rest")


@dataclass(frozen=True)
class Sample(Generic[Rest]):
    """Photos, and everything that is kept or left out with them."""

    screen: Screen
    rest: Rest
    """What the shard needs in order to write it."""


class Shard(Protocol[Rest]):
    def samples(self) -> Iterator[Sample[Rest]]:
        """Raises `PhotoError` if the shard is damaged, which may show only at its end."""

    def write(self, samples: Iterable[Sample[Rest]], target: BinaryIO) -> None:
        """Write some of this shard's samples, in their order, to a stream that may not seek."""
