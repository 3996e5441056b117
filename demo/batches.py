"""Uploaded photos and clips, through the library call behind `briarpatch protect`."""

import io
import os
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from briarpatch.collections import video
from briarpatch.collections.inputs import labels_file
from briarpatch.collections.protect.api import protect_files
from briarpatch.collections.results import FileKind, FileResult, counted
from briarpatch.demo import limits
from briarpatch.demo.rendering import sentence
from briarpatch.demo.visits import CONNECTION_LOST, Visit
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.photos import formats
from briarpatch.progress import Listener, Progress

ARCHIVE = "briarpatch.zip"


@dataclass(frozen=True)
class Errand:
    """What a visitor asked for."""

    patches: Sequence[Patch]
    progress: Listener
    seed: int | None = None
    avoid_faces: bool = True


@dataclass(frozen=True)
class Delivery:
    path: str | None
    """None if nothing could be written."""
    written: str
    notes: Counter[str]
    failures: list[str]

    @classmethod
    def of(cls, path: str | None, results: Sequence[FileResult]) -> "Delivery":
        kinds = Counter(result.kind for result in results if result.output)
        counts = [counted(kinds[kind], kind) for kind in FileKind if kinds[kind]]
        return cls(
            path,
            " and ".join(counts) or "no photos",
            Counter(note for result in results for note in result.notes),
            sorted(_failure(result.input, result.error) for result in results if result.error),
        )


def make_archive(visit: Visit, uploads: Sequence[str] | None, errand: Errand) -> Delivery:
    if not uploads:
        raise BriarPatchError("Add some photos first.")
    if len(uploads) > limits.PHOTOS_IN_A_BATCH:
        raise BriarPatchError(
            f"The demo takes {limits.PHOTOS_IN_A_BATCH} photos at a time, not {len(uploads)}. "
            "The command briarpatch protect takes any number."
        )
    with _protected(visit, uploads, errand) as results:
        outputs = sorted(Path(result.output) for result in results if result.output)
        return Delivery.of(visit.store(ARCHIVE, _zipped(outputs)) if outputs else None, results)


def make_clip(visit: Visit, upload: str | None, errand: Errand) -> Delivery:
    if not upload:
        raise BriarPatchError("Add a clip first.")
    if not video.is_clip(_start_of(path := visit.hold(upload))):
        raise BriarPatchError(f"{path.name}: is not an MP4, MOV, MKV or WebM video")
    with _protected(visit, [upload], errand) as (result,):
        output = Path(result.output) if result.output else None
        return Delivery.of(
            visit.store(output.name, output.read_bytes()) if output else None, [result]
        )


@contextmanager
def _protected(visit: Visit, uploads: Sequence[str], errand: Errand) -> Iterator[list[FileResult]]:
    """Their outputs are deleted afterwards."""

    def report(progress: Progress) -> None:
        if visit.ended:
            raise BriarPatchError(CONNECTION_LOST)
        errand.progress(progress)

    refusals = {path: _why_not_taken(path) for path in map(visit.hold, uploads)}
    results = [FileResult.failure(str(path), why) for path, why in refusals.items() if why]
    visit.folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=visit.folder, ignore_cleanup_errors=True) as out:
        if taken := [path for path, why in refusals.items() if not why]:
            results += protect_files(
                taken,
                out,
                patch=errand.patches,
                seed=errand.seed,
                avoid_faces=errand.avoid_faces,
                progress=report,
            ).results
        yield results


def _why_not_taken(path: Path) -> str | None:
    """`protect_files` takes labels files too, whose rows could name any photo on the server."""
    start = _start_of(path)
    if not (formats.identify(start) or video.is_clip(start)):
        return formats.why_unknown(start)
    is_table = path.name.lower().endswith(labels_file.SUFFIXES)
    return "is named as a table. Give it the suffix of its format" if is_table else None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(formats.HEAD_LENGTH)


def _zipped(files: Sequence[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in files:
            archive.write(file, file.name)
    return content.getvalue()


def _failure(location: str, error: str) -> str:
    return sentence(error.replace(f"{Path(location).parent}{os.sep}", ""))
