"""`protect_files`, of which `briarpatch protect` is a thin call."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from posixpath import dirname

from briarpatch.collections.folders import RECORDS_FOLDER, open_folder
from briarpatch.collections.inputs.files import Location, as_locations
from briarpatch.collections.inputs.labels_file import LabelsFile
from briarpatch.collections.outputs.claiming import Destination
from briarpatch.collections.outputs.records import Origin, fingerprint
from briarpatch.collections.protect import options as checks
from briarpatch.collections.protect.listing import Job, Listing
from briarpatch.collections.protect.options import ProtectOptions
from briarpatch.collections.protect.task import ProtectTask
from briarpatch.collections.results import BatchReport, FileKind, FileResult, Status, counted
from briarpatch.collections.workers.dispatch import dispatch, warm_up
from briarpatch.collections.workers.pool import Pool, open_pool
from briarpatch.collections.workers.worker import cause_of
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.patch.backends import Backend
from briarpatch.progress import Listener, announce, reporting
from briarpatch.protecting.boxes import read_boxes
from briarpatch.protecting.faces import require_detector

__all__ = ["BatchReport", "FileResult", "protect_files"]


def protect_files(
    inputs: Location | Iterable[Location],
    output: Location,
    *,
    patch: Location | Patch | None = "adaptive",
    seed: int | None = None,
    keep_clear: Iterable[Sequence[float]] = (),
    avoid_faces: bool = False,
    boxes: Location | None = None,
    second_disc: bool = False,
    videos: bool = False,
    copy_others: bool = False,
    include_hidden: bool = False,
    images: Location | None = None,
    leave_fields: str | Iterable[str] = (),
    format: str | None = None,
    keep_metadata: bool = False,
    overwrite: bool = False,
    keep_both: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    backend: Backend = "onnxruntime",
    progress: Listener | None = None,
    on_result: Callable[[FileResult], object] | None = None,
) -> BatchReport:
    """Write a copy with a disc of each photo, clip and shard in `inputs` to the folder `output`.

    Inputs are files, folders, labels files or URLs. The options are those of `briarpatch protect`,
    which docs/protecting.md describes. A file that fails is counted in the report's `failed`, and
    the others go on. `BriarPatchError` is raised if nothing can be done, or the disk fills up.

    With `on_result`, each file's result is passed to it as it finishes and is not kept in the
    report, which suits millions of files. An exception from `on_result` stops the run.
    """
    options = ProtectOptions(
        seed=checks.checked_whole_number("seed", seed, 0),
        keep_clear=checks.checked_boxes(keep_clear),
        avoid_faces=bool(avoid_faces),
        second_disc=bool(second_disc),
        format=checks.checked_format(format),
        keep_metadata=bool(keep_metadata),
        videos=videos,
        copy_others=copy_others,
        leave_fields=checks.checked_fields(leave_fields),
        backend=backend,
    )
    workers = checks.checked_whole_number("workers", workers, 1)
    locations, out, started = as_locations(inputs), open_folder(os.fsdecode(output)), time.time()
    report = BatchReport(out.locate())
    with reporting(progress):
        patch = patch if isinstance(patch, Patch) else Patch.load(patch)
        if avoid_faces:
            require_detector()
        listing = Listing(
            locations,
            out,
            format=options.format,
            include_hidden=include_hidden,
            sidecars=copy_others,
            images=None if images is None else os.fsdecode(images),
            boxes=None if boxes is None else read_boxes(Path(boxes)),
        )
        out.check_writable(overwrite)
        destination = Destination(out, tuple(listing.among_inputs), overwrite, keep_both, started)
        task = ProtectTask(destination, options, patch.digest)
        with open_pool(cluster, workers) as pool, closing(_run(listing, task, patch, pool)) as run:
            for result in run:
                report.count(result)
                (on_result or report.results.append)(result)
        subfolders = {dirname(job.output_name) for job in listing.jobs}
        out.remove_partial_files({RECORDS_FOLDER, *subfolders})
    if report.counts.keys() <= {Status.NOT_A_PHOTO, Status.HIDDEN}:
        hint = ". Pass `videos=True` to protect the videos there" if report.clips_left_out else ""
        raise BriarPatchError(f"no photos were found in {', '.join(locations)}{hint}")
    return report


def _run(
    listing: Listing, task: ProtectTask, patch: Patch, pool: Pool
) -> Generator[FileResult, None, None]:
    provider = warm_up(patch, task.options.backend, pool)
    announce(f"Running on: {provider}. Workers: {pool.workers()}.")
    yield from listing.settled
    new_names, prefix = {}, len(task.destination.folder.locate("a")) - 1
    with closing(dispatch(task, listing.jobs, patch, task.options.backend, pool)) as outcomes:
        for job, result in outcomes:
            if listing.labels and result.output:
                new_names[job.source.address] = result.output[prefix:]
            yield result
    for job, labels in listing.labels:
        try:
            yield _write_labels(job, labels, new_names, task.destination)
        except BriarPatchError as error:
            yield FileResult.failure(job.location, cause_of(error))


def _write_labels(
    job: Job, labels: LabelsFile, new_names: dict[str, str], destination: Destination
) -> FileResult:
    content, rows_left_out = labels.rewrite(new_names, job.output_name)
    parts: list[str | bytes] = [job.source.address, job.source.read(), content]
    origin = Origin(*map(fingerprint, parts))
    slot, notes = destination.claim(job, job.output_name, origin)
    announce(
        f"Warning: {slot.location} has all the columns of {job.location}, which may hold the very "
        "attribute that the disc hides. Remove such columns before you share the table."
    )
    if rows_left_out:
        announce(
            f"{slot.location} lacks {counted(rows_left_out, 'row')} whose photo has no output."
        )
    if destination.is_done(slot):
        return FileResult(job.location, Status.ALREADY_DONE, slot.location, kind=FileKind.LABELS)
    slot.fill(content)
    return FileResult(
        job.location, Status.WRITTEN, slot.location, notes=notes, kind=FileKind.LABELS
    )
