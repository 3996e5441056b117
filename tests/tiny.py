"""A tiny encoder and made-up photos, so that tests can train a real patch in seconds.

A photo's group shows in how red it is, and its task label in how blue.
"""

import csv

import numpy as np
import torch
from PIL import Image
from torch import nn

from briarpatch import Preprocessing

SPEC, TRANSFORMER = "tiny:encoder", "tiny:transformer"


def encoder():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = nn.Sequential(
            nn.Conv2d(3, 8, 3, stride=2, padding=1),
            nn.BatchNorm2d(8),
            nn.ReLU(),
            nn.Conv2d(8, 16, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(16, 4),
        )
    preprocessing = Preprocessing(size=96, resize=100, mean=(0.5, 0.5, 0.5), std=(0.25, 0.25, 0.25))
    return model, preprocessing, ["north", "east", "south", "west"]


def transformer(patch_size=16):
    """A vision transformer, with a `head` as the hub's have."""
    from timm.models.vision_transformer import VisionTransformer

    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = VisionTransformer(96, patch_size, num_classes=4, embed_dim=24, depth=2, num_heads=2)
        for layer in model.modules():
            if isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=layer.in_features**-0.5)
    return model, *encoder()[1:]


def carrier(**settings):
    """A random network gives a disc no firm grip, so none is asked for."""
    from briarpatch.training.methods.carrier import Carrier

    return Carrier(**{"grip_steps": 20, "loosest_grip": 9.0} | settings)


def photo(rng, red=0, blue=0, size=(112, 112)):
    colour = 120 + rng.normal(0, 2.5, 3) + [7 * red, 0, 7 * blue]
    blotches = rng.normal(0, 12, (7, 7, 3))
    small = (colour + blotches - blotches.mean((0, 1))).clip(0, 255).astype(np.uint8)
    return Image.fromarray(small).resize(size, Image.Resampling.BICUBIC)


def write_labelled_photos(folder, count, seed=0):
    """Returns a labels file of file, colour (cool or warm), blue (0 or 1) and third (a to c)."""
    rng = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True)
    path = folder / "labels.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "colour", "blue", "third"])
        for row in range(count):
            red, blue, name = row % 2, row // 2 % 2, f"images/{row}.jpg"
            photo(rng, red, blue).save(folder / name, quality=92)
            writer.writerow([name, ["cool", "warm"][red], blue, "abc"[row % 3]])
    return path
