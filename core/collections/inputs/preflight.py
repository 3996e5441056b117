"""Make sure, before anything is written, that the names which the user gave mean something.

Each search ends at the first match, which is usually in the first sample of the first shard.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from briarpatch.collections import shards
from briarpatch.collections.inputs.files import InputFile
from briarpatch.collections.inputs.labels_file import LabelsFile
from briarpatch.collections.inputs.sidecars import is_sidecar, screen_file
from briarpatch.collections.screening import Field, FieldRules, Screen
from briarpatch.collections.screening.rules import matches
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.progress import track
from briarpatch.protecting.boxes import BoxFile

MOST_NAMED = 20


def confirm_fields(
    rules: FieldRules, sources: Sequence[InputFile], tables: Iterable[LabelsFile]
) -> None:
    wanted = dict.fromkeys(rules.leave, "leave_fields") | dict.fromkeys(rules.drop, "drop_fields")
    if not wanted:
        return
    known: set[Field] = set()
    groups = chain[set[Field]](
        ({(title,) for title in table.header} for table in tables),
        (screen.fields for _, screen in _samples_in(sources, rules)),
        (screen.fields for screen in _sidecars_in(sources, rules)),
    )
    for fields in track(groups, f"Looking for {', '.join(wanted)}", None, "samples"):
        known |= fields if len(known) < MOST_NAMED else set()
        for name in [name for name in wanted if any(matches(name, each) for each in fields)]:
            del wanted[name]
        if not wanted:
            return
    name, keyword = next(iter(wanted.items()))
    listing = ", ".join(sorted(map(".".join, known))[:MOST_NAMED])
    raise BriarPatchError(
        f'`{keyword}="{name}"` matches no field of the inputs. '
        + (f"They have such fields as {listing}" if known else "They have none")
    )


def confirm_boxes(boxes: BoxFile, sources: Sequence[InputFile], rules: FieldRules) -> None:
    in_shards = (
        f"{source.address}/{photo.file_name}"
        for source, screen in _samples_in(sources, rules)
        for photo in screen.photos
    )
    addresses = chain((source.address for source in sources), in_shards)
    if sources and all(boxes.of(address) is None for address in addresses):
        raise boxes.unmatched()


def _samples_in(
    sources: Iterable[InputFile], rules: FieldRules
) -> Iterator[tuple[InputFile, Screen]]:
    for source in sources:
        if shards.has_shard_suffix(name := source.entry.name):
            with suppress(PhotoError), source.open() as file:  # its own job will give the cause
                for sample in shards.open_shard(file, name, rules).samples():
                    yield source, sample.screen


def _sidecars_in(sources: Iterable[InputFile], rules: FieldRules) -> Iterator[Screen]:
    for source in sources:
        if is_sidecar(source.entry.name):
            with suppress(PhotoError):
                yield screen_file(source, rules)[0]
