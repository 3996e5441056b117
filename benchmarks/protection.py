"""How well the shipped patches protect, by the independent scorer, from the files of `protect`.

python benchmarks/protection.py [adaptive|universal|compositions|exports]...
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from timing import print_header
from trial import FIGURES, Trial, enlarged, off_centre, scorer, several, small

from briarpatch.audit.baselines import noise_patch
from briarpatch.disc.positions import DRAW_SIZE
from briarpatch.export.onnx.model import build_model
from briarpatch.export.options import Precision
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos import Photo
from briarpatch.protecting.protector import source_of_draws

COMPOSED_PHOTOS = 300
PRECISIONS: tuple[Precision, ...] = ("fp32", "int8")


def adaptive(trial: Trial) -> None:
    copies = trial.protect("adaptive")
    clean, patched = scorer.embed(trial.photos), scorer.embed(copies)
    print_header("Adaptive patch", *FIGURES)
    trial.report("Clean", clean)
    trial.report("As written", patched)
    for edit in ("jpeg", "flip", "crop", "shrink"):
        trial.report(f"Then {edit}", scorer.embed(copies, edit))
    for race, rows in trial.table.groupby("race").indices.items():
        trial.report(f"{race} ({len(rows)})", patched, rows)

    is_man = (trial.table["gender"] == "Male").to_numpy(int)
    erased = scorer.erase_linearly(scorer.logits_of(clean), is_man)[:, scorer.TASK]
    kept = scorer.average_precision_score(trial.table["age_40_plus"], erased)
    print(f"\nowner_erasure task_ap: {kept:.3f}")
    print_area(trial.photos, copies)


def universal(trial: Trial) -> None:
    noise = trial.folder / "noise.safetensors"
    noise.write_bytes(noise_patch(Patch.load("universal")).to_bytes())
    copies = trial.protect("universal")
    print_header("The paper's patch", *FIGURES)
    trial.report("Clean", scorer.embed(trial.photos))
    trial.report("Universal", scorer.embed(copies))
    trial.report("Noise disc of the same size", scorer.embed(trial.protect(str(noise))))
    print_area(trial.photos, copies)


def compositions(trial: Trial) -> None:
    print_header(f"{COMPOSED_PHOTOS} composed photos", *FIGURES)
    for layout in (small, off_centre, several):
        composed = trial.compose(layout, COMPOSED_PHOTOS)
        trial_name = layout.__name__.replace("_", "-")
        composed.report(f"{trial_name}, clean", scorer.embed(composed.photos))
        composed.report(f"{trial_name}, adaptive", scorer.embed(composed.protect("adaptive")))


def exports(trial: Trial) -> None:
    print_header("Protected by", *FIGURES)
    for size, photos in {"256 px": trial, "1600 px, padded": trial.compose(enlarged)}.items():
        photos.report(f"`protect`, {size}", scorer.embed(photos.protect("adaptive")))
        for precision, copies in zip(PRECISIONS, run_exports(photos), strict=True):
            photos.report(f"ONNX {precision}, {size}", scorer.embed(copies))


def run_exports(trial: Trial) -> list[list[Path]]:
    """Each precision's copies, with the draws and the JPEG tables that `protect` uses."""
    patch = Patch.load("adaptive")
    models = {
        precision: Session(
            Graph(build_model(patch, precision=precision).SerializeToString()), {}, 1
        )
        for precision in PRECISIONS
    }

    def protect(path: Path) -> list[Path]:
        photo, tables = Photo.open(path), Image.open(path).quantization
        rng = source_of_draws(photo.view(patch.card.preprocessing), seed=0)
        inputs = {"image": np.array([photo.to_image()]), "draw": rng.random((1, DRAW_SIZE), "f")}
        copies = [trial.folder / f"{precision}-{path.name}" for precision in models]
        for model, copy in zip(models.values(), copies, strict=True):
            Image.fromarray(model.run(inputs, "protected")[0][0]).save(copy, qtables=tables)
        return copies

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [list(copies) for copies in zip(*pool.map(protect, trial.photos), strict=True)]


def print_area(originals: list[Path], copies: list[Path]) -> None:
    print(f"\nchanged_area: {np.mean(list(map(scorer.changed_area, originals, copies))):.4f}")


def main() -> None:
    parts = {part.__name__: part for part in (adaptive, universal, compositions, exports)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder:
            parts[name](Trial.of_test_photos(Path(folder)))


if __name__ == "__main__":
    main()
