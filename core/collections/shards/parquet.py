"""Parquet files whose cells hold photos, as `datasets` and img2dataset write them."""

import json
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from briarpatch.collections import video
from briarpatch.collections.outputs import naming
from briarpatch.collections.shards.samples import Member, Sample
from briarpatch.errors import PhotoError
from briarpatch.photos import formats

BATCH_BYTES = 2**21
MOST_ROWS_IN_A_BATCH = 64
ROWS_TO_LOOK_AHEAD = 16
ROW_GROUP_BYTES = 2**24
"""A larger row group is written as several, since one is held in memory until it is complete."""
ONLY_A_PATH = "holds the path of a photo, and not the photo. Embed the photos in the file first"

_Field = tuple[str, ...]
_Found = list[tuple[_Field, Member]]


@dataclass(frozen=True, eq=False)
class _Rows:
    row_group: int
    rows: pa.RecordBatch
    cells: dict[int, list[Any]]
    """The columns that hold photos, as Python objects with a `Member` in place of each."""


class _Row(NamedTuple):
    batch: _Rows
    number: int


class ParquetShard:
    def __init__(self, source: BinaryIO, leave_fields: Collection[str]) -> None:
        try:
            # Without these two, a whole column of a row group is read at once.
            self._file = pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from error
        self._schema = self._file.schema_arrow
        self._binary = [
            i
            for i, field in enumerate(self._schema)
            if _holds_bytes(field.type) and field.name not in leave_fields
        ]
        # A field is a column, or a part of one. It holds photos if it says so, or if one is seen.
        self._photo_fields = set(_image_fields(_features(self._schema), ()))

    def samples(self) -> Iterator[Sample[_Row]]:
        """A look ahead first, so that a damaged photo in the first row is known for a photo."""
        deque(islice(self._samples(), ROWS_TO_LOOK_AHEAD), 0)
        return self._samples()

    def _samples(self) -> Iterator[Sample[_Row]]:
        first = 0
        for row_group, rows in self._batches() if self._binary else ():
            batch = _Rows(row_group, rows, {})
            photos: list[list[Member]] = [[] for _ in range(len(rows))]
            clips: set[int] = set()
            for column in self._binary:
                clips |= self._take_photos(batch, column, first, photos)
            for number, members in enumerate(photos):
                yield Sample(members, _Row(batch, number), number in clips)
            first += len(rows)

    def write(self, samples: Iterable[Sample[_Row]], target: BinaryIO) -> None:
        with pq.ParquetWriter(target, self._schema, **self._writer_options()) as writer:
            batches = groupby((sample.rest for sample in samples), lambda row: row.batch)
            for _, group in groupby(batches, lambda pair: pair[0].row_group):
                held: list[pa.RecordBatch] = []
                for batch, rows in group:
                    held.append(self._rebuild(batch, [row.number for row in rows]))
                    if sum(each.nbytes for each in held) >= ROW_GROUP_BYTES:
                        writer.write_table(pa.Table.from_batches(held))
                        held = []
                if held:
                    writer.write_table(pa.Table.from_batches(held))

    def _batches(self) -> Iterator[tuple[int, pa.RecordBatch]]:
        try:
            for number in range(self._file.num_row_groups):
                group = self._file.metadata.row_group(number)
                fitting = BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
                size = min(max(fitting, 1), MOST_ROWS_IN_A_BATCH)
                for rows in self._file.iter_batches(size, [number], use_threads=False):
                    yield number, rows
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from error

    def _take_photos(
        self, batch: _Rows, column: int, first_row: int, photos: list[list[Member]]
    ) -> set[int]:
        """Add a column's photos to those of each row, and return the rows that hold a clip."""
        name, clips = self._schema.names[column], set()
        found: list[_Found] = [[] for _ in photos]
        cells = [
            _with_members(cell, (name,), f"row {first_row + row} of {name}", found[row])
            for row, cell in enumerate(batch.rows.column(column).to_pylist())
        ]
        self._photo_fields |= {
            field
            for field, member in chain.from_iterable(found)
            if formats.identify(member.content) or naming.has_photo_suffix(f"a.{field[-1]}")
        }
        for row, members in enumerate(found):
            for field, member in members:
                if field in self._photo_fields or naming.passes_for_photo(member.file_name):
                    photos[row].append(member)
                    batch.cells[column] = cells
                elif video.is_clip(member.content):
                    clips.add(row)
        return clips

    def _rebuild(self, batch: _Rows, numbers: list[int]) -> pa.RecordBatch:
        whole = len(numbers) == len(batch.rows)
        columns = (batch.rows if whole else batch.rows.take(numbers)).columns
        for column, cells in batch.cells.items():
            kept = [_without_members(cells[number]) for number in numbers]
            columns[column] = pa.array(kept, self._schema.field(column).type)
        return pa.RecordBatch.from_arrays(columns, schema=self._schema)

    def _writer_options(self) -> dict[str, Any]:
        """The same codec. Dictionaries and statistics of photos would only cost time and space."""
        leaves = [self._file.schema.column(i) for i in range(len(self._file.schema))]
        plain = [
            leaf.path
            for leaf in leaves
            if leaf.physical_type != "BYTE_ARRAY" or leaf.logical_type.type != "NONE"
        ]
        options: dict[str, Any] = {"use_dictionary": plain, "write_statistics": plain}
        if self._file.num_row_groups:
            group = self._file.metadata.row_group(0)
            codecs = {leaf.path: group.column(i).compression for i, leaf in enumerate(leaves)}
            names = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "SNAPPY"}
            options["compression"] = {path: names.get(c, c) for path, c in codecs.items()}
        return options


