"""How thorough an audit is. It is light enough for `--help` to import."""

from dataclasses import dataclass

AVERAGED_COPIES = 5


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    placements: int = 3
    by: tuple[str, ...] = ()
    person: str | None = None
    transfer: str | None = None
    examples: int = 4
    max_photos: int = 5000
    workers: int | None = None

    @property
    def seeds(self) -> range:
        """One for each protected copy. The placements are the first few of them."""
        return range(self.seed, self.seed + max(self.placements, AVERAGED_COPIES))
