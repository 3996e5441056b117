"""An audit with every attacker, beside one float32 pass of Transformers over its photos."""

import argparse
import csv
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import torch
from PIL import Image
from shared import FAIRFACE, skip_without_data
from timing import duration, print_header, print_row
from transformers import AutoImageProcessor, AutoModel

from briarpatch import BriarPatchError, audit_patch
from briarpatch.audit.options import COSTLY_SHARE
from briarpatch.patch import Patch

BATCH = 16


def first_rows(count: int | None, path: Path) -> list[Path]:
    """Write that much of test.csv to `path`, and return its photos."""
    with (FAIRFACE / "test.csv").open(newline="") as source, path.open("w", newline="") as copy:
        heading, *rows = csv.reader(source)
        csv.writer(copy).writerows([heading, *rows[:count]])
    return [FAIRFACE / row[0] for row in rows[:count]]


def seconds_to_audit(labels: Path, photos: int, patch: str) -> tuple[float, float]:
    """From opening the patch to the written report, and the part of that spent on encoding."""
    heard: defaultdict[str, list[float]] = defaultdict(list)
    started = time.perf_counter()
    audit_patch(
        labels,
        sensitive="gender",
        tasks=["age_40_plus", "age=20-29"],
        also="race",
        by="race",
        transfer="timm:mobilenetv3_small_100.lamb_in1k",
        patch=patch,
        images=FAIRFACE,
        output=labels.parent,
        # The default on all of test.csv. Left to itself, an audit gives a subset a larger share.
        costly_photos=round(COSTLY_SHARE * photos),
        progress=lambda news: heard[news.stage].append(time.perf_counter()),
    )
    return time.perf_counter() - started, heard["Encoding"][-1] - heard["Encoding"][0]


def seconds_for_one_pass(photos: list[Path], name: str) -> float:
    """With the model already loaded and warm."""
    model, prepare = AutoModel.from_pretrained(name), AutoImageProcessor.from_pretrained(name)

    @torch.inference_mode()
    def embed(paths: list[Path]) -> None:
        model(**prepare([Image.open(path) for path in paths], return_tensors="pt"))

    embed(photos[:BATCH])
    started = time.perf_counter()
    for start in range(0, len(photos), BATCH):
        embed(photos[start : start + BATCH])
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, help="only the first N (default: all 1,226)")
    parser.add_argument("--patch", default="carrier", help="one for an hf: encoder")
    args = parser.parse_args()
    skip_without_data()
    encoder = Patch.load(args.patch).card.encoder.removeprefix("hf:")
    with tempfile.TemporaryDirectory() as folder:
        photos = first_rows(args.photos, labels := Path(folder, "labels.csv"))
        one_pass = seconds_for_one_pass(photos, encoder)
        try:
            ours, encoding = seconds_to_audit(labels, len(photos), args.patch)
        except BriarPatchError as error:  # such as too few photos of one race
            parser.error(str(error))
    print_header("Photos", "The audit", "Of which encoding", "One pass", "The audit, in passes")
    times = map(duration, (ours, encoding, one_pass))
    print_row(f"{len(photos):,}", *times, f"{ours / one_pass:.1f}")


if __name__ == "__main__":
    main()
