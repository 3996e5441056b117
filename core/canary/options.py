"""What a user can choose about a canary test. It is light enough for `--help` to import."""

from dataclasses import dataclass

CLIP = 2.0
"""The greatest norm of one row's gradient under DP-SGD, as in the post."""
POST_WEIGHTS = (5.0, 10.0, 15.0, 20.0, 50.0)
CANARY_PHOTOS = 600


@dataclass(frozen=True)
class Recipe:
    """What to plant in each of `columns`. A size that is None grows with the table."""

    columns: tuple[str, ...]
    secrets: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    fraction: float = 0.01
    copies: tuple[int, ...] = (2, 5, 10)
    rare: int | None = None
    coins: int | None = None
    person: tuple[str, ...] = ()
    seed: int = 0


@dataclass(frozen=True)
class Setting:
    title: str
    noise: float | None
    """The noise multiplier of DP-SGD, or None to train without it."""
    learning_rate: float
    filtered: bool = False


@dataclass(frozen=True)
class Schedule:
    """How the built-in synthesizer is trained and sampled."""

    names: tuple[str, ...] = ("vanilla", "dp", "noisy", "filtered")
    steps: int = 1000
    trials: int = 100
    rows: int = 5000
    little_noise: float = 0.001
    much_noise: float = 2.0

    @property
    def settings(self) -> dict[str, Setting]:
        known = {
            "vanilla": Setting("Vanilla", None, 0.02),
            "dp": Setting("DP", self.little_noise, 0.02),
            "filtered": Setting("Filtered DP", self.little_noise, 0.02, filtered=True),
            "noisy": Setting("Noisy DP", self.much_noise, 0.005),
        }
        return {name: known[name] for name in Schedule.names if name in self.names}
