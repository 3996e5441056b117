"""The record that vouches for a finished output, and the migration of those of version 1."""

import msgspec

from briarpatch.collections.outputs.origin import Origin, Recipe, sha256
from briarpatch.disc.geometry import Placement
from briarpatch.json_text import parse_json

VERSION = 2


class ShardContents(msgspec.Struct, frozen=True):
    photos: int
    left_out: list[tuple[str, str]]
    """The name of the photo that failed and the cause, for each sample that the output lacks."""


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Output folders get shared, so it holds only hashes and what anyone can see in the output."""

    version: int
    source: str
    recipe: str
    output: str
    replaces: str | None
    """The earlier output, which a run that stops between the two writes leaves in place."""
    placements: tuple[Placement, ...] = ()
    shard: ShardContents | None = None


class _Versioned(msgspec.Struct):
    version: int


class _OriginOfVersion1(msgspec.Struct):
    content: str
    recipe: str


class _RecordOfVersion1(msgspec.Struct):
    origin: _OriginOfVersion1
    output: str
    replaces: str | None
    placement: Placement | None


def version_of(text: bytes) -> int:
    """Like `read_record`, it raises `msgspec.DecodeError` for what is no record."""
    return int(parse_json(text, type=_Versioned).version)


def read_record(text: bytes, origin: Origin) -> Record:
    """Version 1 held plain hashes, which can be carried over only if they are those of `origin`."""
    if version_of(text) == VERSION:
        record: Record = parse_json(text, type=Record)
        return record
    old: _RecordOfVersion1 = parse_json(text, type=_RecordOfVersion1)
    # Shards and tables had no placement. They are made again, since far more was copied into them.
    same_recipe = old.placement and old.origin.recipe == _hash_in_version_1(origin.recipe)
    return Record(
        VERSION,
        origin.source_hash if old.origin.content == origin.plain_hash else "",
        origin.recipe_hash if same_recipe else "",
        old.output,
        old.replaces,
        (old.placement,) if old.placement else (),
    )


def _hash_in_version_1(recipe: Recipe) -> str | None:
    if len(recipe.patches) != 1 or recipe.boxes:
        return None
    text = (
        f"{recipe.patches[0]} Settings(seed={recipe.seed}, keep_clear={recipe.keep_clear}, "
        f"format={recipe.format!r}, keep_metadata={recipe.keep_metadata}, "
        f"second_disc={recipe.second_disc}, overwrite=False, backend={recipe.backend!r})"
    )
    return sha256([text.encode(), b" avoid_faces" * recipe.avoid_faces])