class _ImageCell(NamedTuple):
    """A cell of the `datasets` type Image, which has the keys `bytes` and `path`."""

    member: Member
    original: dict[str, Any]


def _with_members(cell: Any, field: _Field, label: str, found: _Found) -> Any:
    """The cell with a new `Member` in place of each run of bytes, however deep."""
    match cell:
        case bytes():
            found.append((field, member := Member(label, "", cell)))
            return member
        case {"bytes": None, "path": None}:
            return cell
        case {"bytes": bytes() | None as content, "path": str() | None as path} if len(cell) == 2:
            named = f"{label} ({path})" if path else label
            problem = ONLY_A_PATH if content is None else None
            found.append((field, member := Member(named, path or "", content or b"", problem)))
            return _ImageCell(member, cell)
        case dict():
            return {
                key: _with_members(value, (*field, key), label, found)
                for key, value in cell.items()
            }
        case list() | tuple():
            return type(cell)(_with_members(each, field, label, found) for each in cell)
    return cell


def _without_members(cell: Any) -> Any:
    match cell:
        case Member():
            return cell.content
        case _ImageCell(member, original):
            path = original["path"] and member.file_name
            return {"bytes": original["bytes"] and member.content, "path": path}
        case dict():
            return {key: _without_members(value) for key, value in cell.items()}
        case list() | tuple():
            return type(cell)(map(_without_members, cell))
    return cell


def _holds_bytes(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.DictionaryType):
        return _holds_bytes(kind.value_type)
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return True
    return any(_holds_bytes(kind.field(index).type) for index in range(kind.num_fields))


def _features(schema: pa.Schema) -> Any:
    """The types that `datasets` declares."""
    try:
        return json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
    except (LookupError, ValueError, TypeError):
        return None


def _image_fields(feature: Any, field: _Field) -> Iterator[_Field]:
    match feature:
        case {"_type": "Image"}:
            yield field
        case {"_type": str(), "feature": item} | [item]:
            yield from _image_fields(item, field)
        case dict():
            for key, part in feature.items():
                yield from _image_fields(part, (*field, key))


def _damaged(error: Exception) -> PhotoError:
    return PhotoError(f"is a damaged or truncated Parquet file: {' '.join(str(error).split())}")
