"""Turn the inputs of `protect` into jobs, each with names in the output folder of its own."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from briarpatch.collections import shards
from briarpatch.collections.folders import Folder
from briarpatch.collections.inputs import preflight
from briarpatch.collections.inputs.files import InputFile, find_files
from briarpatch.collections.inputs.labels_file import LabelsFile, with_labelled
from briarpatch.collections.inputs.sidecars import named_after_their_photos, with_sidecars
from briarpatch.collections.options import ProtectOptions
from briarpatch.collections.outputs import naming
from briarpatch.collections.results import FileResult, Status
from briarpatch.collections.screening import FieldRules
from briarpatch.errors import BriarPatchError
from briarpatch.progress import track
from briarpatch.protecting.boxes import BoxFile, read_boxes


class Job(NamedTuple):
    """One input file, with the names in the output folder that no other job can use."""

    source: InputFile
    output_name: str
    converted_stem: str
    """Takes a new suffix if the photo changes format."""
    off_limits: tuple[str, ...]
    """Those of its possible output names at which an input lies."""
    boxes: BoxFile | None

    @property
    def location(self) -> str:
        return self.source.location

    @property
    def size(self) -> int:
        return self.source.size


class Listing:
    """Making one searches the inputs. No photo is read."""

    def __init__(
        self, locations: Iterable[str], out: Folder, options: ProtectOptions, rules: FieldRules
    ) -> None:
        self.settled: list[FileResult] = []
        """The files that are left out, or plainly out of reach."""
        self.jobs: list[Job] = []
        self.labels: list[tuple[Job, LabelsFile]] = []
        """The labels files, which can be written only once their photos are."""
        self.among_inputs: set[str] = set()
        """Names in the output folder that start with one of these lie under an input folder."""
        self.warnings: list[str] = []
        self._out, self._out_identity, self._out_was_skipped = out, out.identity(), False

        tables: dict[str, LabelsFile] = {}
        boxes, sidecars = read_boxes(options.boxes) if options.boxes else None, options.copy_others
        found = find_files(locations, options.include_hidden, self._may_enter, self._check_folder)
        found = with_labelled(found, options.images, rules, tables)
        found = with_sidecars(found) if sidecars else found
        sources = self._distinct(track(found, "Listing", None, "files"))
        preflight.confirm_fields(rules, sources, tables.values())
        if boxes:
            preflight.confirm_boxes(boxes, sources, rules)
        names = naming.distinct_names([source.entry.name for source in sources])
        names = named_after_their_photos(sources, names) if sidecars else names
        for job in _as_jobs(sources, names, out, options.format, boxes):
            if table := tables and tables.get(job.source.address):
                self.labels.append((job, table))
            else:
                self.jobs.append(job)
        if self._out_was_skipped:
            self.among_inputs.add("")
            self.warnings.append(
                f"{out.locate()} is the output folder, so the photos in it are not taken as inputs."
            )

    def _may_enter(self, subfolder: Hashable) -> bool:
        self._out_was_skipped |= subfolder == self._out_identity
        return subfolder != self._out_identity

    def _check_folder(self, folder: Folder) -> None:
        if folder.identity() == self._out_identity:
            raise BriarPatchError(
                f"{folder.locate()}: is both an input and the output folder, and an input is never "
                f"overwritten. Choose another, such as {folder.locate('protected')}"
            )
        inputs, outputs = _as_prefix(folder), _as_prefix(self._out)
        if outputs.startswith(inputs) or inputs.startswith(outputs):
            self.among_inputs.add(inputs[len(outputs) :])

    def _distinct(self, sources: Iterable[InputFile]) -> list[InputFile]:
        distinct: dict[str, InputFile] = {}
        for source in sources:
            if source.entry.hidden:
                self.settled.append(FileResult(source.location, Status.HIDDEN))
            elif source.entry.problem:
                self.settled.append(FileResult.failure(source.location, source.entry.problem))
            elif (first := distinct.setdefault(source.address, source)).named < source.named:
                distinct[source.address] = first._replace(named=True)
        return list(distinct.values())


def _as_prefix(folder: Folder) -> str:
    return folder.address().replace(os.sep, "/").removesuffix("/") + "/"


def _as_jobs(
    sources: Sequence[InputFile],
    names: Sequence[str],
    out: Folder,
    format: str | None,
    boxes: BoxFile | None,
) -> Iterator[Job]:
    stems = naming.converted_stems(names)
    identities = set()
    if out.identity() is not None:
        identities = {source.folder.identity(source.entry.name) for source in sources} - {None}
    for source, name, stem in zip(sources, names, stems, strict=True):
        possible = naming.possible_names(name, stem, format) if identities else []
        off_limits = tuple(each for each in possible if out.identity(each) in identities)
        yield Job(source, name, stem, off_limits, boxes and _boxes_for(source, boxes))


def _boxes_for(source: InputFile, boxes: BoxFile) -> BoxFile:
    """A job travels to its worker, so only a shard takes the whole file along."""
    if shards.has_shard_suffix(source.entry.name):
        return boxes
    return boxes.only(source.address)
