"""A folder behind an fsspec URL, such as a prefix in an S3 bucket."""

import hashlib
import io
import mimetypes
import re
import secrets
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from http import HTTPStatus
from typing import Any, BinaryIO, cast

from briarpatch.collections.folders.interface import (
    DEEPEST,
    NO_SUCH_FILE,
    RECORDS_FOLDER,
    TOO_DEEP,
    Draft,
    Entry,
    NameTakenError,
    is_bookkeeping,
    is_hidden,
)
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.files import PARTIAL_SUFFIX
from briarpatch.photos import formats

BLOCK_BYTES = 16 * 2**20
"""What a stream holds in memory. S3 takes 10,000 parts, so a file may have 156 GiB."""

_S3 = ("s3", "s3a")
# An upload to one of these appears whole or not at all.
_OBJECT_STORES = (*_S3, "gs", "gcs", "abfs", "abfss", "az")
# Otherwise s3fs asks for each file's size before it reads it, and answers from stale listings.
_S3_OPTIONS = {"max_concurrency": 1, "use_listings_cache": False}
# fsspec takes every "::" for a link in a chain of URLs, such as simplecache::s3://bucket.
_COLONS_IN_A_NAME, _STAND_IN = re.compile(r"::(?!.*://)"), "\0"
_PAUSES = (0.05, 0.2, 0.8, 3)
"""In seconds, before each new try of a write that met another."""


