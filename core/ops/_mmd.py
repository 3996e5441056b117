"""The group gap plus the drift from the clean scores, with its gradient, in one call."""

import math
from typing import Any, Literal

import torch
from torch import Tensor

from briarpatch import _native
from briarpatch.errors import BriarPatchError
from briarpatch.ops._launch import check_same_device, describe, launch

_KERNELS = {torch.float32: _native.mmd_loss_float32, torch.float64: _native.mmd_loss_float64}


def mmd_loss(
    scores: Tensor,
    groups: Tensor,
    clean: Tensor,
    *,
    lam: float,
    kernel: Literal["linear", "rbf"] = "linear",
    bandwidth: float = 1.0,
    unbiased: bool = False,
) -> tuple[Tensor, Tensor]:
    """Return (loss, gap), with loss = gap + lam × the mean over rows of ‖scores − clean‖².

    The gap is the squared maximum mean discrepancy, averaged over the pairs of groups that are
    present, and zero if fewer than two are. Only the loss has a gradient, and only in `scores`.

    Args:
        scores, clean: N×K. Half-precision scores are summed in float32.
        groups: N int64 ids. A negative one raises, or on a GPU makes the loss NaN.
        kernel: "linear" compares the groups' means. "rbf" compares their whole distributions,
            through exp(−‖a − b‖² / (2 × bandwidth²)).
        unbiased: remove the term that sampling noise adds in a small batch. The gap can then be
            negative. A group with a single row keeps its term, which cannot be estimated.
    """
    if scores.dtype in (torch.bfloat16, torch.float16):
        scores = scores.float()
    arguments = scores, groups, clean, lam, kernel, bandwidth, unbiased
    if torch.compiler.is_compiling():
        return _operator(*arguments)[:2]  # type: ignore[no-any-return]
    return _Eager.apply(*arguments)  # type: ignore[no-any-return]


def _compute(
    scores: Tensor,
    groups: Tensor,
    clean: Tensor,
    lam: float,
    kernel: str,
    bandwidth: float,
    unbiased: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    loss, gap, gradient = _allocate(scores, groups, clean, lam, kernel, bandwidth, unbiased)
    scores, groups = scores.contiguous(), groups.contiguous()
    clean = (clean if clean.dtype == scores.dtype else clean.to(scores.dtype)).contiguous()
    rows, columns = scores.shape
    workspace = None
    if scores.is_cuda:
        needed = _native.mmd_workspace(rows, scores.itemsize)
        workspace = scores.new_empty(needed, dtype=torch.uint8)
    launch(
        _KERNELS[scores.dtype],
        scores.device,
        scores.data_ptr(),
        groups.data_ptr(),
        clean.data_ptr(),
        rows,
        columns,
        lam,
        kernel == "rbf",
        bandwidth,
        unbiased,
        loss.data_ptr(),
        gap.data_ptr(),
        gradient.data_ptr(),
        0 if workspace is None else workspace.data_ptr(),
    )
    return loss, gap, gradient


def _allocate(
    scores: Tensor,
    groups: Tensor,
    clean: Tensor,
    lam: float,
    kernel: str,
    bandwidth: float,
    unbiased: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    shape = scores.shape
    if len(shape) != 2 or scores.dtype not in _KERNELS:
        raise BriarPatchError(f"scores must be N×K floats, not {describe(scores)}")
    if groups.shape != (shape[0],) or groups.dtype != torch.int64:
        raise BriarPatchError(f"groups must be {shape[0]} int64, not {describe(groups)}")
    if clean.shape != shape or not clean.is_floating_point():
        raise BriarPatchError(f"clean must be {describe(scores)}, not {describe(clean)}")
    if kernel not in ("linear", "rbf"):
        raise BriarPatchError(f"kernel must be 'linear' or 'rbf', not {kernel!r}")
    if not 0 <= lam < math.inf:
        raise BriarPatchError(f"lam must be zero or more, not {lam}")
    if not 0 < bandwidth < math.inf:
        raise BriarPatchError(f"bandwidth must be above zero, not {bandwidth}")
    check_same_device(scores=scores, groups=groups, clean=clean)
    return scores.new_empty(()), scores.new_empty(()), scores.new_empty(shape)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor, Tensor]) -> None:
    _, gap, gradient = output
    ctx.save_for_backward(gradient)
    ctx.mark_non_differentiable(gap, gradient)
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, upstream: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
    (gradient,) = ctx.saved_tensors
    return None if upstream is None else gradient * upstream, None, None, None, None, None, None


_operator = torch.library.custom_op("briarpatch::mmd_loss", _compute, mutates_args=())
_operator.register_fake(_allocate)
_operator.register_autograd(_backward, setup_context=_remember)


class _Eager(torch.autograd.Function):
    """The operator without the dispatcher, which at these sizes costs more than the kernel."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> tuple[Tensor, Tensor]:
        output = _compute(*arguments)
        _remember(ctx, arguments, output)
        return output[:2]

    backward = staticmethod(_backward)
