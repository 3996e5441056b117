"""The options of `probe_patch`. They are light enough for `--help` to import."""

from pathlib import Path

from briarpatch.options import REQUIRED, option
from briarpatch.training.options import MethodOptions

FEWEST_CANARIES, MOST_CANARIES = 20, 600


class ProbeOptions(MethodOptions):
    output: Path = option(
        REQUIRED, "the folder for the patch and the report", flag="-o --out", metavar="DIR"
    )
    canaries: int | None = option(
        None,
        f"how many of the photos (default: a third, up to {MOST_CANARIES})",
        low=FEWEST_CANARIES,
    )
