"""Write a labels file again, once its photos have their new names."""

from briarpatch.collections.inputs.files import LARGE_FILE
from briarpatch.collections.inputs.labels_file import LabelsFile
from briarpatch.collections.outputs.claiming import Destination
from briarpatch.collections.outputs.origin import Origin, Recipe, sha256
from briarpatch.collections.protect.listing import Job
from briarpatch.collections.results import FileKind, FileResult, Status, counted
from briarpatch.errors import PhotoError


def write_labels(
    job: Job, labels: LabelsFile, new_names: dict[str, str], destination: Destination
) -> tuple[FileResult, list[str]]:
    """The result, and warnings."""
    first = next((photo for photo in labels.photos if photo.address in new_names), None)
    if first is None:
        raise PhotoError("none of its photos has an output")
    table = labels.rewrite(new_names, job.output_name)
    # A table is known by its first photo. So it can grow, and its labels cannot be guessed.
    origin = Origin(
        lambda: [job.source.read()], Recipe(text=sha256([table.content])), first.read(LARGE_FILE)
    )
    slot, notes = destination.claim(job, job.output_name, origin)
    warnings = []
    if table.other_columns:
        warnings.append(
            f"{slot.location} keeps the columns {', '.join(table.other_columns)}. "
            "If one of them gives away what the disc hides, remove it with `drop_fields=...`."
        )
    if table.rows_left_out:
        rows = counted(table.rows_left_out, "row")
        warnings.append(f"{slot.location} lacks {rows} whose photo has no output.")
    status, notes = Status.WRITTEN, notes + table.notes
    if destination.is_done(slot):
        status, notes = Status.ALREADY_DONE, ()
    else:
        slot.fill(table.content)
    result = FileResult(job.location, status, slot.location, notes=notes, kind=FileKind.LABELS)
    return result, warnings
