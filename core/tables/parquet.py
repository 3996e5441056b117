"""Parquet columns as text, and back. PyArrow is imported only when such a file is met."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from briarpatch.errors import BriarPatchError, missing_extra
from briarpatch.tables.limits import check_limit, check_shape

SUFFIXES = (".parquet", ".pq")
ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Layout:
    """What text does not keep of a Parquet file."""

    schema: Any
    has_nulls: list[bool]
    """For each column, whether a blank cell stands for null."""

    @property
    def names(self) -> list[str]:
        return list(self.schema.names)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_columns(path: Path) -> tuple[Layout, list[list[str]]]:
    _need_pyarrow(path)
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            table = _read_within_limits(path, pq.ParquetFile(file))
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or error
        raise BriarPatchError(f"{path}: cannot be read as Parquet: {cause}") from error
    columns = []
    for field, column in zip(table.schema, table.columns, strict=True):
        try:
            columns.append(column.cast(pa.large_string()).fill_null("").to_pylist())
        except (ValueError, pa.ArrowException) as error:
            raise _unreadable(path, field) from error
    has_nulls = [column.null_count > 0 for column in table.columns]
    return Layout(table.schema.remove_metadata(), has_nulls), columns


def encode(path: Path, rows: Sequence[Sequence[str]], layout: Layout) -> bytes:
    _need_pyarrow(path)
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrays = []
    for index, field in enumerate(layout.schema):
        blank = None if layout.has_nulls[index] else ""
        text = pa.array([row[index] or blank for row in rows], pa.string())
        try:
            arrays.append(_from_text(text, field.type))
        except pa.ArrowException as error:
            raise BriarPatchError(
                f"{path}: column {field.name!r} cannot be written as {field.type}: {error}"
            ) from error
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_arrays(arrays, schema=layout.schema), sink)
    return bytes(sink.getvalue())


def _read_within_limits(path: Path, file: Any) -> Any:
    """A tiny file can stand for a huge table, so it is measured before and while it is read."""
    import pyarrow as pa

    metadata, schema = file.metadata, file.schema_arrow
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(path, sum(group.num_rows for group in groups), len(schema))
    check_limit(path, sum(group.total_byte_size for group in groups), "bytes")
    for field in schema:
        if pa.types.is_nested(field.type):
            raise _unreadable(path, field)
    batches, size = [], 0
    for batch in file.iter_batches(ROWS_AT_ONCE):
        size += sum(_decoded(column).nbytes for column in batch.columns)
        check_limit(path, size, "bytes")
        batches.append(batch)
    table = pa.Table.from_batches(batches, schema)
    # pandas stores an unnamed index under such a name. It numbers the rows and is not data.
    return table.drop_columns([name for name in schema.names if name.startswith("__index_level_")])


def _decoded(column: Any) -> Any:
    import pyarrow as pa

    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _unreadable(path: Path, field: Any) -> BriarPatchError:
    return BriarPatchError(
        f"{path}: column {field.name!r} holds {field.type}, and only numbers, dates and "
        "text can be read. Leave the column out."
    )


def _from_text(text: Any, kind: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        return _from_text(text, kind.value_type).dictionary_encode().cast(kind)
    if pa.types.is_null(kind):
        return pa.nulls(len(text))
    if pa.types.is_time(kind):  # Arrow reads a time of day only as part of a timestamp
        days = [cell and f"1970-01-01 {cell}" for cell in text.to_pylist()]
        return pa.array(days, pa.string()).cast(pa.timestamp(kind.unit)).cast(kind)
    if pa.types.is_duration(kind):
        return text.cast(pa.int64()).cast(kind)
    return text.cast(kind)


def _need_pyarrow(path: Path) -> None:
    if find_spec("pyarrow") is None:
        raise BriarPatchError(missing_extra(f"{path}: Parquet", "PyArrow", "shards"))
