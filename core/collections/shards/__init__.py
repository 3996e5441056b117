"""Read the photos in a training shard, and write the shard again with other photos in their place.

Both stream: only the samples that are being worked on are in memory.
"""

from typing import Any, BinaryIO

from briarpatch.collections.screening import FieldRules
from briarpatch.collections.shards.samples import Sample, Shard
from briarpatch.errors import PhotoError, missing_extra

__all__ = ["NO_PHOTOS", "Sample", "Shard", "has_shard_suffix", "open_shard"]

NO_PHOTOS = "holds no photos"
TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")
PARQUET_SUFFIXES = (".parquet",)


def has_shard_suffix(name: str) -> bool:
    return name.lower().endswith(TAR_SUFFIXES + PARQUET_SUFFIXES)


def open_shard(source: BinaryIO, name: str, rules: FieldRules) -> Shard[Any]:
    if name.lower().endswith(TAR_SUFFIXES):
        from briarpatch.collections.shards.tar import TarShard

        return TarShard(source, rules, gzipped=name.lower().endswith("gz"))
    try:
        from briarpatch.collections.shards.parquet import ParquetShard
    except ModuleNotFoundError as error:
        raise PhotoError(missing_extra("a Parquet file", "pyarrow", "shards")) from error
    return ParquetShard(source, rules)
