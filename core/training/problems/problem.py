"""A prepared problem, and the steps that every way of preparing one shares."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from briarpatch.arrays import Floats, Indices
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.heads import Head
from briarpatch.encoders.loading import load_encoder
from briarpatch.encoders.scorer import Scorer
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Graph, ReaderCard
from briarpatch.patch.affine import AffineMap
from briarpatch.progress import Progress, report, track
from briarpatch.tables.labels import Labels
from briarpatch.training.options import ScoreChoice
from briarpatch.training.reading import read_views, view_of

__all__ = ["Problem"]

VALIDATION_SHARE = 0.2
MAX_TRAINING = 10_000


@dataclass(frozen=True)
class Reader:
    """A network of the patch's own that feeds the generator, in the place of the encoder."""

    card: ReaderCard
    graph: Graph
    scores: Floats
    """Of the training photos: one for each task."""
    digest: str
    head: AffineMap | None
    """As `Patch.reader_head`."""


@dataclass(frozen=True)
class Problem:
    """A method reads `clean`, `fed`, `groups`, `tasks` and `upload`. The rest is internal."""

    head: Head
    encoder: Encoder
    scorer: Scorer
    training: Labels
    validation: Labels
    head_photos: Labels
    """The photos that a head was fitted on, if any."""
    clean: Floats
    """The scores of the training photos."""
    vendor: AffineMap
    task_vendor: AffineMap
    encoder_graph: Graph
    fast_graph: Graph | None
    own_weights: dict[str, NDArray[Any]]
    reader: Reader | None = None
    also_sensitive: tuple[str, ...] = ()
    start: dict[str, Tensor] = field(default_factory=dict)
    """Parameters of the generator that were trained beforehand."""

    @property
    def groups(self) -> Indices:
        """Each training photo's group."""
        return self.training.groups

    @property
    def tasks(self) -> Floats:
        """Each training photo's label, 0 or 1, for each task."""
        return self.training.tasks

    @property
    def fed(self) -> Floats:
        """What the generator is fed for each training photo."""
        return self.reader.scores if self.reader else self.clean

    @cached_property
    def digest(self) -> str:
        """Changes with the photos, their labels and the encoder, and not with the processor."""
        labels, encoder = self.training, self.encoder
        parts = [
            [hashlib.sha256(photo.read_bytes()).digest() for photo in labels.photos],
            [labels.groups.tolist(), labels.tasks.tolist(), self.head.names],
            [labels.attribute(column)[1].tolist() for column in self.also_sensitive],
            [encoder.digest, encoder.preprocessing, self.reader and self.reader.digest],
            # A fitted head follows from the above, but for its last bits.
            [] if self.head_photos else self.head.affine.weight.tolist(),
        ]
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()

    def upload(self, array: NDArray[Any]) -> Tensor:
        """As a tensor on the device that trains."""
        return torch.as_tensor(array, device=self.scorer.device)


def chosen_encoder(choice: ScoreChoice, default: str) -> Encoder:
    is_module = isinstance(choice.encoder, torch.nn.Module)
    if is_module and choice.preprocessing is None:
        raise BriarPatchError("An encoder that is a module needs its `preprocessing=...`")
    if choice.preprocessing and not is_module:
        raise BriarPatchError("`preprocessing=...` goes with an encoder that is a module")
    source = (choice.encoder, choice.preprocessing) if is_module else choice.encoder or default
    return load_encoder(source, choice.view)


def hold_out(labels: Labels, rng: np.random.Generator, most: int) -> tuple[Labels, Labels]:
    """The validation photos, and the rest."""
    return labels.split(min(VALIDATION_SHARE, most / len(labels)), rng)


def at_most(count: int, labels: Labels, rng: np.random.Generator) -> Labels:
    return labels.split(min(1, count / len(labels)), rng)[0]


def check_enough(part: Labels) -> None:
    sizes = np.bincount(part.groups, minlength=len(part.group_names))
    if sizes.min() < 2 or not all((part.tasks == label).any(0).all() for label in (0, 1)):
        raise BriarPatchError(
            f"{part.table.path}: has too few rows of its rarest group or task label "
            "to hold some out for validation"
        )


def check_readable(part: Labels, encoder: Encoder) -> None:
    """A photo that cannot be read must stop the run now, not at its end."""
    for path in track(part.photos, "Reading", len(part)):
        view_of(path, encoder.preprocessing)


def encode(part: Labels, encoder: Encoder, run: Callable[[Tensor], Tensor], title: str) -> Floats:
    """What `run` gives for each photo, normalised for the encoder."""
    results: list[Floats] = []
    for views in read_views(part.photos, encoder.preprocessing):
        results.extend(run(encoder.normalise(torch.from_numpy(views))).cpu().numpy())
        report(Progress(title, len(results), len(part), "photos"))
    return np.stack(results)
