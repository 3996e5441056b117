"""Run a task on a chunk of files, on whichever thread or machine was handed it."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from briarpatch.collections.folders import BatchStoppedError
from briarpatch.collections.workers.tether import Tether
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.patch.backends import Backend
from briarpatch.progress import reporting
from briarpatch.protecting.kit import Kit

KEPT_KITS = 2

KitKey = tuple[tuple[tuple[str, str], ...], Backend]

_loaded: dict[KitKey, Kit] = {}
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

    def run(self, item: _Item_contra, kit: Kit, spread: Mapper, /) -> _Outcome_co: ...

    def failure(self, location: str, cause: str, /) -> _Outcome_co: ...


@dataclass(frozen=True)
class Order(Generic[Item, Outcome]):
    """What all chunks of a batch share. Patches are large, so they come only when asked for."""

    task: FileTask[Item, Outcome]
    key: KitKey
    tether: Tether | None
    patches: Sequence[Patch] = ()


class Finished(NamedTuple, Generic[Outcome]):
    outcomes: list[Outcome]
    """For each item, or for those before the one that had to `stop`."""
    stop: BatchStoppedError | None = None


def load(patches: Sequence[Patch], backend: Backend) -> str:
    """Load the patches, and name the provider that runs them."""
    kit = _kit(kit_key(patches, backend), patches)
    assert kit is not None
    return kit.provider


def run_chunk(items: Sequence[Item], order: Order[Item, Outcome]) -> Finished[Outcome] | None:
    """None asks for the patches."""
    if (kit := _kit(order.key, order.patches)) is None:
        return None
    task, tether, outcomes = order.task, order.tether, []
    for item in items:
        try:
            with reporting(tether.listen if tether else None):
                outcomes.append(task.run(item, kit, tether.map if tether else _map_here))
        except BatchStoppedError as stop:
            return Finished(outcomes, stop)
        except Exception as error:  # noqa: BLE001 (no one file may end a batch)
            outcomes.append(task.failure(item.location, cause_of(error)))
        if tether:
            tether.latest = None
    return Finished(outcomes)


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


def kit_key(patches: Sequence[Patch], backend: Backend) -> KitKey:
    return tuple((patch.name, patch.digest) for patch in patches), backend


def _kit(key: KitKey, patches: Sequence[Patch]) -> Kit | None:
    with _loading:
        if key not in _loaded and patches:
            # Every core has a chunk of its own, so threads inside the encoder would only fight.
            _loaded[key] = Kit(patches, threads=1, backend=key[1])
            if len(_loaded) > KEPT_KITS:
                del _loaded[next(iter(_loaded))]
        return _loaded.get(key)
