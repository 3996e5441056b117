"""The frozen encoder in the form that trains fastest."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.folding import fold_batch_norm
from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.encoders.window import Window, watch_window
from briarpatch.errors import BriarPatchError

# Few enough photos for a layer's output to stay in the cache and in the allocator's pool.
CPU_CHUNK_BYTES = 5_000_000


def find_device(name: str) -> torch.device:
    kind, _, index = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (index or "0").isdecimal()):
        raise BriarPatchError(f"Device {name!r}: expected cpu, cuda or cuda:N")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise BriarPatchError(f"Device {name}: PyTorch sees {torch.cuda.device_count()} GPUs")
    return torch.device(name)


def find_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        # Where bfloat16 is emulated, a step takes 30 times as long as in float32.
        native = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if device.type == "cuda"
            else torch.cpu.get_capabilities().get("avx512_bf16")
        )
        return torch.bfloat16 if native else torch.float32
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


class Scorer:
    """A transformer is rebuilt as a `FrozenTransformer`.

    Any other backbone has its batch norm folded, and its backward pass limited to a window.
    """

    def __init__(self, encoder: Encoder, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        if encoder.transformer:
            self.backbone: nn.Module = FrozenTransformer(encoder.transformer, dtype).to(device)
            self._input_type, self._windowed = torch.float32, False
            return
        size = encoder.preprocessing.size
        example = torch.linspace(-2, 2, 3 * size * size).view(1, 3, size, size)
        self.backbone = fold_batch_norm(encoder.backbone, example).to(device, dtype)
        for layer in self.backbone.modules():
            if isinstance(layer, nn.Conv2d):
                layer.weight.data = layer.weight.contiguous(memory_format=torch.channels_last)
        self._input_type, self._windowed = dtype, True

    def features(self, images: Tensor, window: Window | None = None) -> Tensor:
        """Of normalised images. With a `window`, the gradient outside it may be left at zero."""
        chunks: Sequence[Tensor] = [images.to(self.device, self._input_type)]
        if self.device.type == "cpu":  # a GPU loses more to the extra launches than it saves
            chunks = chunks[0].split(max(1, CPU_CHUNK_BYTES // chunks[0][0].nbytes))
            if window and self._windowed:
                chunks = [watch_window(chunk, window) for chunk in chunks]
        return torch.cat([self.backbone(chunk) for chunk in chunks]).float()

    def sketch(self, images: Tensor, window: Window) -> Tensor:
        """Nearly `features`, by a shorter way if the encoder has one."""
        if isinstance(self.backbone, FrozenTransformer):
            return self.backbone.sketch(images, window)
        return self.features(images, window)
