"""`check_files`, of which `briarpatch check` is a thin call."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from briarpatch.collections.check.results import CheckedFile, CheckReport
from briarpatch.collections.check.task import CheckJob, CheckTask
from briarpatch.collections.folders import open_folder
from briarpatch.collections.folders.interface import NOT_ORDINARY
from briarpatch.collections.inputs.files import Location, as_locations, find_files
from briarpatch.collections.inputs.labels_file import LabelsFile, with_labelled
from briarpatch.collections.inputs.preflight import confirm_fields
from briarpatch.collections.options import CheckOptions
from briarpatch.collections.results import receiver
from briarpatch.collections.screening import FieldRules
from briarpatch.collections.workers.dispatch import dispatch
from briarpatch.collections.workers.pool import open_pool
from briarpatch.errors import BriarPatchError
from briarpatch.files import same_file, write_atomically
from briarpatch.options import takes_options
from briarpatch.patch import SHIPPED, load_patches
from briarpatch.progress import track

__all__ = ["CheckReport", "CheckedFile", "check_files"]


@takes_options
def check_files(
    inputs: Location | Iterable[Location],
    *,
    on_result: Callable[[CheckedFile], object] | None = None,
    options: CheckOptions,
) -> CheckReport:
    """Tell whether the discs hold on each photo, clip and shard in `inputs`, in their order.

    Inputs and `on_result` are as for `protect_files`. With `readings`, and no `require_disc`, a
    photo that is itself one of the inputs also gets the `Finding` of `check`.
    """
    locations, report, picture = as_locations(inputs), CheckReport(), options.picture
    receive = receiver(on_result, report.results)
    if picture is not None:
        _check_picture_path(picture, locations, options.overwrite)
    rules = FieldRules(options.leave_fields, keep_metadata=True)
    task = CheckTask(options.seed, rules, options.require_disc, bool(picture), not options.patch)
    patches = load_patches(options.patch or SHIPPED, options.view, weak_patch=True)
    jobs = _list_jobs(locations, options, rules)
    with (
        open_pool(options.cluster, options.workers) as pool,
        closing(dispatch(task, jobs, patches, "onnxruntime", pool, in_order=True)) as run,
    ):
        for _, checked in run:
            report.count(checked)
            receive(checked)
            if picture is not None and checked.picture:
                write_atomically(picture, checked.picture)
    if not report.counts and not report.failed:
        raise BriarPatchError(f"no photos were found in {', '.join(locations)}")
    return report


def _check_picture_path(picture: Path, locations: list[str], overwrite: bool) -> None:
    if len(locations) > 1 or open_folder(locations[0]).is_folder():
        raise BriarPatchError("`picture=...` shows one photo at a time.")
    if picture.suffix.lower() != ".png":
        raise BriarPatchError(f"{picture}: the picture is a PNG, so its name must end in .png")
    if same_file(picture, Path(locations[0])):
        raise BriarPatchError(f"{picture}: is the photo being checked")
    if os.path.lexists(picture) and not overwrite:
        raise BriarPatchError(f"{picture}: exists. Pass `overwrite=True` to replace it.")


def _list_jobs(locations: list[str], options: CheckOptions, rules: FieldRules) -> list[CheckJob]:
    readings = options.picture is not None or (options.readings and not options.require_disc)
    hidden_too = options.include_hidden or options.require_disc  # an upload would take them
    jobs: list[CheckJob] = []
    tables: dict[str, LabelsFile] = {}
    for source in track(find_files(locations, hidden_too), "Listing", None, "files"):
        *labelled, source = with_labelled([source], options.images, rules, tables)
        if source.named and source.entry.problem == NOT_ORDINARY:  # a pipe, such as /dev/stdin
            source = source._replace(entry=source.entry._replace(problem=None))
        jobs += [CheckJob(photo, False) for photo in labelled] or [
            CheckJob(source, readings and source.named)
        ]
    confirm_fields(rules, [job.source for job in jobs if job.size], tables.values())
    return jobs
