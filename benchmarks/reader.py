"""Times the light reader on one core, and measures what int8 does to its scores.

The photos come from BRIARPATCH_DATA.
"""

from functools import partial

import numpy as np
from shared import FAIRFACE, skip_without_data
from timing import duration, median_seconds, print_header, print_row

from briarpatch.arrays import Floats, Pixels
from briarpatch.patch import Patch
from briarpatch.patch.backends.light_reader import LightReader
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos import Photo

PHOTOS, BATCH = 400, 8


def scores(session: Session, step: int, views: Pixels) -> Floats:
    return np.concatenate(
        [session(part, "scores")[0] for part in np.split(views, len(views) // step)]
    )


def main() -> None:
    skip_without_data()
    patch = Patch.load("carrier")
    paths = sorted((FAIRFACE / "images").rglob("*.jpg"))[:PHOTOS]
    views = np.stack([Photo.open(path).view(patch.card.fed_preprocessing) for path in paths])
    assert patch.fast_encoder
    exact, int8 = (
        Session(graph, patch.weights(graph), threads=1)
        for graph in (patch.feeder, patch.fast_encoder)
    )
    readers = {
        "ONNX Runtime, float32": partial(scores, exact, 1),
        "ONNX Runtime, int8": partial(scores, int8, 1),
        f"The same in batches of {BATCH}": partial(scores, int8, BATCH),
        "Our kernels": LightReader(patch),
    }
    times = median_seconds(*(partial(read, views[:BATCH]) for read in readers.values()), rounds=31)
    answers = [read(views) for read in readers.values()]
    print_header("Reader", "A photo", "Speed-up", "Error")
    for title, seconds, answer in zip(readers, times, answers, strict=True):
        error = np.sqrt(np.square(answer - answers[0]).mean()) / answers[0].std()
        print_row(title, duration(seconds / BATCH), f"{times[0] / seconds:.2f}×", f"{error:.2f}")


if __name__ == "__main__":
    main()
