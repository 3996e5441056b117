"""The schema of a Parquet shard: which columns need a look, and what is left of them."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from briarpatch.collections.screening import Field, Screen, contents

_DATASETS = b"huggingface"


def is_plain(kind: pa.DataType) -> bool:
    """One number, date or truth value in each cell."""
    return bool(pa.types.is_primitive(kind) or pa.types.is_decimal(kind))


def declared_photo_fields(schema: pa.Schema) -> set[Field]:
    """Those that `datasets` has marked as `Image`."""
    try:
        return set(_images(json.loads((schema.metadata or {})[_DATASETS])["info"]["features"], ()))
    except (LookupError, ValueError, TypeError, RecursionError):
        return set()


def output_schema(schema: pa.Schema, screen: Screen, photo_fields: Collection[Field]) -> pa.Schema:
    """Without the fields that `screen` removes. A photo with a disc needs room of any length."""

    def kept(parts: Any, field: Field) -> list[pa.Field]:
        types = (
            (part, kind_of(part.type, (*field, part.name)))
            for part in parts
            if not screen.removes((*field, part.name))
        )
        return [part.with_type(kind) for part, kind in types if kind is not None]

    def kind_of(kind: pa.DataType, field: Field) -> pa.DataType | None:
        if pa.types.is_fixed_size_binary(kind) and field in photo_fields:
            return pa.binary()
        if pa.types.is_struct(kind):  # Parquet cannot store one without fields
            return pa.struct(parts) if (parts := kept(kind, field)) else None
        if not hasattr(kind, "value_field"):
            return kind
        if (item := kind_of(kind.value_type, field)) is None:
            return None
        return kind if item == kind.value_type else pa.list_(kind.value_field.with_type(item))

    metadata = {
        key: value
        for key, value in (schema.metadata or {}).items()
        if (text := contents.as_text(value)) is not None and not contents.doubt_about_text(text)
    }
    return pa.schema(kept(schema, ()), metadata or None)


def _images(feature: Any, field: Field) -> Iterator[Field]:
    match feature:
        case {"_type": "Image"}:
            yield field
        case {"_type": str(), "feature": item} | [item]:
            yield from _images(item, field)
        case dict():
            for key, part in feature.items():
                yield from _images(part, (*field, key))
