"""Photos as cameras hand them over, and back, by OpenCV's conversions."""

import cv2
import numpy as np


def as_stored(photo, order, rotation):
    """The frame that is `photo` once it is turned clockwise by `rotation`."""
    rgb = np.ascontiguousarray(np.rot90(photo, rotation // 90))
    if order not in ("i420", "nv12", "nv21"):
        return rgb.copy() if order == "rgb" else cv2.cvtColor(rgb, _code(f"RGB2{order}"))
    frame = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    # Of each 2×2 block, OpenCV keeps the first pixel's colour, where a camera takes the mean.
    means = cv2.blur(rgb, (2, 2), anchor=(0, 0))
    u, v = cv2.cvtColor(means, cv2.COLOR_RGB2YUV_I420)[len(rgb) :].reshape(2, -1)
    chroma = {"i420": np.stack([u, v]), "nv12": np.stack([u, v], 1), "nv21": np.stack([v, u], 1)}
    frame[len(rgb) :].flat = chroma[order]
    return frame


def as_rgb(frame, order, rotation):
    name = f"YUV2RGB_{order}" if frame.ndim == 2 else f"{order}2RGB"
    rgb = frame if order == "rgb" else cv2.cvtColor(frame, _code(name))
    return np.rot90(rgb, -rotation // 90).copy()


def _code(name):
    return getattr(cv2, f"COLOR_{name.upper()}")
