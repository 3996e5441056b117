import pytest

from briarpatch.collections.video import check_clip, protect_clip
from briarpatch.protecting.one_photo import shared_kit


@pytest.fixture
def protect_one():
    """Returns the protected copy's path, and what was done."""

    def run(path, patch="adaptive", **options):
        copy = path.with_stem(f"{path.stem}-protected")
        with path.open("rb") as source, copy.open("wb") as target:
            protector, options = (
                shared_kit([patch]),
                {"seed": 0, "avoid_faces": False} | options,
            )
            return copy, protect_clip(source, target, path.name, protector, **options)

    return run


@pytest.fixture
def check_one():
    def run(path, patch="adaptive"):
        with path.open("rb") as source:
            return check_clip(source, path.name, shared_kit([patch]))

    return run
