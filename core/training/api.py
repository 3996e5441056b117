"""`train_patch`, and what it returns."""

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from briarpatch.arguments import checked_path
from briarpatch.files import write_atomically
from briarpatch.options import takes_options
from briarpatch.patch import Patch
from briarpatch.patch.roster import roster_path
from briarpatch.tables.labels import read_labels
from briarpatch.tables.reading import TableSource
from briarpatch.training.doubts import doubts
from briarpatch.training.forecast import Forecast
from briarpatch.training.methods import chosen_method
from briarpatch.training.options import TrainOptions
from briarpatch.training.train import check_replaceable, train

__all__ = ["TrainedPatch", "train_patch"]


@dataclass(frozen=True)
class TrainedPatch:
    """A patch file that was just written. Pass it wherever a `patch` is asked for."""

    path: Path
    method: str
    encoder: str
    sensitive: list[str]
    tasks: list[str]
    validation: dict[str, float]
    """Figures on held-out photos: clean_auc, patched_auc, patched_ap:TASK and the like."""
    warnings: list[str]
    is_weak: bool
    """Whether it hid so little that protecting and exporting will refuse it."""

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"path": os.fspath(self)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a copy, with its roster. Only another patch file is ever replaced."""
        check_replaceable(target := checked_path("path", path))
        content, roster = Patch.load(self.path).to_bytes(), roster_path(self.path)
        if roster.is_file():
            write_atomically(roster_path(target), roster.read_bytes())
        write_atomically(target, content)


@takes_options
def train_patch(labels: TableSource, *, options: TrainOptions) -> TrainedPatch | Forecast:
    """Train a patch and write it to `output`. A run that was stopped is continued.

    `method` is a name or a `Method`. `encoder` is a name, or a module with its `preprocessing`.
    The module takes normalised N×3×S×S images, gives a row for each, and is left unchanged.
    A dry run returns a `Forecast`. Raises `NoGripError` if no carrier can hold the encoder.
    """
    method = chosen_method(options)
    first, others = method.order_attributes(options.sensitive)
    rows = read_labels(labels, first, options.tasks, options.images)
    if options.epochs:
        method = replace(method, steps=options.epochs * math.ceil(len(rows) / method.batch_size))
    if options.dry_run or options.output is None:
        return method.forecast(rows, options, others)
    card = train(rows, options, method, options.output, others).card
    return TrainedPatch(
        options.output,
        card.method,
        card.encoder,
        card.attributes,
        card.task_names,
        card.validation,
        doubts(card),
        card.is_weak,
    )
