"""What a 1080p frame costs outside the model, beside one copy of it and a tenth of the model."""

from functools import partial

import numpy as np
from timing import duration, median_seconds, print_header, print_row

from briarpatch.patch import Patch
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.raw_frames import RawFrame, Tools

WIDTH, HEIGHT = 1920, 1080
SHAPES = {
    "nv21": (HEIGHT * 3 // 2, WIDTH),
    "i420": (HEIGHT * 3 // 2, WIDTH),
    "rgba": (HEIGHT, WIDTH, 4),
}

rng, kit = np.random.default_rng(0), Kit([Patch.load()], threads=1)
(protector,), preprocessing = kit.protectors, kit.patches[0].card.fed_preprocessing
noise = protector.draw_noise(rng)


def around_the_model(pixels, rotation, tools, disc, placement):
    frame = RawFrame(pixels, rotation, tools)
    frame.view(preprocessing)
    frame.paint(disc, placement)


def model(view):
    return protector.generate(protector.score(view), noise)


print_header("Frame", "Outside the model", "One copy", "The model", "Share of the allowance")
for order, shape in SHAPES.items():
    for rotation in 0, 90:
        pixels, tools = rng.integers(0, 256, shape, np.uint8), Tools(order, "bt601")
        frame = RawFrame(pixels, rotation, tools)
        view, (placement,) = frame.view(preprocessing), kit.place("", frame.size, rng)
        ours, copy, network = median_seconds(
            partial(around_the_model, pixels, rotation, tools, model(view), placement),
            partial(np.copyto, np.empty_like(pixels), pixels),
            partial(model, view),
        )
        times = map(duration, (ours, copy, network))
        print_row(f"{order}, turned by {rotation}°", *times, f"{ours / (copy + network / 10):.2f}")
