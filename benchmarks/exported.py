"""The exported model's size and speed at each precision."""

import argparse
from functools import partial

import numpy as np
from timing import duration, median_seconds, print_header, print_row

from briarpatch.export.onnx.model import build_model
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends.onnx_runtime import Session

SIDE = 256


def time_patch(name: str) -> None:
    patch, rng = Patch.load(name), np.random.default_rng(0)
    inputs = {
        "image": rng.integers(0, 256, (1, SIDE, SIDE, 3), np.uint8),
        "draw": rng.random((1, 3), np.float32),
    }
    if patch.card.noise:
        inputs["noise"] = rng.standard_normal((1, patch.card.noise), np.float32)
    models = {p: build_model(patch, precision=p).SerializeToString() for p in ("fp32", "int8")}
    runs = [partial(Session(Graph(m), {}, 1).run, inputs, "protected") for m in models.values()]
    times = median_seconds(*runs, rounds=25)
    for (precision, model), time in zip(models.items(), times, strict=True):
        size = f"{len(model) / 1e6:.1f} MB"
        print_row(name, precision, size, duration(time), f"{times[0] / time:.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patch", metavar="FILE", nargs="+", default=["adaptive", "carrier"])
    print_header("Patch", "ONNX model", "Size", f"A {SIDE} px photo on one core", "Speed-up")
    for name in parser.parse_args().patch:
        time_patch(name)


if __name__ == "__main__":
    main()
