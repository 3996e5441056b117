"""Labelled photos of ordinary shapes, and an owner who embeds them, from the independent scorer.

The scorer is imported instead of run, so that a view is embedded once however many pipelines and
benchmarks make it.
"""

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from shared import FAIRFACE, load_scorer, skip_without_data

import briarpatch
from briarpatch.patch import Patch

CARRIERS = ("carrier", "siglip", "clip")

skip_without_data()
scorer = load_scorer("score_pipelines")


@dataclass(frozen=True)
class Album:
    folder: Path
    table: pd.DataFrame

    def paths(self, folder: Path | None = None) -> list[Path]:
        return [(folder or self.folder) / file for file in self.table["file"]]

    def wearing(self, names: Sequence[str]) -> Path:
        protected = self.folder.with_name("+".join(names))
        written = briarpatch.protect_files(self.folder, protected, patch=names, seed=0)
        assert not written.failed, written
        return protected


class Owner:
    """Runs the encoder of a shipped patch, and keeps its embeddings beside the album."""

    def __init__(self, name: str, album: Album) -> None:
        self._album, self._store = album, album.folder.with_name(f"{name}-embeddings.pt")
        self._known = torch.load(self._store) if self._store.exists() else {}
        self._owner = scorer.Owner(Patch.load(name).card.encoder)
        self._encode, self._owner.encode = self._owner.encode, self._encode_new

    def embed(self, folder: Path | None = None, pipeline: str = "stock") -> np.ndarray:
        rows = self._owner.embed(self._album.paths(folder), pipeline)
        torch.save(self._known, self._store)
        return rows

    def _encode_new(self, views: torch.Tensor) -> torch.Tensor:
        # Libraries normalise the same pixels to different last bits.
        keys = [hashlib.sha256(view.half().numpy()).hexdigest() for view in views]
        if new := [row for row, key in enumerate(keys) if key not in self._known]:
            rows = self._encode(views[new]).clone()  # a slice would keep all tokens with it
            self._known.update(zip([keys[row] for row in new], rows, strict=True))
        return torch.stack([self._known[key] for key in keys])


def parser_of(description: str, count: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", default=CARRIERS)
    parser.add_argument("--labels", type=Path, default=FAIRFACE / "test.csv")
    parser.add_argument("--count", type=int, default=count)
    parser.add_argument("--keep", type=Path, help="a folder for the work, to continue from")
    return parser


@contextmanager
def album_for(args: argparse.Namespace) -> Iterator[Album]:
    with TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)) / "photos"
        labels = folder.with_suffix(".csv")
        if not labels.exists() or len(pd.read_csv(labels)) < args.count:
            scorer.make(args.labels, folder, args.count, seed=0)
        yield Album(folder, pd.read_csv(labels)[: args.count])
