"""Write files whole or not at all."""

import secrets
from pathlib import Path

from briarpatch.errors import BriarPatchError

PARTIAL_SUFFIX = ".briarpatch-partial"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, making its folder if need be."""
    partial = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BriarPatchError(f"{path}: cannot be written: {error.strerror}") from error