class RemoteFolder:
    def __init__(self, url: str) -> None:
        self._url = url.removesuffix("/")
        self._scheme = url.partition("://")[0]
        self._writes_conditionally = self._scheme in _OBJECT_STORES

    def locate(self, name: str = "") -> str:
        return f"{self._url}/{name}" if name else self._url

    def address(self, name: str = "") -> str:
        return self.locate(name)

    def identity(self, name: str = "") -> Hashable:
        return self.locate(name)

    def is_folder(self) -> bool:
        with self._reach("", "listed") as (store, path):
            return bool(store.isdir(path))

    def prepare(self, overwrite: bool) -> None:
        probe = f"{RECORDS_FOLDER}/reached"
        self.write(probe, b"")
        if self._writes_conditionally:
            with self._reach(probe, "written") as (store, path):
                self._writes_conditionally = _knows_conditions(store, path)
        if not overwrite:
            self.read(probe)
            # Without the right to list, S3 answers 403 for a missing key, and not 404.
            absent = f"{RECORDS_FOLDER}/absent"
            with self._reach(absent, "listed") as (store, path), suppress(FileNotFoundError):
                store.cat_file(path)

    def entry(self, name: str) -> Entry:
        with self._reach(name, "read") as (store, path):
            try:
                return Entry(name, store.size(path) or 0)
            except FileNotFoundError:
                return Entry(name, problem=NO_SUCH_FILE)

    def walk(self, enter: Callable[[Hashable], bool], include_hidden: bool) -> Iterator[Entry]:
        with self._reach("", "listed") as (store, root):
            found = store.find(root, detail=True)
        last_hidden = None
        for path in sorted(found):
            name = path.removeprefix(root).lstrip("/")
            parts = name.split("/")
            steps = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
            if path.endswith("/") or not all(enter(self.identity(step)) for step in steps[:-1]):
                continue
            if any(map(is_bookkeeping, parts)):
                continue
            hidden = [step for step, part in zip(steps, parts, strict=True) if is_hidden(part)]
            if {"", ".", ".."} & set(re.split(r"[/\\]", name)):  # legal in a key, not in a path
                yield Entry(name, problem="its name would lead out of the output folder")
            elif include_hidden or not hidden:
                problem = TOO_DEEP if len(parts) > DEEPEST + 1 else None
                yield Entry(name, found[path]["size"] or 0, problem)
            elif hidden[0] != last_hidden:
                yield Entry(last_hidden := hidden[0], hidden=True)

    def read(self, name: str, length: int | None = None) -> bytes | None:
        with self._reach(name, "read") as (store, path):
            try:
                return bytes(store.cat_file(path, end=length))
            except FileNotFoundError:
                return None

    def open(self, name: str) -> BinaryIO | None:
        with self._reach(name, "read") as (store, path):
            try:
                return cast(BinaryIO, store.open(path, "rb", block_size=BLOCK_BYTES))
            except FileNotFoundError:
                return None

    def modified(self, name: str) -> float:
        with self._reach(name, "read") as (store, path), suppress(NotImplementedError):
            return float(store.modified(path).timestamp())
        return 0

    def entity_tag(self, name: str) -> str | None:
        with self._reach(name, "read") as (store, path):
            return cast(str | None, store.info(path).get("ETag"))

    def write(self, name: str, content: bytes, *, new: bool = False) -> None:
        with self._reach(name, "written") as (store, path):
            staged = self._stage(store, path)
            mode = {"mode": "create"} if new and self._writes_conditionally else {}
            with self._publishing(store, staged, path, name, new):
                _put(store, staged, content, **mode, **self._headers(name, content))

    def holding(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def draft(self, name: str, *, new: bool) -> Iterator[Draft]:
        with self._reach(name, "written") as (store, path):
            staged = self._stage(store, path)
            mode = "xb" if new and self._writes_conditionally and self._scheme in _S3 else "wb"
            upload = store.open(
                staged, mode, block_size=BLOCK_BYTES, autocommit=False, **self._headers(name, b"")
            )
        hashed, published = _Hashing(upload), False

        def publish() -> None:
            nonlocal published
            with self._reach(name, "written"), self._publishing(store, staged, path, name, new):
                upload.close()
                upload.commit()
            published = True

        try:
            yield Draft(cast(BinaryIO, hashed), hashed.hash.hexdigest, publish)
        finally:
            if not published:
                with suppress(PhotoError), self._reach(name, "written"):
                    upload.close()
                    upload.discard()

    def tidy_up(self, subfolders: Iterable[str]) -> None:
        """Object stores have no partial files, and elsewhere it would cost a second listing."""

    def _stage(self, store: Any, path: str) -> str:
        """Where to upload, so that the file appears whole or not at all."""
        if self._scheme in _OBJECT_STORES:
            return path
        parent = path.rpartition("/")[0]
        store.makedirs(parent, exist_ok=True)
        return f"{parent}/.{secrets.token_hex(8)}{PARTIAL_SUFFIX}"

    @contextmanager
    def _publishing(
        self, store: Any, staged: str, path: str, name: str, new: bool
    ) -> Iterator[None]:
        if new and not self._writes_conditionally and store.exists(path):
            raise NameTakenError(self.locate(name))
        try:
            yield
        except OSError as error:
            if new and _is_unmet_condition(error):
                raise NameTakenError(self.locate(name)) from error
            raise
        if staged != path:
            _move(store, staged, path)

    def _headers(self, name: str, content: bytes) -> dict[str, str]:
        header = {"s3": "ContentType", "s3a": "ContentType", "gs": "content_type"}.get(self._scheme)
        if header is None:
            return {}
        format = formats.identify(content)
        return {header: f"image/{format.lower()}" if format else _media_type(name)}

    @contextmanager
    def _reach(self, name: str, verb: str) -> Iterator[tuple[Any, str]]:
        from fsspec.core import url_to_fs

        try:
            url = _COLONS_IN_A_NAME.sub(_STAND_IN, self.locate(name))
            store, path = url_to_fs(url, **(_S3_OPTIONS if self._scheme in _S3 else {}))
            yield store, path.replace(_STAND_IN, "::")
        except BriarPatchError:
            raise
        except Exception as error:  # each back end has exceptions of its own, with no common base
            if self._scheme in _S3 and verb == "listed" and isinstance(error, PermissionError):
                raise PhotoError(
                    f"{self._url}: cannot be listed: {error}. These credentials need the "
                    "permission s3:ListBucket, without which S3 does not tell what exists."
                ) from error
            raise PhotoError(f"{self.locate(name)}: cannot be {verb}: {error}") from error


class _Hashing(io.RawIOBase):
    """Hashes what passes on its way to an upload, which cannot be read back."""

    def __init__(self, upload: Any) -> None:
        self.hash, self._upload = hashlib.sha256(), upload

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.hash.update(content)
        return int(self._upload.write(content))

    def tell(self) -> int:
        return int(self._upload.tell())


def _put(store: Any, path: str, content: bytes, **options: str) -> None:
    """S3 answers 409 while another write to the key is under way, and that one may yet fail."""
    for pause in (*_PAUSES, None):
        try:
            store.pipe_file(path, content, **options)
            return
        except OSError as error:
            if pause is None or _status(error) != HTTPStatus.CONFLICT:
                raise
            time.sleep(pause)


def _move(store: Any, source: str, target: str) -> None:
    from fsspec import AbstractFileSystem

    if type(store).mv is AbstractFileSystem.mv:  # which would take `[1]` in a name for a pattern
        store.cp_file(source, target)
        store.rm_file(source)
    else:
        store.mv(source, target)


def _knows_conditions(store: Any, existing: str) -> bool:
    """Some stores that imitate S3 reject every request to write a file only if it is new."""
    try:
        store.pipe_file(existing, b"", mode="create")
    except (OSError, ValueError) as error:
        return _is_unmet_condition(error)
    return False  # it ignored the condition


def _is_unmet_condition(error: Exception) -> bool:
    """s3fs gives FileExistsError for Amazon's wording only, so look at the status too.

    An upload in parts that ends in a conflict must start again, as it does after this.
    """
    statuses = HTTPStatus.PRECONDITION_FAILED, HTTPStatus.CONFLICT
    return isinstance(error, FileExistsError) or _status(error) in statuses


def _status(error: Exception) -> int | None:
    response = getattr(error.__cause__, "response", None) or {}
    return cast(int | None, response.get("ResponseMetadata", {}).get("HTTPStatusCode"))


@cache
def _media_types() -> mimetypes.MimeTypes:
    """Python's own table, so that the types do not depend on the machine."""
    types = mimetypes.MimeTypes()
    types.add_type("video/matroska", ".mkv")
    types.add_type("video/mp4", ".m4v")
    types.add_type("application/vnd.apache.parquet", ".parquet")
    return types


def _media_type(name: str) -> str:
    kind, encoding = _media_types().guess_type(name)
    return "application/gzip" if encoding == "gzip" else kind or "application/octet-stream"
