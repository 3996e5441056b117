"""What a user can choose about the experiment."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from briarpatch.canary.tables.options import CanaryOptions
from briarpatch.errors import BriarPatchError
from briarpatch.options import option

Setting = Literal["vanilla", "dp", "noisy", "filtered"]

_SYNTHESIZER = "the synthesizer"
CLIP = 2.0
"""The greatest norm of one row's gradient under DP-SGD, as in the post."""


@dataclass(frozen=True)
class Regime:
    """One of the post's four ways to train and sample, which the user knows as settings."""

    title: str
    noise: float | None
    """The noise multiplier of DP-SGD, or None to train without it."""
    learning_rate: float
    filtered: bool = False


class ExperimentOptions(CanaryOptions):
    output: Path | None = option(
        None, "where to write the report", flag="-o --out", metavar="DIR", flag_required=True
    )
    settings: tuple[Setting, ...] = option(
        get_args(Setting), "which to try", metavar="A,B", commas=True, group=_SYNTHESIZER
    )
    steps: int = option(1000, "batches to train on", low=1, group=_SYNTHESIZER)
    trials: int = option(100, "how often each setting generates", low=1, group=_SYNTHESIZER)
    rows: int = option(5000, "rows in a trial", low=1, group=_SYNTHESIZER)
    little_noise: float = option(
        0.001, "the noise multiplier of dp and filtered", low=1e-4, high=100, group=_SYNTHESIZER
    )
    much_noise: float = option(
        2.0, "the noise multiplier of noisy", low=1e-4, high=100, group=_SYNTHESIZER
    )
    write_synthetic: bool = option(
        False, "also write DIR/synthetic-SETTING.csv", group=_SYNTHESIZER
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.write_synthetic and self.output is None:
            raise BriarPatchError("`write_synthetic=True` needs a folder as `output=...`")

    @property
    def regimes(self) -> dict[str, Regime]:
        known = {
            "vanilla": Regime("Vanilla", None, 0.02),
            "dp": Regime("DP", self.little_noise, 0.02),
            "filtered": Regime("Filtered DP", self.little_noise, 0.02, filtered=True),
            "noisy": Regime("Noisy DP", self.much_noise, 0.005),
        }
        chosen = self.settings or known
        return {name: known[name] for name in get_args(Setting) if name in chosen}
