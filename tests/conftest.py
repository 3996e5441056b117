import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("BRIARPATCH_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs the sample data: set BRIARPATCH_DATA")
    return folder


@pytest.fixture(scope="session")
def tiny_labels(tmp_path_factory):
    """With these, a tiny encoder is exported only once: that is most of a short run's time."""
    import tiny

    from briarpatch.encoders.graphs import EncoderGraphs

    export, exported = EncoderGraphs.of_encoder, {}

    def export_once(encoder):
        if encoder.spec not in (tiny.SPEC, tiny.TRANSFORMER):
            return export(encoder)
        if encoder.spec not in exported:
            exported[encoder.spec] = export(encoder)
        return exported[encoder.spec]

    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(EncoderGraphs, "of_encoder", export_once)
        yield tiny.write_labelled_photos(tmp_path_factory.mktemp("training"), 400)


@pytest.fixture(scope="session")
def tiny_patch(tiny_labels, tmp_path_factory):
    """An adaptive patch that keeps `colour` out of the tiny encoder's scores."""
    import tiny

    from briarpatch.cli.main import main

    path = tmp_path_factory.mktemp("patch") / "tiny.safetensors"
    columns = ["--sensitive", "colour", "--task", "blue"]
    options = ["--encoder", tiny.SPEC, "--steps", "120", "--batch-size", "16", "-o", str(path)]
    assert main(["train", str(tiny_labels), *columns, *options]) == 0
    return path


@pytest.fixture(scope="session")
def tiny_carrier(tiny_labels, tmp_path_factory):
    """A carrier that keeps `colour` out of the tiny transformer's embedding, and carries `blue`."""
    import tiny

    from briarpatch import train_patch

    return train_patch(
        tiny_labels,
        sensitive="colour",
        tasks="blue",
        output=tmp_path_factory.mktemp("patch") / "carrier.safetensors",
        method=tiny.carrier(),
        encoder=tiny.TRANSFORMER,
        reader=tiny.TRANSFORMER,
        area=0.35,
        steps=200,
        learning_rate=0.3,
    ).path
