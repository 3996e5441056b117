"""The options of a sweep. They are light enough for `--help` to import."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from briarpatch.audit.options import MOST_PLACEMENTS
from briarpatch.options import REQUIRED, option
from briarpatch.options.shared import LabelOptions
from briarpatch.training.options import RUN, ScoreChoice

_RUNS = "the runs"


class SweepOptions(ScoreChoice, LabelOptions):
    output: Path = option(
        REQUIRED, "the folder for the runs and the report", flag="-o --out", metavar="DIR"
    )
    method: Any = option(
        None,
        "sweep only this one, named as in train (default: adaptive and universal)",
        group=_RUNS,
    )
    lambdas: Mapping[str, Any] | None = option(None)
    """A method's name to its values of λ."""
    scatter: float | None = option(None, "universal only (default: as in train)", group=_RUNS)
    repeats: int = option(3, "patches at each λ, with seeds from 0", low=1, high=100, group=_RUNS)
    steps: int | None = option(None, "per run (default: as in train)", low=1, group=_RUNS)
    batch_size: int | None = option(None, "per step (default: as in train)", group=_RUNS)
    placements: int = option(
        1,
        "how often each patch is tried on each test photo",
        low=1,
        high=MOST_PLACEMENTS,
        group=_RUNS,
    )
    dry_run: bool = option(False, "tell the expected time, and stop", group=RUN)
    cluster: str | None = option(
        None, "start a Dask cluster here, or join one", metavar="local|ADDRESS", group=RUN
    )
    workers: int | None = option(None, "how many runs the cluster trains at once", low=1, group=RUN)
