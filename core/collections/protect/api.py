"""`protect_files`, of which `briarpatch protect` is a thin call."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from posixpath import dirname

from briarpatch.collections.folders import RECORDS_FOLDER, open_folder
from briarpatch.collections.inputs.files import Location, as_location, as_locations
from briarpatch.collections.options import ProtectOptions
from briarpatch.collections.outputs.claiming import Destination
from briarpatch.collections.outputs.origin import Recipe
from briarpatch.collections.protect.labels import write_labels
from briarpatch.collections.protect.listing import Listing
from briarpatch.collections.protect.task import ProtectTask
from briarpatch.collections.results import BatchReport, FileResult, Status, receiver
from briarpatch.collections.screening import FieldRules
from briarpatch.collections.workers.dispatch import dispatch, warm_up
from briarpatch.collections.workers.pool import Pool, open_pool
from briarpatch.collections.workers.worker import cause_of
from briarpatch.errors import BriarPatchError
from briarpatch.options import takes_options
from briarpatch.patch import Patch, load_patches

__all__ = ["BatchReport", "FileResult", "protect_files"]


@takes_options
def protect_files(
    inputs: Location | Iterable[Location],
    output: Location,
    *,
    on_result: Callable[[FileResult], object] | None = None,
    options: ProtectOptions,
) -> BatchReport:
    """Write a copy with the discs of each photo, clip and shard in `inputs` to the folder `output`.

    Inputs are files, folders, labels files or URLs. A file that fails is counted in the report's
    `failed`, and the others go on. `BriarPatchError` is raised if nothing can be done, or if the
    output folder fills up or disappears.

    With `on_result`, each file's result is passed to it as it finishes and is not kept in the
    report, which suits millions of files. An exception from `on_result` stops the run.
    """
    locations, out = as_locations(inputs), open_folder(as_location("output", output))
    report, started = BatchReport(out.locate()), time.time()
    receive = receiver(on_result, report.results)
    patches = load_patches(options.patch, options.view, weak_patch=options.weak_patch)
    rules = FieldRules(
        tuple(sorted(set(options.leave_fields))),
        tuple(sorted(set(options.drop_fields))),
        tuple(dict.fromkeys(name for patch in patches for name in patch.card.attributes)),
        options.keep_metadata,
    )
    listing = Listing(locations, out, options, rules)
    report.warnings += listing.warnings
    destination = Destination(
        out, tuple(listing.among_inputs), options.overwrite, options.keep_both, started
    )
    # The task travels with every chunk of files, and so must not hold the patches.
    task = ProtectTask(destination, replace(options, patch=None), rules, _recipe(patches, options))
    with ExitStack() as stack:
        out.prepare(options.overwrite)
        stack.callback(
            out.tidy_up, {RECORDS_FOLDER, *(dirname(j.output_name) for j in listing.jobs)}
        )
        pool = stack.enter_context(open_pool(options.cluster, options.workers))
        report.provider = warm_up(patches, options.backend, pool)
        for result in stack.enter_context(closing(_run(listing, task, patches, pool, report))):
            report.count(result)
            receive(result)
    if report.counts.keys() <= {Status.NOT_A_PHOTO, Status.HIDDEN}:
        hint = ". Pass `videos=True` to protect the videos there" if report.clips_left_out else ""
        raise BriarPatchError(f"no photos were found in {', '.join(locations)}{hint}")
    return report


def _recipe(patches: Sequence[Patch], options: ProtectOptions) -> Recipe:
    return Recipe(
        patches=tuple(patch.digest for patch in patches),
        seed=options.seed,
        keep_clear=options.keep_clear,
        avoid_faces=options.avoid_faces,
        second_disc=options.second_disc,
        format=options.format,
        keep_metadata=options.keep_metadata,
        backend=options.backend,
    )


def _run(
    listing: Listing, task: ProtectTask, patches: Sequence[Patch], pool: Pool, report: BatchReport
) -> Generator[FileResult, None, None]:
    yield from listing.settled
    new_names, prefix = {}, len(task.destination.folder.locate("a")) - 1
    with closing(dispatch(task, listing.jobs, patches, task.options.backend, pool)) as outcomes:
        for job, result in outcomes:
            if listing.labels and result.output:
                new_names[job.source.address] = result.output[prefix:]
            yield result
    for job, labels in listing.labels:
        try:
            result, warnings = write_labels(job, labels, new_names, task.destination)
        except BriarPatchError as error:
            result, warnings = FileResult.failure(job.location, cause_of(error)), []
        report.warnings += warnings
        yield result
