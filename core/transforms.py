"""Protect photos as a step of a data pipeline. Nothing here imports PyTorch."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from PIL import Image

from briarpatch.arguments import as_tuple
from briarpatch.arrays import Pixels
from briarpatch.errors import PhotoError
from briarpatch.patch import PatchSource, find_patch, load_patches
from briarpatch.protecting.one_photo import Painted, PhotoOptions, protect

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["Protect"]

Picture = TypeVar("Picture", Image.Image, Pixels, "Tensor")


class Protect:
    """Paint a disc on a copy of a picture, and return it as the type that it was given.

    It takes a Pillow image, an H×W×3 uint8 RGB array or a 3×H×W uint8 tensor. Arrays and tensors
    may have a fourth channel for transparency, and a batch dimension in front. A grey picture comes
    back with three channels. Put it before any crop or resize that the encoder's owner applies.

    With a `seed`, a picture gets the same disc in every worker and epoch. The other arguments are
    those of `briarpatch.protect`. The object holds only these, so it is cheap to send to a worker,
    and each process loads the encoder once.

        Compose([Protect(), ToTensor()])
    """

    def __init__(
        self,
        patch: PatchSource | Iterable[PatchSource] | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        given = PhotoOptions(patch=None if patch is None else as_tuple(patch), seed=seed, **options)
        paths = tuple(find_patch(source).absolute() for source in given.patch or [None])
        self._options = replace(given, patch=paths)
        # `datasets.map` caches by the pickled transform, so a retrained patch must change that.
        patches = load_patches(paths, given.view, weak_patch=given.weak_patch)
        self._digests = [each.digest for each in patches]
        self._names = [each.name for each in patches]

    def __call__(self, picture: Picture) -> Picture:
        if isinstance(picture, Image.Image):
            return self._protect(picture).image
        if isinstance(picture, np.ndarray):
            return self._protect_array(picture)
        torch = sys.modules.get("torch")  # whoever has a tensor has imported it
        if torch is None or not isinstance(picture, torch.Tensor):
            raise PhotoError(
                f"Protect takes a Pillow image, an array or a tensor, not {type(picture).__name__}"
            )
        return self._protect_tensor(picture)

    def __repr__(self) -> str:
        return f"Protect(patch={self._names}, seed={self._options.seed})"

    def _protect(self, picture: Image.Image | Pixels) -> Painted:
        return protect(picture, **vars(self._options))

    def _protect_array(self, array: Pixels) -> Pixels:
        if array.ndim == 4:
            return np.stack([self._protect_array(one) for one in array]) if len(array) else array
        return self._protect(array[..., 0] if array.shape[2:] == (1,) else array).array

    def _protect_tensor(self, tensor: "Tensor") -> "Tensor":
        import torch

        if tensor.dtype != torch.uint8 or tensor.shape[-3:-2] not in ((1,), (3,), (4,)):
            raise PhotoError(
                f"the tensor: must be 3×H×W uint8, not {tuple(tensor.shape)} {tensor.dtype}. "
                "Put Protect before ToTensor and Normalize."
            )
        painted = self._protect_array(tensor.movedim(-3, -1).cpu().numpy())
        result = torch.from_numpy(painted).movedim(-1, -3).contiguous().to(tensor.device)
        return result.as_subclass(type(tensor))
