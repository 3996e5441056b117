"""An accelerator must answer two known pictures as the CPU does before it is trusted.

Some give wrong numbers and no error. On Turing cards, TensorRT for RTX returns zeros from float32
matrix products. A disc made from such scores looks right and hides nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from briarpatch.arrays import Pixels
from briarpatch.errors import BriarPatchError

RunGraph = Callable[[Pixels, str], list[NDArray[Any]]]

SHARE_OF_CONTRAST = 0.05
"""The error that is allowed, as a share of the distance between the two pictures' answers."""
SHARE_OF_SIZE = 0.005
"""And beside that, as a share of an answer's own size, for products that are rounded to TF32."""


def check_answers(
    accelerated: RunGraph,
    on_cpu: RunGraph,
    side: int,
    outputs: Sequence[str],
    title: str,
    advice: str,
) -> None:
    pictures = known_pictures(side)
    for output in outputs:
        found, known = (
            np.array([run(view[None], output)[0].ravel() for view in pictures], np.float64)
            for run in (accelerated, on_cpu)
        )
        contrast, size = np.linalg.norm(known[0] - known[1]), np.linalg.norm(known, axis=1)
        errors = np.linalg.norm(found - known, axis=1)
        if not (errors <= SHARE_OF_CONTRAST * contrast + SHARE_OF_SIZE * size).all():
            raise BriarPatchError(
                f"{title} gives other {output} than the CPU for a known picture, "
                f"so it is not used. {advice}"
            )


def known_pictures(side: int) -> list[Pixels]:
    """A dark, smooth, reddish one and a bright, finely chequered one."""
    down, across = np.indices((side, side))
    smooth = np.dstack([160 * across // side, 90 * down // side, np.full_like(down, 20)])
    squares = 255 - ((down // 6 + across // 6) % 2)[..., None] * np.array([200, 120, 30])
    return [smooth.astype(np.uint8), squares.astype(np.uint8)]
