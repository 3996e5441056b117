"""What `briarpatch protect` is timed against: python protect_peers.py IN OUT [ENCODER].

With an encoder it runs `script`, and without one `recode`. Like `protect --json`, each prints
a line for every photo that it has written.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
QUALITY = 92
BATCH_PIXELS = 16 * 256 * 256


def script(paths: list[Path], out: Path, encoder: str) -> None:
    """What a user would write: OpenCV read, the encoder in PyTorch in float32, paste, write.

    Small photos go through the encoder in batches, and PyTorch has every core.
    """
    import torch

    model = _load(encoder)
    mean, std = (torch.tensor(values)[:, None, None] for values in (MEAN, STD))
    bases = torch.randn(3, 48, 48, 3)
    remaining = iter(paths)
    while True:
        photos, pixels = {}, 0
        while pixels < BATCH_PIXELS and (path := next(remaining, None)):
            photos[path] = cv2.imread(str(path))
            pixels += photos[path].size // 3
        if not photos:
            return
        views = torch.from_numpy(np.stack([_view(photo) for photo in photos.values()]))
        with torch.inference_mode():
            scores = model((views.permute(0, 3, 1, 2) / 255 - mean) / std)[:, :3]
            discs = (torch.tensordot(scores, bases, 1).sigmoid() * 255).byte().numpy()
        for (path, photo), disc in zip(photos.items(), discs, strict=True):
            _paste(photo, disc)
            _write(out / path.name, photo)


def recode(paths: list[Path], out: Path) -> None:
    """Only decode and encode again, on every core: the floor for any tool that rewrites JPEGs."""
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda path: _write(out / path.name, cv2.imread(str(path))), paths))


def _load(encoder: str) -> Callable[[Any], Any]:
    library, _, name = encoder.partition(":")
    if library == "timm":
        import timm

        return timm.create_model(name, pretrained=True).eval()
    from transformers import AutoModel

    model = AutoModel.from_pretrained(name, dtype="float32").eval()
    tower = getattr(model, "vision_model", model)
    return lambda views: tower(views).pooler_output


def _view(photo: np.ndarray) -> np.ndarray:
    height, width = photo.shape[:2]
    side = round(min(height, width) * 0.95)
    top, left = (height - side) // 2, (width - side) // 2
    square = photo[top : top + side, left : left + side]
    return cv2.resize(square, (224, 224), interpolation=cv2.INTER_AREA)[..., ::-1]


def _paste(photo: np.ndarray, disc: np.ndarray) -> None:
    side = min(photo.shape[:2]) // 3
    mask = cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), side // 2, 1, -1)
    cv2.copyTo(cv2.resize(disc, (side, side)), mask, photo[:side, :side])


def _write(path: Path, photo: np.ndarray) -> None:
    cv2.imwrite(str(path), photo, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
    os.write(sys.stdout.fileno(), os.fsencode(path) + b"\n")


if __name__ == "__main__":
    source, target, *encoder = sys.argv[1:]
    Path(target).mkdir()
    (script if encoder else recode)(sorted(Path(source).iterdir()), Path(target), *encoder)
