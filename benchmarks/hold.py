"""Sets what `check` says of a carrier against what the real encoder does, on edited photos.

python benchmarks/hold.py [--patch NAME] [--photos N] [--labels FILE]
"""

import argparse
import io
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from outside_vendor import portraits
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from shared import FAIRFACE, skip_without_data
from timing import print_header, print_row

from briarpatch.audit.copies import open_photo, protected_copies
from briarpatch.audit.pipelines.hold import is_lost
from briarpatch.audit.pipelines.loaders import own_loader
from briarpatch.audit.pipelines.shapes import in_an_ordinary_shape
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.protector import Protector


def saved(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=round(quality))
    return Image.open(file)


def short_side(image, side):
    return ImageOps.cover(image, (round(side),) * 2, Image.Resampling.LANCZOS)


# Each takes a strength from 0 to 1.
EDITS = {
    "Cropped by up to 1.5%": lambda im, s: im.crop((round(s * 0.015 * im.width), 0, *im.size)),
    "Every edge cut by up to 1.5%": lambda im, s: ImageOps.crop(
        im, round(s * 0.015 * min(im.size))
    ),
    "Turned by up to 1°": lambda im, s: im.rotate(s, Image.Resampling.BICUBIC),
    "Upside down": lambda im, _: im.rotate(180),
    "Shrunk to 120 to 600 px": lambda im, s: saved(short_side(im, 600 - 480 * s), 85),
    "400 px, JPEG 15 to 90": lambda im, s: saved(short_side(im, 400), 90 - 75 * s),
    "Blurred": lambda im, s: im.filter(ImageFilter.GaussianBlur(s * min(im.size) / 200)),
    "Less colour": lambda im, s: ImageEnhance.Color(im).enhance(1 - s),
    "Darker or lighter": lambda im, s: ImageEnhance.Brightness(im).enhance(0.4 + 1.2 * s),
    "Mirrored and uploaded": lambda im, _: saved(
        ImageOps.mirror(ImageOps.contain(im, (1080,) * 2)), 80
    ),
}


def trials(protector, paths):
    """Each photo's edit, whether it passes as written and as edited, and both embeddings."""
    preprocessing, rng = protector.patch.card.preprocessing, np.random.default_rng(0)
    for number, path in enumerate(paths):
        source, name = in_an_ordinary_shape(path, number), [*EDITS][rng.integers(len(EDITS))]
        written = next(protected_copies(protector, source, [0])).open()
        edited = EDITS[name](written.to_image(), rng.random()).convert("RGB")
        views = [
            own_loader(image, preprocessing) for image in (open_photo(source).to_image(), edited)
        ]
        passes = [protector.find(each).holds for each in (written, Photo.from_image(edited))]
        yield name, *passes, *protector.run_encoder(np.stack(views), "scores")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patch", default="carrier")
    parser.add_argument("--labels", type=Path, default=FAIRFACE / "test.csv")
    parser.add_argument("--photos", type=int, default=500)
    args = parser.parse_args()
    skip_without_data()
    protector, paths = Protector(Patch.load(args.patch)), portraits(args.labels)[: args.photos]
    names, unedited, passes, clean, edited = map(
        np.array, zip(*trials(protector, paths), strict=True)
    )
    # Among so many lost discs the median is no longer a disc's, so the passed ones supply it.
    lost = is_lost(clean, edited, np.median(edited[passes], 0))
    counts = defaultdict(Counter)
    for name, verdict in zip(names, zip(passes, lost, strict=True), strict=True):
        counts[name][verdict] += 1
        counts["~All"][verdict] += 1
    print_header("Edit", "Passed, holds", "Passed, lost", "Stopped, holds", "Stopped, lost")
    for name, count in sorted(counts.items()):
        print_row(name.lstrip("~"), *(count[p, q] for p in (True, False) for q in (False, True)))
    print(f"\nStopped as written: {(~unedited).sum()} of {len(unedited)}.")


if __name__ == "__main__":
    main()
