"""Measures keeping off faces: python benchmarks/faces.py [coverage | vendors].

The photos come from BRIARPATCH_DATA.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from outside_vendor import OutsideVendor, portraits
from PIL import Image
from shared import FAIRFACE, skip_without_data
from timing import print_header, print_row

import briarpatch
from briarpatch.disc.geometry import Box, Placement
from briarpatch.patch import SHIPPED, Patch
from briarpatch.photos import Photo
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.placing import Site, choose_placements, largest_share

SIZES = (1600, 1200), (1200, 1600), (1920, 1080), (4032, 3024)
FACE = 1.5 / 3.5
"""The side of FairFace's own face crop (padding 0.25) in one of these photos (padding 1.25)."""

Finder = Callable[[Photo], list[Box]]


def group_photos(labels: Path, count: int) -> Iterator[tuple[Photo, list[Box]]]:
    """Three to twelve portraits apart from each other on a blurred backdrop, and their faces."""
    rng, files = np.random.default_rng(0), portraits(labels)
    for number in range(count):
        size, people = SIZES[number % len(SIZES)], rng.integers(3, 13)
        blotches = Image.fromarray(rng.integers(40, 220, (4, 4, 3), np.uint8))
        group, taken, faces = blotches.resize(size, Image.Resampling.BILINEAR), [], []
        for side in (rng.uniform(0.1, 0.47, 100) * min(size)).astype(int).tolist():
            x, y = rng.integers(0, np.subtract(size, side)).tolist()
            if len(faces) < people and not any(
                left - side < x < right and top - side < y < bottom
                for left, top, right, bottom in taken
            ):
                group.paste(Image.open(files[rng.integers(len(files))]).resize((side,) * 2), (x, y))
                taken.append(Box(x, y, side, side).edges)
                border = side * (1 - FACE) / 2
                faces.append(Box(x + border, y + border, side * FACE, side * FACE))
        yield Photo.from_image(group), faces


def coverage(args: argparse.Namespace) -> None:
    finders: dict[str, Finder] = {"None": lambda _: [], "YuNet": find_faces}
    cards = {name: Patch.load(name).card for name in args.patch or SHIPPED}
    shares: dict[tuple[str, str], list[float]] = {(p, f): [] for p in cards for f in finders}
    seen: dict[str, list[bool]] = {name: [] for name in finders}
    strays = dict.fromkeys(finders, 0)

    def place(patch: str, photo: Photo, boxes: list[Box], seed: int) -> Placement:
        card, rng = cards[patch], np.random.default_rng(seed)
        site = Site(card.positions, card.region(*photo.size))
        return choose_placements(photo.name, [site], rng, avoid=boxes)[0]

    for seed, (photo, faces) in enumerate(group_photos(args.labels, args.photos or 300)):
        free = [p for p in cards if not largest_share(place(p, photo, faces, seed), faces)]
        for name, find in finders.items():
            boxes = find(photo)
            middles = [Placement(x + w / 2, y + h / 2, 0, 0) for x, y, w, h in faces]
            strays[name] += sum(not any(each.touches(box) for each in middles) for box in boxes)
            seen[name] += [any(map(middle.touches, boxes)) for middle in middles]
            for patch in free:
                shares[patch, name].append(largest_share(place(patch, photo, boxes, seed), faces))

    print_header("Patch", "Detector", "Photos with a free position", "Over a tenth", "Over half")
    for (patch, name), covered in shares.items():
        counts = (sum(share > limit for share in covered) for limit in (0.1, 0.5))
        print_row(patch, name, len(covered), *(f"{n} ({n / len(covered):.1%})" for n in counts))
    print_header("Detector", "Faces found", "Other boxes")
    for name, hits in list(seen.items())[1:]:
        print_row(name, f"{sum(hits)} of {len(hits)}", strays[name])


def vendors(args: argparse.Namespace) -> None:
    """Scored by the independent scorer, on written files."""
    for patch in args.patch or ["adaptive"]:
        vendor = OutsideVendor(patch, args.labels, args.photos)
        print_header(patch, *vendor.figures, "AUC from the position alone", "No free position")
        for avoid in False, True:
            with tempfile.TemporaryDirectory() as out:
                paths, places, touching = [], [], 0
                for path in vendor.photos:
                    painted = briarpatch.protect(path, patch=patch, seed=0, avoid_faces=avoid)
                    paths.append(Path(out, path.name))
                    painted.save(paths[-1])
                    places.append(painted.placement)
                    touching += painted.covered > 0
                figures = [*vendor.measure(vendor.embed(paths)), vendor.tree_auc(np.array(places))]
            title = f"{len(paths)} photos, {'with' if avoid else 'without'} --avoid-faces"
            print_row(title, *(f"{each:.3f}" for each in figures), touching if avoid else "")


def main() -> None:
    parts = {part.__name__: part for part in (coverage, vendors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="coverage")
    parser.add_argument("--labels", type=Path, default=FAIRFACE / "test.csv")
    parser.add_argument("--patch", nargs="+")
    parser.add_argument("--photos", type=int, help="default: 300 groups, or every portrait")
    args = parser.parse_args()
    skip_without_data()
    parts[args.part](args)


if __name__ == "__main__":
    main()
