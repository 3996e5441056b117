"""Run a task on a chunk of files, on whichever thread or machine was handed it."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from briarpatch.collections.folders import BatchStoppedError
from briarpatch.collections.workers.tether import Tether
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.patch.backends import Backend
from briarpatch.progress import reporting
from briarpatch.protecting.protector import Protector

KEPT_PROTECTORS = 2

_loaded: dict[tuple[str, Backend], Protector] = {}
_loading = threading.Lock()


class File(Protocol):
    @property
    def location(self) -> str: ...

    @property
    def size(self) -> int: ...


T = TypeVar("T")
U = TypeVar("U")
Item = TypeVar("Item", bound=File)
Outcome = TypeVar("Outcome")
_Item_contra = TypeVar("_Item_contra", bound=File, contravariant=True)
_Outcome_co = TypeVar("_Outcome_co", covariant=True)


class Mapper(Protocol):
    """Like `map`, but it may use other threads."""

    def __call__(self, work: Callable[[T], U], items: Iterable[T], /) -> Iterator[U]: ...


class FileTask(Protocol[_Item_contra, _Outcome_co]):
    """What to do with each file. It travels to the workers."""

    @property
    def title(self) -> str: ...

    def run(self, item: _Item_contra, protector: Protector, spread: Mapper, /) -> _Outcome_co: ...

    def failure(self, location: str, cause: str, /) -> _Outcome_co: ...


@dataclass(frozen=True)
class Order(Generic[Item, Outcome]):
    """What all chunks of a batch share. A patch is large, so it comes only when asked for."""

    task: FileTask[Item, Outcome]
    patch_digest: str
    backend: Backend
    tether: Tether | None
    patch: Patch | None = None


def load(patch: Patch, backend: Backend) -> str:
    """Load a patch, and name the provider that runs it."""
    protector = _protector(patch.digest, backend, patch)
    assert protector is not None
    return protector.provider


def run_chunk(items: Sequence[Item], order: Order[Item, Outcome]) -> list[Outcome] | None:
    """An outcome for each item, or None to ask for the patch."""
    protector = _protector(order.patch_digest, order.backend, order.patch)
    if protector is None:
        return None
    task, tether, outcomes = order.task, order.tether, []
    for item in items:
        try:
            with reporting(tether.listen if tether else None):
                outcomes.append(task.run(item, protector, tether.map if tether else _map_here))
        except Exception as error:  # noqa: BLE001 (no one file may end a batch)
            outcomes.append(task.failure(item.location, cause_of(error)))
        if tether:
            tether.latest = None
    return outcomes


def cause_of(error: Exception) -> str:
    """Why one file or sample failed. An error that must stop the whole run is raised again."""
    match error:
        case BatchStoppedError():
            raise error
        case BriarPatchError():
            return str(error)
        case MemoryError():
            return "there is not enough memory; try fewer `workers=...`"
        case OSError(strerror=str(cause)):
            return cause
    return f"failed unexpectedly, which is a fault in BriarPatch: {type(error).__name__}: {error}"


def _map_here(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    return map(work, items)


def _protector(patch_digest: str, backend: Backend, patch: Patch | None) -> Protector | None:
    key = patch_digest, backend
    with _loading:
        if key not in _loaded and patch is not None:
            # Every core has a chunk of its own, so threads inside the encoder would only fight.
            _loaded[key] = Protector(patch, threads=1, backend=backend)
            if len(_loaded) > KEPT_PROTECTORS:
                del _loaded[next(iter(_loaded))]
        return _loaded.get(key)
