"""What takes no training, to compare a patch with: hiding the faces, and a plain disc."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from briarpatch.arrays import Floats
from briarpatch.disc.geometry import Box
from briarpatch.patch import Graph, Patch
from briarpatch.photos import Photo

FACE_MARGIN = 0.15
"""Of a face's box, on each side: the detector leaves out the hairline and the ears."""
CELLS_ACROSS = 8
"""The cells of a pixelated face. A blur's standard deviation is one of them."""

ONE_PICTURE_FOR_ALL = """
<ir_version: 10, opset_import: ["": 18]>
noise (float[batch, width] scores) => (float[batch, 3, side, side] disc) {
    count = Shape<end = 1>(scores)
    unchanged = Constant<value_ints = [1, 1, 1]>()
    shape = Concat<axis = 0>(count, unchanged)
    disc = Expand(picture, shape)
}
"""


def _blur(face: Image.Image) -> Image.Image:
    return face.filter(ImageFilter.GaussianBlur(face.width / CELLS_ACROSS))


def _pixelate(face: Image.Image) -> Image.Image:
    cells = CELLS_ACROSS, max(round(CELLS_ACROSS * face.height / face.width), 1)
    return face.resize(cells, Image.Resampling.BOX).resize(face.size, Image.Resampling.NEAREST)


FACE_FILTERS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "blurred": _blur,
    "pixelated": _pixelate,
}


def with_hidden_faces(photo: Photo, faces: Sequence[Box]) -> dict[str, Photo]:
    """A copy for each filter. A photo in which no face was found is sent as it is."""
    if not faces:
        return dict.fromkeys(FACE_FILTERS, photo)
    images = {key: photo.to_image() for key in FACE_FILTERS}
    for face in faces:
        margins = FACE_MARGIN * np.array([-face.width, -face.height, face.width, face.height])
        left, top, right, bottom = (
            (face.edges + margins).round().clip(0, photo.size * 2).astype(int)
        )
        if left < right and top < bottom:
            for key, image in images.items():
                image.paste(FACE_FILTERS[key](image.crop((left, top, right, bottom))), (left, top))
    return {key: Photo.from_image(image) for key, image in images.items()}


def noise_disc(patch: Patch, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).random(patch.templates.shape[1:], np.float32)


def grey_disc(patch: Patch) -> Floats:
    return np.full(patch.templates.shape[1:], 0.5, np.float32)


def noise_patch(patch: Patch, seed: int = 0) -> Patch:
    """One disc of uniform noise, with the size and the positions of `patch`."""
    import onnx.numpy_helper  # late, so that the demo can paint `noise_disc` without it
    import onnx.parser

    picture = noise_disc(patch, seed)[None]
    model = onnx.parser.parse_model(ONE_PICTURE_FOR_ALL)
    model.graph.initializer.append(onnx.numpy_helper.from_array(picture, "picture"))
    return replace(
        patch,
        card=replace(patch.card, method="noise", noise=0, training={}, validation={}),
        generator=Graph(model.SerializeToString()),
        templates=picture - 0.5,
    )
