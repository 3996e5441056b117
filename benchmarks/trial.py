"""The test photos, as `protect` writes them and as the independent scorer sees them."""

import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image, ImageOps
from shared import FAIRFACE, load_scorer, skip_without_data
from timing import print_row

skip_without_data()
scorer = load_scorer()
FIGURES = ("naive_auc", "linear_auc", "nonlinear_auc", "embedding_auc", "task_ap")
GREY = (128, 128, 128)

Layout = Callable[[Sequence[Image.Image], int], Image.Image]


@dataclass
class Trial:
    """Labelled photos, and a folder to work in."""

    table: pd.DataFrame
    photos: list[Path]
    folder: Path

    @classmethod
    def of_test_photos(cls, folder: Path) -> "Trial":
        table = pd.read_csv(FAIRFACE / "test.csv")
        return cls(table, [FAIRFACE / file for file in table["file"]], folder)

    def protect(self, patch: str, seed: int = 0) -> list[Path]:
        out = self.folder / Path(patch).stem
        options = ["--patch", patch, "--seed", str(seed), "-o", out]
        command = ["briarpatch", "protect", *self.photos, *options]
        subprocess.run(command, check=True, capture_output=True)
        return [out / photo.name for photo in self.photos]

    def measure(self, embeddings: Any, rows: Any = slice(None)) -> dict[str, float]:
        is_man, task = self.table["gender"] == "Male", self.table["age_40_plus"]
        return scorer.measure(embeddings[rows], is_man.to_numpy(int)[rows], task.to_numpy()[rows])

    def report(self, title: str, embeddings: Any, rows: Any = slice(None)) -> None:
        figures = self.measure(embeddings, rows)
        print_row(title, *(f"{figures[name]:.3f}" for name in FIGURES))

    def compose(self, layout: Layout, count: int | None = None) -> "Trial":
        """Each photo laid out anew, with two other people at hand."""
        folder, photos = self.folder / layout.__name__, self.photos[:count]
        folder.mkdir()

        def lay_out(row: int) -> Path:
            faces = [scorer.upright(self.photos[row - back]) for back in range(3)]
            layout(faces, row).save(path := folder / photos[row].name, quality=90)
            return path

        with ThreadPoolExecutor() as pool:
            return Trial(self.table[:count], list(pool.map(lay_out, range(len(photos)))), folder)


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
