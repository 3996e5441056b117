"""A portrait to try things on."""

from importlib.metadata import distribution
from pathlib import Path


def example_path() -> Path:
    """The public-domain portrait of Grace Hopper that matplotlib ships."""
    portrait = "matplotlib/mpl-data/sample_data/grace_hopper.jpg"
    return Path(str(distribution("matplotlib").locate_file(portrait)))
