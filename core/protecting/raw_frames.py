"""A camera's frame as a canvas. The native code that phones run views it and paints it."""

from typing import Literal, get_args

import numpy as np

from briarpatch import _native
from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Placement
from briarpatch.errors import BriarPatchError, PhotoError
from briarpatch.photos.preprocessing import Preprocessing

# Both are in the order of their enumerations in briarpatch_camera.h.
Order = Literal["nv21", "nv12", "i420", "rgba", "bgra", "rgb", "bgr"]
Colours = Literal["bt601", "bt601-full", "bt709", "bt709-full"]

YUV = ("nv21", "nv12", "i420")
NAME = "the frame"


class Tools:
    """What the frames of one stream share, so that its buffers are made once."""

    def __init__(self, order: Order, colours: Colours) -> None:
        self.order, self.colours = order, colours
        self.viewer, self.painter = _native.Viewer(), _native.Painter()


class RawFrame:
    """`pixels` have passed `check_shape`, and are contiguous."""

    name = NAME

    def __init__(self, pixels: Pixels, rotation: int, tools: Tools) -> None:
        self._pixels, self._tools = pixels, tools
        self._views: dict[Preprocessing, Pixels] = {}
        rows, width = pixels.shape[:2]
        height = rows * 2 // 3 if tools.order in YUV else rows
        self.size = (height, width) if rotation % 180 else (width, height)
        start = pixels.ctypes.data
        chroma = start + width * height
        planes = [(start, pixels[0].nbytes)]
        if tools.order == "i420":
            planes += [(chroma, width // 2), (chroma + width * height // 4, width // 2)]
        elif tools.order in YUV:
            planes += [(chroma, width)]
        format = 1 + get_args(Order).index(tools.order)
        colours = get_args(Colours).index(tools.colours)
        self._frame = format, width, height, planes, rotation, colours
        try:
            _native.check_frame(self._frame)
        except ValueError as error:
            raise PhotoError(f"{NAME}: {error}") from None

    def view(self, preprocessing: Preprocessing) -> Pixels:
        """As the frame was when this view was first asked for."""
        if preprocessing not in self._views:
            size, region = preprocessing.size, preprocessing.region(*self.size)
            view = self._views[preprocessing] = np.empty((size, size, 3), np.uint8)
            filter = preprocessing.interpolation.lower()
            self._tools.viewer.look(self._frame, region, filter, size, view.ctypes.data)
        return self._views[preprocessing]

    quick_view = view

    def paint(self, disc: Floats, placement: Placement) -> None:
        size = disc.shape[-1]
        texels = np.ascontiguousarray(disc, np.float32).reshape(3, size, size)
        try:
            self._tools.painter.paint(self._frame, texels.ctypes.data, size, placement)
        except ValueError as error:
            raise BriarPatchError(str(error)) from None


def check_shape(frame: object, order: Order, *, writable: bool) -> None:
    if not isinstance(frame, np.ndarray):
        raise PhotoError(f"{NAME}: must be a NumPy array, not {type(frame).__name__}")
    if order in YUV:
        wanted, fits = "(H·3/2)×W", frame.ndim == 2 and len(frame) % 3 == 0
    else:
        wanted, fits = f"H×W×{len(order)}", frame.shape[2:] == (len(order),)
    if not (fits and frame.size and frame.dtype == np.uint8):
        raise PhotoError(
            f"{NAME}: must be {wanted} uint8 for {order}, not {frame.shape} {frame.dtype}"
        )
    if writable and not frame.flags.writeable:
        raise PhotoError(f"{NAME}: is read-only, so it cannot be painted in place")
