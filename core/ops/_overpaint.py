"""Rotate, scale, sample and overpaint a disc in one pass, and the gradient of that."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from briarpatch import _native
from briarpatch.errors import BriarPatchError
from briarpatch.ops._launch import check_same_device, describe, launch

_ZEROS, _ONES = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
_FORWARD = {
    torch.uint8: _native.overpaint_uint8,
    torch.float32: _native.overpaint_float32,
    torch.float64: _native.overpaint_float64,
}
_BACKWARD = {
    torch.float32: _native.patch_gradient_float32,
    torch.float64: _native.patch_gradient_float64,
}


def overpaint(
    images: Tensor,
    patch: Tensor,
    placements: Tensor,
    *,
    out: Tensor | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
) -> Tensor:
    """Paint one disc on each image, then normalise. Differentiable in `patch` and `images`.

    Args:
        images: N×3×H×W in any layout: float32, float64, or uint8 standing for value / 255.
        patch: 3×P×P for the whole batch, or N×3×P×P. It spans the centre ± the radius.
        placements: N×4: centre x, centre y and radius in pixels, with pixel centres at +0.5, and
            a clockwise angle in radians. One that is not finite or has no positive radius raises;
            if the placements are on a GPU, where checking would stall, its image is NaN instead.
        out: a buffer to write into, which may be `images` and may be reused at every step. The
            returned tensor shares its memory and carries the gradient. With `out=images` and no
            `mean` or `std`, only the discs' pixels are touched, which is by far the fastest.
        mean, std: per channel; the result is (painted − mean) / std.

    Returns:
        N×3×H×W in the layout of `images`; float32 unless they are float64.
    """
    mean = _ZEROS if mean is None else tuple(map(float, mean))
    std = _ONES if std is None else tuple(map(float, std))
    if placements.requires_grad and torch.is_grad_enabled():
        raise BriarPatchError("overpaint has no gradient for placements: detach them")
    if images.is_cuda and placements.is_cpu:
        placements = _upload(placements, images)
    painted: Tensor
    if out is None:
        painted = _overpaint(images, patch, placements, mean, std)
    else:
        if images.requires_grad and _overlap(images, out):
            raise BriarPatchError("out cannot be the images when they need a gradient")
        # Detached, so that a reused buffer does not chain each step's graph to the last.
        painted = _OverpaintInto.apply(images, patch, placements, mean, std, out.detach())
    return painted


@torch.library.custom_op("briarpatch::overpaint", mutates_args=())
def _overpaint(
    images: Tensor, patch: Tensor, placements: Tensor, mean: Sequence[float], std: Sequence[float]
) -> Tensor:
    out: Tensor = _allocate(images, patch, placements, mean, std)
    _paint(images, patch, placements, mean, std, out)
    return out


@_overpaint.register_fake
def _allocate(
    images: Tensor, patch: Tensor, placements: Tensor, mean: Sequence[float], std: Sequence[float]
) -> Tensor:
    _check(images, patch, placements, mean, std)
    return torch.empty_like(images, dtype=_result_type(images))


def _spread(
    upstream: Tensor, placements: Tensor, size: int, shared: bool, std: Sequence[float]
) -> Tensor:
    out: Tensor = _allocate_gradient(upstream, placements, size, shared, std)
    placements = placements.to(upstream.dtype).contiguous()
    workspace = None
    if upstream.is_cuda:
        needed = _native.patch_gradient_workspace(len(upstream), size, shared, upstream.itemsize)
        workspace = upstream.new_empty(needed, dtype=torch.uint8)
    launch(
        _BACKWARD[upstream.dtype],
        upstream.device,
        _view(upstream),
        placements.data_ptr(),
        std,
        (out.data_ptr(), size, shared),
        0 if workspace is None else workspace.data_ptr(),
    )
    return out


_patch_gradient = torch.library.custom_op("briarpatch::patch_gradient", _spread, mutates_args=())


@_patch_gradient.register_fake
def _allocate_gradient(
    upstream: Tensor, placements: Tensor, size: int, shared: bool, std: Sequence[float]
) -> Tensor:
    out = upstream.new_empty((3, size, size) if shared else (upstream.shape[0], 3, size, size))
    _check(upstream, out, placements, _ZEROS, std)
    return out


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, patch, placements, _, std = inputs
    ctx.save_for_backward(placements)
    ctx.size, ctx.shared, ctx.std = patch.shape[-1], patch.ndim == 3, std


def _backward(
    ctx: Any, upstream: Tensor, spread: Callable[..., Tensor] = _patch_gradient
) -> tuple[Tensor | None, ...]:
    (placements,) = ctx.saved_tensors
    for_images = for_patch = None
    if ctx.needs_input_grad[0]:
        # What the disc hides has no gradient: paint it black.
        for_images = _overpaint(upstream, upstream.new_zeros(3, 1, 1), placements, _ZEROS, ctx.std)
    if ctx.needs_input_grad[1]:
        for_patch = spread(upstream, placements, ctx.size, ctx.shared, ctx.std)
    return for_images, for_patch, None, None, None


_overpaint.register_autograd(_backward, setup_context=_remember)


class _OverpaintInto(torch.autograd.Function):
    """The `out=` form: a custom operator cannot both mutate and have a gradient."""

    @staticmethod
    def forward(
        ctx: Any,
        images: Tensor,
        patch: Tensor,
        placements: Tensor,
        mean: Sequence[float],
        std: Sequence[float],
        out: Tensor,
    ) -> Tensor:
        _check(images, patch, placements, mean, std)
        _check_out(images, out)
        _paint(images, patch, placements, mean, std, out)
        _remember(ctx, (images, patch, placements, mean, std), out)
        ctx.mark_dirty(out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        # Nothing traces this form, so it can skip the dispatcher, which is slow beside the kernel.
        return *_backward(ctx, upstream, _spread), None


def _paint(
    images: Tensor,
    patch: Tensor,
    placements: Tensor,
    mean: Sequence[float],
    std: Sequence[float],
    out: Tensor,
) -> None:
    patch, placements = patch.to(out.dtype).contiguous(), placements.to(out.dtype).contiguous()
    launch(
        _FORWARD[images.dtype],
        images.device,
        _view(images),
        (patch.data_ptr(), patch.shape[-1], patch.ndim == 3),
        placements.data_ptr(),
        mean,
        std,
        _view(out),
    )


def _upload(placements: Tensor, images: Tensor) -> Tensor:
    """Placements that are still on the host can be checked without stalling the GPU."""
    _check_placements(placements, len(images))
    if not (placements.isfinite().all() and (placements[:, 2] > 0).all()):
        raise BriarPatchError("every placement must be finite, with a radius above zero")
    return placements.pin_memory().to(images.device, non_blocking=True)


def _view(tensor: Tensor) -> tuple[int, Sequence[int], Sequence[int]]:
    return tensor.data_ptr(), tensor.shape, tensor.stride()


def _result_type(images: Tensor) -> torch.dtype:
    return torch.float32 if images.dtype == torch.uint8 else images.dtype


def _check(
    images: Tensor, patch: Tensor, placements: Tensor, mean: Sequence[float], std: Sequence[float]
) -> None:
    if images.ndim != 4 or images.shape[1] != 3 or images.dtype not in _FORWARD:
        raise BriarPatchError(
            f"images must be N×3×H×W uint8, float32 or float64, not {describe(images)}"
        )
    count, _, height, width = images.shape
    if height > _native.MAX_PHOTO_SIDE or width > _native.MAX_PHOTO_SIDE:
        raise BriarPatchError(f"images may have at most {_native.MAX_PHOTO_SIDE:,} pixels a side")
    size = patch.shape[-1] if patch.ndim else 0
    expected = (3, size, size) if patch.ndim == 3 else (count, 3, size, size)
    if patch.shape != expected or not patch.is_floating_point():
        raise BriarPatchError(f"patch must be 3×P×P or {count}×3×P×P floats, not {describe(patch)}")
    if not 1 <= size <= _native.MAX_PATCH_SIDE:
        raise BriarPatchError(f"patch must have 1 to {_native.MAX_PATCH_SIDE:,} texels a side")
    _check_placements(placements, count)
    if len(mean) != 3 or not all(map(math.isfinite, mean)):
        raise BriarPatchError(f"mean must be three finite numbers, not {tuple(mean)}")
    if len(std) != 3 or not all(0 < value < math.inf for value in std):
        raise BriarPatchError(f"std must be three numbers above zero, not {tuple(std)}")
    check_same_device(images=images, patch=patch, placements=placements)


def _check_placements(placements: Tensor, count: int) -> None:
    if placements.shape != (count, 4) or not placements.is_floating_point():
        raise BriarPatchError(f"placements must be {count}×4 floats, not {describe(placements)}")


def _check_out(images: Tensor, out: Tensor) -> None:
    if out.shape != images.shape or out.dtype != _result_type(images):
        expected = torch.empty(images.shape, dtype=_result_type(images), device="meta")
        raise BriarPatchError(f"out must be {describe(expected)}, not {describe(out)}")
    check_same_device(images=images, out=out)
    if out.numel() and any(n > 1 and not s for n, s in zip(out.shape, out.stride(), strict=True)):
        raise BriarPatchError("out is an expanded tensor, whose elements share memory")
    if (_view(images) != _view(out) or images.dtype != out.dtype) and _overlap(images, out):
        raise BriarPatchError("out must be the images themselves or lie apart from them")


def _overlap(first: Tensor, second: Tensor) -> bool:
    return first.data_ptr() < _end(second) and second.data_ptr() < _end(first)


def _end(tensor: Tensor) -> int:
    """The address past the last element."""
    last = sum((n - 1) * s for n, s in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.data_ptr() + (last + 1) * tensor.itemsize if tensor.numel() else 0
