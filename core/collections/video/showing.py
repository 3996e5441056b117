"""From decoded frames to what a player shows: whole, opaque, cropped, upright and of one size."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

import av
import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from briarpatch.collections.video import hdr
from briarpatch.collections.video.frames import EXACT, LUMA_WEIGHTS, Frame, Plane, planes_of
from briarpatch.collections.video.reading import Clip, explained
from briarpatch.errors import PhotoError

BT709, BT601 = 1, 5
COLOUR_TAGS = "color_range", "colorspace", "color_primaries", "color_trc"


class Screen:
    """Copies only pixels and times to new frames, so captions and other side data stay behind.

    With `size`, smaller frames are enlarged to it, between black bars if their shape differs.
    """

    def __init__(
        self, clip: Clip, size: tuple[int, int] | None = None, pixel_format: str | None = None
    ) -> None:
        self._clip, self._size, first = clip, size, clip.first
        self._to_rgb, self._to_yuv, self._viewer = (VideoReformatter() for _ in range(3))
        self.pixel_format = pixel_format or planar_format(first)
        self.colours = {tag: getattr(first, tag) for tag in COLOUR_TAGS}
        if first.color_trc in hdr.CURVES:
            self.colours = dict.fromkeys(COLOUR_TAGS, BT709) | {"color_range": ColorRange.MPEG}
        elif _is_rgb(first):
            self.colours |= {"colorspace": BT709, "color_range": ColorRange.MPEG}
        elif first.color_trc == ColorTrc.UNSPECIFIED and "DOVI_METADATA" in first.side_data:
            raise PhotoError(
                f"{clip.name}: is in a kind of Dolby Vision that has no ordinary picture; "
                "export it with standard range first"
            )
        self.notes: set[str] = set()
        """What has changed so far, in words that follow a count."""

    def frames(self, decoded: Iterable[VideoFrame]) -> Iterator[Frame]:
        def kind(frame: VideoFrame) -> tuple[bool, int, int, str]:
            return frame.interlaced_frame, frame.width, frame.height, frame.format.name

        with explained(self._clip.name, "its frames cannot be converted"):
            for (interlaced, *_), run in groupby(decoded, kind):
                self.notes.update(["deinterlaced"] * interlaced)
                for frame in _deinterlaced(run) if interlaced else run:
                    shown = self._laid_out(self._in_planes(frame))
                    shown.pts, shown.duration = frame.pts, frame.duration
                    shown.time_base = frame.time_base
                    yield Frame(shown, self._clip.name, self._viewer)

    def _in_planes(self, frame: VideoFrame) -> VideoFrame:
        if frame.color_trc in hdr.CURVES or _may_be_transparent(frame):
            frame = self._opaque_in_standard_range(frame)
        matrix, levels = self.colours["colorspace"], self.colours["color_range"]
        if not _is_rgb(frame) and (frame.colorspace, frame.color_range) == (matrix, levels):
            return self._to_yuv.reformat(frame, format=self.pixel_format, threads=1)
        return self._to_yuv.reformat(
            frame,
            format=self.pixel_format,
            dst_colorspace=matrix if matrix in LUMA_WEIGHTS else BT601,
            dst_color_range=levels or ColorRange.MPEG,
            interpolation=EXACT,
            threads=1,
        )

    def _opaque_in_standard_range(self, frame: VideoFrame) -> VideoFrame:
        curve = hdr.CURVES.get(frame.color_trc)
        rgba: NDArray[Any] = self._to_rgb.reformat(
            frame, format="rgba64le" if curve else "rgba", interpolation=EXACT, threads=1
        ).to_ndarray()
        rgb, alpha = np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), rgba.dtype), rgba[..., 3]
        if curve:
            self.notes.add(f"converted from HDR ({curve}) to standard range")
            rgb = hdr.to_standard_range(rgb, frame.color_trc, frame.color_primaries)
        if _may_be_transparent(frame) and alpha.min() < (opaque := np.iinfo(alpha.dtype).max):
            self.notes.add("flattened on black")
            rgb = np.rint(rgb * (alpha[..., None] / np.float32(opaque))).astype(np.uint8)
        flat = VideoFrame.from_ndarray(np.asarray(rgb, np.uint8), "rgb24")
        flat.colorspace, flat.color_range = 0, ColorRange.JPEG
        return flat

    def _laid_out(self, frame: VideoFrame) -> VideoFrame:
        stored = frame.width, frame.height
        crop, own = self._clip.crop(*stored), self._clip.shown_size(*stored)
        size = self._size or own
        if crop != (0, 0, *stored):
            self.notes.add("cropped as players show them")
        if own != size:
            self.notes.add("fitted to the size of their largest frames")
        spare = np.subtract(size, np.multiply(own, min(np.divide(size, own))))
        bars = spare.round().astype(int) // 4 * 2
        shown, (a, b, c, d) = VideoFrame(*size, self.pixel_format), self._clip.turn
        for tag, value in self.colours.items():
            setattr(shown, tag, value)
        blacks = Frame(shown, self._clip.name).black
        for old, new, black in zip(planes_of(frame), planes_of(shown), blacks, strict=True):
            seen = _part(old, stored, crop)
            seen = (seen.T if b else seen)[:: b or d, :: a or c]
            if bars.any():
                new[:] = black
            inside = _part(new, size, (*bars, *(size - bars)))
            if seen.shape != inside.shape:
                filter = cv2.INTER_AREA if seen.size > inside.size else cv2.INTER_LINEAR
                seen = np.asarray(
                    cv2.resize(seen, inside.shape[::-1], interpolation=filter), seen.dtype
                )
            inside[:] = seen
        return shown


def planar_format(frame: VideoFrame) -> str:
    """The frame's own, if a disc can be painted on that."""
    plain = re.fullmatch(r"yuvj?4(20|22|44)p(1[02]le)?", frame.format.name)
    return frame.format.name if plain and frame.color_trc not in hdr.CURVES else "yuv420p"


def _is_rgb(frame: VideoFrame) -> bool:
    return frame.format.is_rgb or frame.format.has_palette


def _may_be_transparent(frame: VideoFrame) -> bool:
    return frame.format.has_palette or any(part.is_alpha for part in frame.format.components)


def _part(plane: Plane, size: tuple[int, int], edges: Iterable[int]) -> Plane:
    """A rectangle of a frame of `size`, in a plane that may have half as many samples."""
    (left, top, right, bottom), (rows, columns) = edges, plane.shape
    across, down = round(size[0] / columns), round(size[1] / rows)
    from_corner = plane[top // down :, left // across :]
    return from_corner[: math.ceil((bottom - top) / down), : math.ceil((right - left) / across)]


def _deinterlaced(frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
    """One frame for each, with its second field worked out from the first and its neighbours."""
    first, graph = next(frames), av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{first.width}x{first.height}",
        pix_fmt=first.format.name,
        time_base=str(first.time_base),
        colorspace=str(first.colorspace),
        range=str(first.color_range),
    )
    graph.link_nodes(source, graph.add("bwdif", "send_frame"), graph.add("buffersink")).configure()
    for frame in chain([first], frames, [None]):
        graph.vpush(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.vpull()
