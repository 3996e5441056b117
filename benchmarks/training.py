"""A whole training step beside the one that a researcher would write with kornia and autograd."""

import argparse
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import kornia
import numpy as np
import timm
import torch
import transformers
from timing import duration, median_seconds, print_header, print_row
from torch import Tensor

from briarpatch.disc.geometry import Box
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.layers import linear
from briarpatch.encoders.loading import load_encoder
from briarpatch.encoders.scorer import Scorer, find_dtype
from briarpatch.training.batches import Batch
from briarpatch.training.methods import find_method, settings_for
from briarpatch.training.step import Stepper
from briarpatch.training.transit import Transit

RESNET, DINO = "timm:resnet18.a1_in1k", "hf:facebook/dinov2-small"
SIZE, LAMBDA = 224, 0.1
CPU = torch.device("cpu")

Step = Callable[[], Tensor]
"""Takes a step of size zero, so that every call does the same work, and returns the gradient."""


class Race:
    """Both sides train the paper's disc with the paper's loss, so their gradients must agree."""

    def __init__(self, encoder: Encoder, method: str, photos: int) -> None:
        """The discs have the size and a typical position of `method`."""
        rng, width = np.random.default_rng(0), encoder.classifier.in_features
        draws = rng.random((photos, 3), np.float32)
        draws[:, :2] = 0.25
        placements = find_method(method).positions(encoder).place(draws, Box(0, 0, SIZE, SIZE))
        views, rows = rng.integers(0, 256, (photos, SIZE, SIZE, 3), np.uint8), np.arange(photos)
        self.encoder = encoder
        self.batch = Batch(
            rows, views, placements, Transit(), rows, np.empty((photos, 0), np.float32)
        )
        self.head = linear(torch.tensor(rng.normal(0, 0.2, (3, width))), torch.zeros(3))
        self.clean, self.groups = rng.normal(size=(photos, 3)).astype(np.float32), rows % 2

    def stepper(self, dtype: torch.dtype) -> Stepper:
        problem: Any = SimpleNamespace(
            scorer=Scorer(self.encoder, CPU, dtype),
            encoder=self.encoder,
            head=SimpleNamespace(layer=self.head),
            training=SimpleNamespace(groups=self.groups),
            groups=self.groups,
            clean=self.clean,
            fed=self.clean,
            upload=torch.as_tensor,
        )
        return Stepper(problem, settings_for("universal", scatter=0, lam=LAMBDA, learning_rate=0))

    def ours(self, dtype: torch.dtype, sketched: bool = False) -> Step:
        stepper = self.stepper(dtype)
        if sketched:
            stepper.encode_for = lambda scorer, _: scorer.sketch
        (picture,) = stepper.generator.parameters()

        def step() -> Tensor:
            stepper(self.batch)
            return picture.grad

        return step

    def researchers(self, dtype: torch.dtype) -> Step:
        model, generator = published(self.encoder.spec), self.stepper(torch.float32).generator
        (picture,) = generator.parameters()
        optimizer, batch = torch.optim.Adam([picture], 0), self.batch
        mean, std = map(
            torch.tensor, (self.encoder.preprocessing.mean, self.encoder.preprocessing.std)
        )
        x, y, radius, angle = torch.from_numpy(batch.placements).T
        clean, first = torch.from_numpy(self.clean), torch.from_numpy(self.groups == 0)
        pixels = torch.arange(SIZE) + 0.5

        def step() -> Tensor:
            images = torch.from_numpy(batch.views).permute(0, 3, 1, 2).contiguous() / 255
            discs = generator(clean)
            side = discs.shape[-1]
            middle = torch.full((len(discs), 2), (side - 1) / 2)
            scale = (2 * radius / side)[:, None].expand(-1, 2)
            matrices = kornia.geometry.get_rotation_matrix2d(middle, -angle.rad2deg(), scale)
            matrices[:, :, 2] += torch.stack([x, y], 1) - 0.5 - middle
            warped = kornia.geometry.warp_affine(
                discs, matrices, (SIZE, SIZE), padding_mode="border"
            )
            distance = torch.hypot(pixels - x[:, None, None], pixels[:, None] - y[:, None, None])
            mask = (radius[:, None, None] - distance + 0.5).clamp(0, 1)[:, None]
            painted = kornia.enhance.normalize(images * (1 - mask) + warped * mask, mean, std)
            with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
                features = model(painted)
            scores = self.head(features.float())

            a, b = scores[first], scores[~first]
            noise = (a.var(0) / len(a) + b.var(0) / len(b)).sum()
            gap = (a.mean(0) - b.mean(0)).square().sum() - noise
            optimizer.zero_grad()
            (gap + LAMBDA * (scores - clean).square().sum(1).mean()).backward()
            optimizer.step()
            return picture.grad

        return step


def published(spec: str) -> Callable[[Tensor], Tensor]:
    source, name = spec.split(":")
    if source == "timm":
        return timm.create_model(name, pretrained=True, num_classes=0).eval().requires_grad_(False)
    model = transformers.AutoModel.from_pretrained(name).eval().requires_grad_(False)
    return lambda images: model(images).pooler_output


def compare(title: str, race: Race, rounds: int) -> None:
    exact, auto = torch.float32, find_dtype("auto", CPU)
    peers = {dtype: race.researchers(dtype) for dtype in (exact, auto)}
    ours = {(dtype, False): race.ours(dtype) for dtype in (exact, auto)}
    if race.encoder.transformer:
        ours[auto, True] = race.ours(auto, sketched=True)
    expected = peers[exact]()
    errors = {
        key: float(torch.dist(step(), expected) / expected.norm()) for key, step in ours.items()
    }
    if errors[exact, False] > 0.02:
        raise SystemExit(f"The float32 gradient is {errors[exact, False]:.1%} from the peer's")
    rivals: dict[object, Step] = {**peers, **ours}
    seconds = dict(zip(rivals, median_seconds(*rivals.values(), rounds=rounds), strict=True))
    for dtype, sketched in ours:
        time = seconds[dtype, sketched]
        print_row(
            title + ", sketched" * sketched,
            str(dtype).removeprefix("torch."),
            duration(time),
            *(f"{seconds[peer] / time:.2f}×" for peer in (dtype, exact)),
            "" if sketched else f"{errors[dtype, sketched]:.1%}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    resnet, dino = map(load_encoder, (RESNET, DINO))
    ratios = ("Speed-up at the same precision", "Over the peer in float32")
    print_header("A step", "Precision", "Ours", *ratios, "Gradients differ by")
    compare("DINOv2-small, 8 photos", Race(dino, "carrier", 8), rounds)
    compare("ResNet-18, 32 photos, disc in a corner", Race(resnet, "adaptive", 32), rounds)
    compare("ResNet-18, 32 photos, disc anywhere", Race(resnet, "universal", 32), rounds)


if __name__ == "__main__":
    main()
