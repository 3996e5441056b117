"""What `briarpatch protect` is timed against: python protect_peers.py script|recode IN OUT.

Like `protect --json`, each prints a line for every photo that it has written.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

ENCODER = "resnet18.a1_in1k"
QUALITY = 92
BATCH_PIXELS = 16 * 256 * 256


def script(paths: list[Path], out: Path) -> None:
    """What a user would write: OpenCV read, timm encoder in PyTorch, paste, write.

    Small photos go through the encoder in batches, and PyTorch has every core.
    """
    import timm
    import torch

    model = timm.create_model(ENCODER, pretrained=True).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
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
    peer, source, target = sys.argv[1:]
    Path(target).mkdir()
    {"script": script, "recode": recode}[peer](sorted(Path(source).iterdir()), Path(target))
