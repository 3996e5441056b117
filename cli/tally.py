"""Tell the user how a batch is going, and how it went."""

import json
import sys
import time
from typing import Self

from briarpatch.cli.bars import Bars, print_error, print_line
from briarpatch.cli.wording import with_flags
from briarpatch.collections.outputs.claiming import REPLACED
from briarpatch.collections.protect.task import ProtectTask
from briarpatch.collections.results import BatchReport, FileKind, FileResult, Status, one_line
from briarpatch.progress import Progress
from briarpatch.protecting.faces import COVERS_A_BOX

NOTES_THAT_NAME_THE_FILE = (REPLACED, COVERS_A_BOX)
LEFT_OUT = {Status.NOT_A_PHOTO: "Not a photo", Status.HIDDEN: "Hidden"}


class BatchTally:
    """Bars while it is open, and a summary when it closes, however the batch ended."""

    def __init__(self, out: str, *, as_json: bool) -> None:
        self._report, self._as_json, self._bars = BatchReport(out), as_json, Bars()
        self._last_written: FileResult | None = None
        self._started: float | None = None
        self._to_do = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.__exit__()
        if self._started is not None:
            stream = sys.stderr if self._as_json else sys.stdout
            print(self._summary(time.monotonic() - self._started), file=stream, flush=True)

    def show(self, progress: Progress) -> None:
        if progress.stage == ProtectTask.title:
            self._started = self._started or time.monotonic()
            self._to_do = (progress.total or 0) - progress.done
        self._bars(progress)

    def add(self, result: FileResult) -> None:
        self._report.count(result)
        self._to_do = max(self._to_do - 1, 0)
        if result.status is Status.WRITTEN:
            self._last_written = result
        if result.status in LEFT_OUT:
            _tell(f"{'Not copied' if result.notes else LEFT_OUT[result.status]}: {result.input}")
            return
        for each in (*result.left_out, result):
            if each.error:
                _tell(f"Failed: {with_flags(each.error)}")
            if self._as_json:
                print_line(_as_json(each))
        for note in (*result.notes, *result.photo_notes):
            if note in NOTES_THAT_NAME_THE_FILE:
                _tell(f"Note: {result.input}: {with_flags(note)}")

    def _summary(self, seconds: float) -> str:
        report, last = self._report, self._last_written
        headline = report.headline()
        photos = report.written[FileKind.PHOTO] + report.photos_in_shards
        if last and report.written.total() == 1 and last.kind is not FileKind.SHARD:
            headline = f"Wrote {last.output}"
        elif photos:
            headline += f" ({seconds:,.1f} s, {photos / seconds:,.1f} a second)"
        remarks = [with_flags(remark) for remark in report.remarks()]
        if self._to_do:
            remarks.append(f"{self._to_do:,} still to do: the same command continues")
        return "\n  ".join(map(one_line, [headline, *remarks]))


def _tell(line: str) -> None:
    print_error(one_line(line))


def _as_json(result: FileResult) -> str:
    fields = result.to_dict()
    if "error" in fields:
        fields["error"] = with_flags(fields["error"])
    if "notes" in fields:
        fields["notes"] = [with_flags(note) for note in fields["notes"]]
    return json.dumps(fields)
