"""Clips made from still photos, as a hand-held camera would film them."""

import io
from collections.abc import Iterable, Iterator

import av
import cv2
import numpy as np
from PIL import Image

from briarpatch.collections.video import protect_clip
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.protector import Protector

RATE = 25
SOURCE_ENCODERS = {
    "h264": ("libx264", {"crf": "18", "preset": "superfast"}),
    "hevc": ("libx265", {"crf": "18", "preset": "ultrafast", "x265-params": "log-level=none"}),
    "vp9": ("libvpx-vp9", {"crf": "20", "deadline": "realtime", "cpu-used": "8"}),
}


def hand_held(photo: Image.Image, frames: int, seed: int) -> Iterator[np.ndarray]:
    """From the photo as it is, to one up to 10% larger, turned by 3° and moved by 4%."""
    rng, pixels = np.random.default_rng(seed), np.asarray(photo.convert("RGB"))
    zoom, turn = rng.uniform(0, 0.1), rng.uniform(-3, 3)
    shift = rng.uniform(-0.04, 0.04, 2) * photo.size
    for part in np.linspace(0, 1, frames):
        matrix = cv2.getRotationMatrix2D(np.divide(photo.size, 2), part * turn, 1 + part * zoom)
        matrix[:, 2] += part * shift
        yield cv2.warpAffine(pixels, matrix, photo.size, borderMode=cv2.BORDER_REFLECT)


def film(pictures: Iterable[np.ndarray], codec: str = "h264", **settings: str) -> bytes:
    (library, options), content = SOURCE_ENCODERS[codec], io.BytesIO()
    with av.open(content, "w", "mp4") as clip:
        video = clip.add_stream(library, RATE, options | settings)
        for number, picture in enumerate(pictures):
            if not number:
                video.height, video.width, _ = picture.shape
            clip.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        clip.mux(video.encode())
    return content.getvalue()


def protected(clip: bytes, protector: Protector) -> bytes:
    copy = io.BytesIO()
    protect_clip(io.BytesIO(clip), copy, "the clip", Kit.of([protector]), seed=0)
    return copy.getvalue()


def frames_of(clip: bytes) -> list[av.VideoFrame]:
    with av.open(io.BytesIO(clip)) as opened:
        return list(opened.decode(video=0))
