from collections.abc import Iterable, Sequence
from typing import Protocol, TypeAlias

from briarpatch.arrays import Floats, Pixels

_Address: TypeAlias = int
_View: TypeAlias = tuple[_Address, Sequence[int], Sequence[int]]  # shape, strides
_PatchView: TypeAlias = tuple[_Address, int, bool]  # size, shared by the batch
_Gpu: TypeAlias = tuple[int, _Address] | None  # device, stream
_Channels: TypeAlias = Sequence[float]
# format, width, height, each plane's address and stride, rotation, colours
_Frame: TypeAlias = tuple[int, int, int, Sequence[tuple[_Address, int]], int, int]

HAS_CUDA: bool
MAX_PHOTO_SIDE: int
MAX_FRAME_SIDE: int
MAX_PATCH_SIDE: int
TRANSFORMER_BEATS_LIBRARIES: bool

class _Layer(Protocol):
    @property
    def weight(self) -> Floats: ...
    @property
    def bias(self) -> Floats: ...

class Transformer:
    def __init__(
        self,
        embedding: Floats,
        positions: Floats,
        blocks: Iterable[tuple[_Layer, ...]],
        heads: int,
        epsilon: float,
        /,
    ) -> None: ...
    def __call__(self, patches: Floats, /) -> Floats: ...

class Viewer:
    def look(
        self, frame: _Frame, region: Sequence[float], filter: str, size: int, out: _Address, /
    ) -> None: ...

class Painter:
    def paint(
        self, frame: _Frame, disc: _Address, size: int, placement: Sequence[float], /
    ) -> None: ...

def view_of_photo(pixels: Pixels, region: Sequence[float], filter: str, size: int, /) -> Pixels: ...
def product(left: Floats, right: Floats, /) -> Floats: ...
def check_frame(frame: _Frame, /) -> None: ...
def paint_disc(pixels: Pixels, disc: Floats, placement: Sequence[float]) -> None: ...
def patch_gradient_workspace(count: int, size: int, shared: bool, itemsize: int, /) -> int: ...
def mmd_workspace(rows: int, itemsize: int, /) -> int: ...
def _overpaint(
    images: _View,
    patch: _PatchView,
    placements: _Address,
    mean: _Channels,
    std: _Channels,
    out: _View,
    threads: int,
    gpu: _Gpu,
    /,
) -> None: ...
def _patch_gradient(
    upstream: _View,
    placements: _Address,
    std: _Channels,
    out: _PatchView,
    workspace: _Address,
    threads: int,
    gpu: _Gpu,
    /,
) -> None: ...
def _mmd_loss(
    scores: _Address,
    groups: _Address,
    clean: _Address,
    rows: int,
    columns: int,
    lam: float,
    rbf: bool,
    bandwidth: float,
    unbiased: bool,
    loss: _Address,
    gap: _Address,
    gradient: _Address,
    workspace: _Address,
    threads: int,
    gpu: _Gpu,
    /,
) -> None: ...

overpaint_uint8 = _overpaint
overpaint_float32 = _overpaint
overpaint_float64 = _overpaint
patch_gradient_float32 = _patch_gradient
patch_gradient_float64 = _patch_gradient
mmd_loss_float32 = _mmd_loss
mmd_loss_float64 = _mmd_loss
