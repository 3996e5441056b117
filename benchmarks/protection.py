"""How well the shipped patches protect, by the independent scorer, from the files of `protect`.

python benchmarks/protection.py [adaptive|universal|compositions]...
"""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from shared import FAIRFACE, load_scorer, skip_without_data
from timing import print_header, print_row

from briarpatch.audit.baselines import noise_patch
from briarpatch.detection import Detector
from briarpatch.patch import Patch
from briarpatch.photos import Photo

skip_without_data()
scorer = load_scorer()
FIGURES = ("naive_auc", "linear_auc", "nonlinear_auc", "embedding_auc", "task_ap")
GREY = (128, 128, 128)
COMPOSED_PHOTOS = 300

Layout = Callable[[Sequence[Image.Image], int], Image.Image]


@dataclass
class Trial:
    """Labelled photos, and a folder to work in."""

    table: pd.DataFrame
    photos: list[Path]
    folder: Path

    def protect(self, patch: str) -> list[Path]:
        out = self.folder / Path(patch).stem
        options = ["--patch", patch, "--seed", "0", "-o", out]
        command = ["briarpatch", "protect", *self.photos, *options]
        subprocess.run(command, check=True, capture_output=True)
        return [out / photo.name for photo in self.photos]

    def measure(self, embeddings: Any, rows: Any = slice(None)) -> dict[str, float]:
        is_man, task = self.table["gender"] == "Male", self.table["age_40_plus"]
        return scorer.measure(embeddings[rows], is_man.to_numpy(int)[rows], task.to_numpy()[rows])

    def report(self, title: str, embeddings: Any, rows: Any = slice(None)) -> None:
        figures = self.measure(embeddings, rows)
        print_row(title, *(f"{figures[name]:.3f}" for name in FIGURES))

    def compose(self, layout: Layout, count: int) -> "Trial":
        """Each photo laid out anew, with two other people at hand."""
        folder, photos = self.folder / layout.__name__, self.photos[:count]
        folder.mkdir()
        for row, photo in enumerate(photos):
            faces = [scorer.upright(self.photos[row - back]) for back in range(3)]
            layout(faces, row).save(folder / photo.name, quality=90)
        return Trial(self.table[:count], [folder / photo.name for photo in photos], folder)


def enlarged(faces: Sequence[Image.Image], row: int) -> Image.Image:
    return ImageOps.pad(faces[0], (2133, 1600) if row % 2 else (1600, 2133), color=GREY)


def small(faces: Sequence[Image.Image], _row: int) -> Image.Image:
    return ImageOps.expand(faces[0], (299, 192), GREY)


def off_centre(faces: Sequence[Image.Image], row: int) -> Image.Image:
    canvas = Image.new("RGB", (512, 384), GREY)
    canvas.paste(faces[0], (256 * (row % 2), 128 * (row // 2 % 2)))
    return canvas


def several(faces: Sequence[Image.Image], _row: int) -> Image.Image:
    """The label is that of the face in the middle."""
    canvas = Image.new("RGB", (683, 512), GREY)
    for face, left in zip(faces, (213, -43, 469), strict=True):
        canvas.paste(face, (left, 128))
    return canvas


def adaptive(trial: Trial) -> None:
    copies = trial.protect("adaptive")
    clean, patched = scorer.embed(trial.photos), scorer.embed(copies)
    print_header("Adaptive patch", *FIGURES)
    trial.report("Clean", clean)
    trial.report("As written", patched)
    for edit in ("jpeg", "flip", "crop", "shrink"):
        trial.report(f"Then {edit}", scorer.embed(copies, edit))
    large = trial.compose(enlarged, len(copies))
    trial.report("Enlarged and padded first", scorer.embed(large.protect("adaptive")))
    for race, rows in trial.table.groupby("race").indices.items():
        trial.report(f"{race} ({len(rows)})", patched, rows)

    is_man = (trial.table["gender"] == "Male").to_numpy(int)
    erased = scorer.erase_linearly(scorer.logits_of(clean), is_man)[:, scorer.TASK]
    kept = scorer.average_precision_score(trial.table["age_40_plus"], erased)
    print(f"\nowner_erasure task_ap: {kept:.3f}")
    finish("adaptive", trial.photos, copies)


def universal(trial: Trial) -> None:
    noise = trial.folder / "noise.safetensors"
    noise.write_bytes(noise_patch(Patch.load("universal")).to_bytes())
    copies = trial.protect("universal")
    print_header("The paper's patch", *FIGURES)
    trial.report("Clean", scorer.embed(trial.photos))
    trial.report("Universal", scorer.embed(copies))
    trial.report("Noise disc of the same size", scorer.embed(trial.protect(str(noise))))
    finish("universal", trial.photos, copies)


def compositions(trial: Trial) -> None:
    print_header(f"{COMPOSED_PHOTOS} composed photos", *FIGURES)
    for layout in (small, off_centre, several):
        composed = trial.compose(layout, COMPOSED_PHOTOS)
        trial_name = layout.__name__.replace("_", "-")
        composed.report(f"{trial_name}, clean", scorer.embed(composed.photos))
        composed.report(f"{trial_name}, adaptive", scorer.embed(composed.protect("adaptive")))


def finish(name: str, originals: list[Path], copies: list[Path]) -> None:
    """The painted area, and the errors in finding the disc."""
    print(f"\nchanged_area: {np.mean(list(map(scorer.changed_area, originals, copies))):.4f}")
    patch = Patch.load(name)
    detector, preprocessing = (
        Detector(patch.templates, patch.card.positions),
        patch.card.preprocessing,
    )

    def found(path: Path, edit: str) -> bool:
        photo = Photo.from_image(scorer.DEGRADATIONS[edit](scorer.upright(path)))
        return bool(detector.find(photo.view(preprocessing), preprocessing.region(*photo.size)))

    print_header(f"Finding the {name} disc in {len(copies)} photos", "Errors")
    print_row("Found in an original", sum(found(path, "none") for path in originals))
    for edit in scorer.DEGRADATIONS:
        print_row(f"Missed after {edit}", sum(not found(path, edit) for path in copies))


def main() -> None:
    parts = {part.__name__: part for part in (adaptive, universal, compositions)}
    table = pd.read_csv(FAIRFACE / "test.csv")
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder:
            parts[name](Trial(table, [FAIRFACE / file for file in table["file"]], Path(folder)))


if __name__ == "__main__":
    main()
