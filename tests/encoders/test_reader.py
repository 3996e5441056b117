import csv

import numpy as np
import torch
from PIL import Image
from timm.models.vision_transformer import VisionTransformer

from briarpatch import Preprocessing
from briarpatch.encoders import reader
from briarpatch.encoders.loading import load_encoder
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.stats.vendors import task_ap
from briarpatch.tables.labels import read_labels
from briarpatch.training.methods.carrier import Carrier
from briarpatch.training.options import ScoreChoice
from briarpatch.training.reading import view_of

SIZE = 56


def test_the_zoom_that_serves_the_task_best_is_stored(tmp_path, monkeypatch):
    """The task shows faintly in the middle, and the frame is of any colour."""
    rng, rows = np.random.default_rng(0), [("file", "side", "blue")]
    for row in range(120):
        frame = rng.integers(0, 256, (11, 11, 3), np.uint8)
        frame[1:-1, 1:-1] = 120, 120, 120 + 4 * (row % 2)
        Image.fromarray(frame).resize((110, 110), 0).save(tmp_path / f"{row}.png")
        rows.append((f"{row}.png", "ab"[row // 2 % 2], row % 2))
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    labels = read_labels(tmp_path / "labels.csv", "side", ["blue"])
    torch.manual_seed(0)
    network = VisionTransformer(SIZE, 4, num_classes=0, embed_dim=24, depth=1, num_heads=2)
    view = Preprocessing(size=SIZE, resize=SIZE, mean=(0.5,) * 3, std=(0.25,) * 3)
    monkeypatch.setattr(reader, "load_encoder", lambda _: load_encoder((network, view)))

    problem = Carrier(grip_steps=0).prepare(
        labels, ScoreChoice(encoder=network, preprocessing=view)
    )

    seen = problem.reader.card.preprocessing
    assert (seen.size, seen.resize) == (28, 39)
    views = np.stack([view_of(path, seen) for path in problem.validation.photos])
    (codes,) = Session(problem.reader.graph, problem.own_weights)(views, "scores")
    assert task_ap(problem.validation.tasks[:, 0], codes[:, 0]) == 1
