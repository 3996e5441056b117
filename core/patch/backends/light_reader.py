"""The light reader, DINOv2-small on a small view, on the extension's own int8 kernels."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from briarpatch import _native
from briarpatch.arrays import Floats, Pixels
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.photos.preprocessing import Preprocessing

BLOCKS, HEADS, PATCH_SIDE, EPSILON = 12, 6, 14, 1e-6


class LightReader:
    """Thread-safe. A call uses one thread, and a view's scores never depend on another view."""

    provider = "BriarPatch int8"
    is_fastest = _native.TRANSFORMER_BEATS_LIBRARIES

    def __init__(self, patch: Patch) -> None:
        head, preprocessing = patch.reader_head, patch.card.fed_preprocessing
        assert head
        weights = patch.weights(patch.feeder)
        self._across, spare = divmod(preprocessing.size, PATCH_SIDE)
        try:
            if spare:
                raise ValueError("its view is not made of whole patches")
            self._transformer = _native.Transformer(
                *_embedding(weights, preprocessing, self._across),
                (_block(weights, f"encoder.layer.{number}") for number in range(BLOCKS)),
                HEADS,
                EPSILON,
            )
            gain, shift = (np.tile(part, 2) for part in _pair(weights, "layernorm"))
            self._head = _after_a_norm(head.weight, head.bias, gain, shift)
        except (KeyError, ValueError) as error:
            raise BriarPatchError(
                f"{patch.name}: is damaged: its reader does not fit the model ({error})"
            ) from error

    def __call__(self, views: Pixels) -> Floats:
        return np.stack([self._scores(view) for view in views])

    def _scores(self, view: Pixels) -> Floats:
        cells = view.reshape(self._across, PATCH_SIDE, self._across, -1).swapaxes(1, 2)
        patches = np.zeros((1 + self._across**2, 3 * PATCH_SIDE**2), np.float32)
        patches[1:].reshape(cells.shape)[:] = cells  # the class token has no pixels
        tokens = self._transformer(patches)
        return self._head(np.concatenate([tokens[0], tokens[1:].mean(0)]))


def _embedding(
    weights: Mapping[str, Floats], preprocessing: Preprocessing, across: int
) -> tuple[Floats, Floats]:
    """The matrix that takes a patch's bytes to its token, and what is then added to each token."""
    kernel, bias = _pair(weights, "embeddings.patch_embeddings.projection")
    mean, std = (np.tile(x, PATCH_SIDE**2) for x in (preprocessing.mean, preprocessing.std))
    by_pixel = kernel.transpose(0, 2, 3, 1).reshape(len(bias), -1)
    embed = _after_a_norm(by_pixel, bias, 1 / (255 * std), -mean / std)

    (stored,) = weights["embeddings.position_embeddings"]
    side = math.isqrt(len(stored))
    resize = cv2.resize(np.eye(side), (side, across), interpolation=cv2.INTER_CUBIC)
    grid = resize @ (resize @ stored[1:].reshape(side, -1)).reshape(across, side, -1)
    first = stored[0] + weights["embeddings.cls_token"].ravel()
    return embed.weight.T, np.vstack([first, grid.reshape(across**2, -1) + embed.bias])


def _block(weights: Mapping[str, Floats], name: str) -> tuple[AffineMap, ...]:
    """Its four layers, with every gain and the attention's scale folded into them."""

    def pair(part: str) -> tuple[Floats, Floats]:
        return _pair(weights, f"{name}.{part}")

    query, key, value = (pair(f"attention.attention.{x}") for x in ("query", "key", "value"))
    scale = (len(query[1]) / HEADS) ** -0.5
    weight, bias = (np.concatenate([query[i] * scale, key[i], value[i]]) for i in range(2))
    return (
        _after_a_norm(weight, bias, *pair("norm1")),
        _times(weights[f"{name}.layer_scale1.lambda1"], *pair("attention.output.dense")),
        _after_a_norm(*pair("mlp.fc1"), *pair("norm2")),
        _times(weights[f"{name}.layer_scale2.lambda1"], *pair("mlp.fc2")),
    )


def _pair(weights: Mapping[str, Floats], layer: str) -> tuple[Floats, Floats]:
    return weights[f"{layer}.weight"], weights[f"{layer}.bias"]


def _after_a_norm(weight: Floats, bias: Floats, gain: Floats, shift: Floats) -> AffineMap:
    return AffineMap(weight * gain, bias + np.einsum("oi,i", weight, shift))


def _times(gain: Floats, weight: Floats, bias: Floats) -> AffineMap:
    return AffineMap(gain[:, None] * weight, gain * bias)
