"""What an audit asks of the thing that it audits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from briarpatch.arrays import Indices
from briarpatch.audit.observation import Observations, Signal
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.tables.labels import Labels


@dataclass(frozen=True)
class Survey:
    fingerprints: list[bytes]
    """Equal for photos that are the same to the encoder."""
    warnings: Sequence[str] = ()
    trained_on: int | None = None


class Subject(ABC):
    name: str
    method: str
    encoder: str | None = None
    score_names: list[str]
    embedding: bool
    """Whether the vendor gets a whole embedding, and not a few scores."""
    patch: Patch | None = None
    """The one that painted the copies, if that is known."""
    placements = 1
    """How many copies there are of every photo."""
    copies = 1
    """How many there are of those in the costly sample."""
    has_photos = False
    has_pipelines = False

    @abstractmethod
    def survey(self, labels: Labels) -> Survey:
        """A quick first look, which stops at a bad input before much time is spent."""

    @abstractmethod
    def observe(self, labels: Labels, sample: Indices) -> Observations: ...

    def observe_pipelines(self, labels: Labels) -> dict[str, Signal]:
        """The scores that each of the owners' pipelines gives, if it `has_pipelines`."""
        return {}

    def before_and_after(self, labels: Labels) -> list[tuple[Photo, Photo]]:
        """Each photo with its first copy, if it `has_photos`."""
        return []
