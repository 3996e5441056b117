"""Parquet files whose cells hold photos, as `datasets` and img2dataset write them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from briarpatch.collections.screening import FieldRules, Member, Screen
from briarpatch.collections.screening.screen import FileCell
from briarpatch.collections.shards import parquet_schema
from briarpatch.collections.shards.samples import Sample
from briarpatch.errors import PhotoError

BATCH_BYTES = 2**21
MOST_ROWS_IN_A_BATCH = 64
ROWS_TO_LOOK_AHEAD = 16
ROW_GROUP_BYTES = 2**24
"""A larger row group is written as several, since one is held in memory until it is complete."""


@dataclass(frozen=True, eq=False)
class _Rows:
    row_group: int
    rows: pa.RecordBatch
    cells: dict[str, list[Any]]
    """The columns that were changed or hold bytes, as the screens returned them."""


class _Row(NamedTuple):
    batch: _Rows
    number: int


class ParquetShard:
    def __init__(self, source: BinaryIO, rules: FieldRules) -> None:
        try:
            # Without these two, a whole column of a row group is read at once.
            self._file = pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(error) from error
        self._rules, schema = rules, self._file.schema_arrow
        if len(set(schema.names)) < len(schema):
            raise PhotoError("has two columns of the same name")
        self._photo_fields = parquet_schema.declared_photo_fields(schema)
        # So that a damaged photo in the first row is known for a photo.
        deque(islice(self.samples(), ROWS_TO_LOOK_AHEAD), 0)

    def samples(self) -> Iterator[Sample[_Row]]:
        first = 0
        for row_group, rows in self._batches():
            batch = _Rows(row_group, rows, {})
            screens = [Screen(self._rules, self._photo_fields) for _ in range(len(rows))]
            for name, column in zip(rows.schema.names, rows.columns, strict=True):
                removed = [screen.removes((name,)) for screen in screens]
                if any(removed) or parquet_schema.is_plain(column.type):
                    continue
                cells = column.to_pylist()
                kept = [
                    screen.value(cell, (name,), f"row {first + row} of {name}")
                    for row, (screen, cell) in enumerate(zip(screens, cells, strict=True))
                ]
                if kept != cells:
                    batch.cells[name] = kept
            yield from (Sample(screen, _Row(batch, row)) for row, screen in enumerate(screens))
            first += len(rows)

    def write(self, samples: Iterable[Sample[_Row]], target: BinaryIO) -> None:
        schema = parquet_schema.output_schema(
            self._file.schema_arrow, Screen(self._rules), self._photo_fields
        )
        with pq.ParquetWriter(target, schema, **self._writer_options()) as writer:
            batches = groupby((sample.rest for sample in samples), lambda row: row.batch)
            for _, group in groupby(batches, lambda pair: pair[0].row_group):
                held: list[pa.RecordBatch] = []
                for batch, rows in group:
                    held.append(_rebuild(batch, [row.number for row in rows], schema))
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

    def _writer_options(self) -> dict[str, Any]:
        """The same codec. Dictionaries and statistics of photos would only cost time and space."""
        leaves = [self._file.schema.column(i) for i in range(len(self._file.schema))]
        plain = [
            leaf.path
            for leaf in leaves
            if "BYTE_ARRAY" not in leaf.physical_type or leaf.logical_type.type != "NONE"
        ]
        options: dict[str, Any] = {"use_dictionary": plain, "write_statistics": plain}
        if self._file.num_row_groups:
            group = self._file.metadata.row_group(0)
            codecs = {leaf.path: group.column(i).compression for i, leaf in enumerate(leaves)}
            names = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "SNAPPY"}
            options["compression"] = {path: names.get(c, c) for path, c in codecs.items()}
        return options


def _rebuild(batch: _Rows, numbers: list[int], schema: pa.Schema) -> pa.RecordBatch:
    rows = batch.rows if len(numbers) == len(batch.rows) else batch.rows.take(numbers)
    columns = []
    for field in schema:
        column, cells = rows.column(field.name), batch.cells.get(field.name)
        try:
            if cells:
                column = pa.array([_as_stored(cells[number]) for number in numbers], field.type)
            elif column.type != field.type:
                column = pa.array(column.to_pylist(), field.type)
        except pa.ArrowException as error:
            raise PhotoError(
                f"its column {field.name} cannot be written again: {error}. "
                "`drop_fields=...` removes it"
            ) from error
        columns.append(column)
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _as_stored(cell: Any) -> Any:
    match cell:
        case Member():
            return cell.content
        case FileCell(member, original):
            path = original["path"] and member.file_name
            return {"bytes": original["bytes"] and member.content, "path": path}
        case dict():
            return {key: _as_stored(value) for key, value in cell.items()}
        case list() | tuple():
            return type(cell)(map(_as_stored, cell))
    return cell


def _damaged(error: Exception) -> PhotoError:
    return PhotoError(f"is a damaged or truncated Parquet file: {' '.join(str(error).split())}")
