"""Write a shard again, with a disc on each photo and without the samples on which that fails."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from briarpatch.collections.outputs import naming
from briarpatch.collections.outputs.records import ShardContents
from briarpatch.collections.protect.painting import PaintedFile
from briarpatch.collections.screening import Member
from briarpatch.collections.shards import Sample, Shard
from briarpatch.collections.workers.worker import Mapper, cause_of
from briarpatch.photos import formats
from briarpatch.progress import track

_Failure = tuple[str, str]
"""The label of the photo that failed, and the cause."""


class ShardPainter:
    def __init__(self, paint: Callable[[Member], PaintedFile], format: str | None) -> None:
        self.notes = Counter[str]()
        """How many photos or samples each is about."""
        self._paint, self._format = paint, format

    def write(
        self, shard: Shard[Any], target: BinaryIO, name: str, spread: Mapper
    ) -> ShardContents:
        photos, left_out = 0, []

        def protected() -> Iterator[Sample[Any]]:
            nonlocal photos
            outcomes = spread(self._paint_sample, shard.samples())
            for sample, notes, failure in track(outcomes, name, None, "samples"):
                if failure:
                    left_out.append(failure)
                    continue
                photos += len(sample.screen.photos)
                self.notes.update(notes)
                yield sample

        shard.write(protected(), target)
        return ShardContents(photos, left_out)

    def _paint_sample(self, sample: Sample[Any]) -> tuple[Sample[Any], list[str], _Failure | None]:
        sample.screen.refuse_doubts()
        notes = list(sample.screen.notes)
        for member in sample.screen.photos:
            name, label = member.file_name, member.label
            if member.problem:
                return sample, [], (label, member.problem)
            try:
                painted = self._paint(member)
            except Exception as error:  # noqa: BLE001 (no one photo may end a shard)
                return sample, [], (label, cause_of(error).removeprefix(f"{label}: "))
            (stem,), format = naming.converted_stems([name]), formats.identify(member.content)
            member.file_name = naming.output_name(name, stem, str(format), self._format)
            member.content = painted.content
            notes += painted.notes
        return sample, notes, None
