"""What is audited: a patch, copies that something else protected, or only their embeddings."""

import os
from pathlib import Path

from briarpatch.audit.options import AuditOptions
from briarpatch.audit.owner import Owner
from briarpatch.audit.subjects.arrays import GivenArrays
from briarpatch.audit.subjects.finished import FinishedFolder, GivenFunction
from briarpatch.audit.subjects.painted import PaintedPhotos
from briarpatch.audit.subjects.subject import Subject
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.protecting.protector import Protector
from briarpatch.tables.labels import Labels, read_labels
from briarpatch.tables.reading import TableSource, read_table

__all__ = ["Subject", "open_subject"]


def open_subject(source: TableSource, options: AuditOptions) -> tuple[Subject, Labels]:
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npy":
        raise BriarPatchError(
            f"{source}: is an array, not a labels file. Give the table of labels, "
            "and the clean and the protected array as `embeddings=...`."
        )
    columns = options.sensitive[0], options.tasks
    if options.embeddings is not None:
        arrays = GivenArrays(options.embeddings, read_table(source))
        return arrays, read_labels(source, *columns, with_photos=False)

    labels = read_labels(source, *columns, options.images)
    if callable(options.patch):
        return GivenFunction(options.patch, _owner(None, options), options), labels
    if options.protected:
        return FinishedFolder(options.protected, _owner(options.patch, options), options), labels
    return PaintedPhotos(options), labels


def _owner(patch: str | None, options: AuditOptions) -> Owner:
    if options.encoder:
        return Owner.of_encoder(options.encoder, options.view)
    return Owner.of_patch(Protector(Patch.load(patch, options.view), threads=1))
