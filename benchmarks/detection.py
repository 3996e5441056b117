"""Counts the errors in finding a score patch's disc. benchmarks/hold.py is for carriers.

The photos come from BRIARPATCH_DATA. docs/checking.md says how a disc is found.
"""

import argparse
import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from filming import SOURCE_ENCODERS, film, frames_of, hand_held, protected
from outside_vendor import portraits
from PIL import Image
from shared import FAIRFACE, load_scorer, skip_without_data
from timing import print_header, print_row

from briarpatch.collections.video import check_clip
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Protector

FRAMES = 10

Errors = Iterator[tuple[str, int, int]]
"""A kind of error, how often it was made, and in how many tries."""


def in_photos(protector: Protector, paths: list[Path]) -> Errors:
    preprocessing, edits = protector.patch.card.preprocessing, load_scorer().DEGRADATIONS

    def has_disc(photo: Photo) -> bool:
        region = preprocessing.region(*photo.size)
        return bool(protector.detector.find(photo.view(preprocessing), region))

    for photo in map(Photo.open, paths):
        yield "Found in a photo that has none", has_disc(photo), 1
        protector.protect(photo, seed=0)
        written = Image.open(io.BytesIO(photo.encode()))
        for name, edit in edits.items():
            title = "Missed as written" if name == "none" else f"Missed after `{name}`"
            yield title, not has_disc(Photo.from_image(edit(written))), 1


def in_clips(protector: Protector, paths: list[Path]) -> Errors:
    def frames_with_disc(clip: bytes) -> int:
        return check_clip(io.BytesIO(clip), "the clip", Kit.of([protector])).states["holds"]

    codecs = list(SOURCE_ENCODERS)
    for number, path in enumerate(paths):
        clip = film(hand_held(Image.open(path), FRAMES, number), codecs[number % len(codecs)])
        yield "Found in a frame that has none", frames_with_disc(clip), FRAMES
        copy = protected(clip, protector)
        yield "Missed in a frame as written", FRAMES - frames_with_disc(copy), FRAMES
        upload = film((frame.to_ndarray(format="rgb24") for frame in frames_of(copy)), crf="28")
        yield "Missed in a frame at CRF 28", FRAMES - frames_with_disc(upload), FRAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=Path, default=FAIRFACE / "test.csv")
    parser.add_argument("--patch", nargs="+", default=["adaptive", "universal"])
    parser.add_argument("--photos", type=int, help="default: all")
    parser.add_argument("--clips", type=int, default=60)
    args = parser.parse_args()
    skip_without_data()
    paths = portraits(args.labels)
    for name in args.patch:
        protector, counts = Protector(Patch.load(name), threads=1), defaultdict(lambda: (0, 0))
        for errors in (
            in_photos(protector, paths[: args.photos]),
            in_clips(protector, paths[: args.clips]),
        ):
            for kind, made, tries in errors:
                counts[kind] = counts[kind][0] + made, counts[kind][1] + tries
        print_header("Error", name)
        for kind, (made, tries) in counts.items():
            print_row(kind, f"{made} of {tries:,}")


if __name__ == "__main__":
    main()
