"""What an output is made from, in a form that tells nothing to whoever lacks the original."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import BinaryIO

import msgspec

from briarpatch.disc.geometry import Box


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """All that decides an output, besides its input.

    Records hold a hash of this as JSON, so its names, order and defaults are part of their format.
    A new field changes no record, as long as its default stands for what was done before.
    """

    patches: tuple[str, ...] = ()
    seed: int | None = None
    keep_clear: tuple[Box, ...] = ()
    avoid_faces: bool = False
    boxes: tuple[tuple[str, tuple[Box, ...]], ...] = ()
    second_disc: bool = False
    format: str | None = None
    keep_metadata: bool = False
    backend: str = "onnxruntime"
    leave_fields: tuple[str, ...] = ()
    drop_fields: tuple[str, ...] = ()
    text: str | None = None
    """The hash of an output that is cheap to make, such as a table, in place of all the rest."""

    def to_json(self) -> bytes:
        """Not by `omit_defaults`, which misses a default that has been through a pickle."""
        given, usual = map(msgspec.structs.asdict, (self, Recipe()))
        return msgspec.json.encode(
            {key: value for key, value in given.items() if value != usual[key]}
        )


class Origin:
    """Both hashes are keyed by the original's bytes, so they cannot confirm a guess of an option,
    nor be looked up in a data set's list of hashes. `key` stands in for an original that could be
    guessed, such as a short table.
    """

    def __init__(
        self, read: Callable[[], Iterable[bytes]], recipe: Recipe, key: bytes | None = None
    ) -> None:
        self._read, self.recipe = read, recipe
        secret = sha256(chain([b"briarpatch origin\0"], [key] if key else read())).encode()
        self.source_hash = sha256([secret])
        self.recipe_hash = sha256([secret, recipe.to_json()])

    @cached_property
    def plain_hash(self) -> str:
        """Never stored. It is what records of version 1 hold."""
        return sha256(self._read())


def sha256(blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest()


def blocks_of(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while block := file.read(2**20):
            yield block
