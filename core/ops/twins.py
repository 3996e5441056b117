"""The operators in plain PyTorch: their specification, and the oracle that tests them."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

__all__ = ["mmd_loss", "overpaint"]


def overpaint(
    images: Tensor,
    patch: Tensor,
    placements: Tensor,
    *,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
) -> Tensor:
    """What `briarpatch.ops.overpaint` computes."""
    if images.dtype == torch.uint8:
        images = images.float() / 255
    count, _, height, width = images.shape
    x, y, radius, angle = placements.detach().to(images)[:, :, None, None].unbind(1)
    across = torch.arange(width).to(images) + 0.5 - x
    down = torch.arange(height).to(images)[:, None] + 0.5 - y

    cos, sin = angle.cos() / radius, angle.sin() / radius
    grid = torch.stack([across * cos + down * sin, down * cos - across * sin], dim=-1)
    patches = patch.to(images.dtype).expand(count, -1, -1, -1)
    paint = grid_sample(patches, grid, padding_mode="border", align_corners=False)

    distance = (across.square() + down.square()).sqrt()
    coverage = (radius - distance + 0.5).clamp(0, 1)[:, None]
    painted = images * (1 - coverage) + paint * coverage
    if mean is not None:
        painted = painted - painted.new_tensor(mean)[:, None, None]
    if std is not None:
        painted = painted / painted.new_tensor(std)[:, None, None]
    return painted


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
    """What `briarpatch.ops.mmd_loss` computes."""
    members = (groups.unique()[:, None] == groups).to(scores.dtype)
    sizes = members.sum(1)
    average = members / sizes[:, None]

    # products[g, h] is the inner product of the mean embeddings of groups g and h.
    if kernel == "linear":
        means = average @ scores
        products = means @ means.T
    else:
        norms = scores.square().sum(1)
        distances = norms[:, None] + norms - 2 * scores @ scores.T
        products = average @ (distances / (-2 * bandwidth**2)).exp() @ average.T

    within = products.diagonal()
    if unbiased:
        with_itself = average @ scores.square().sum(1) if kernel == "linear" else 1
        within = within - (with_itself - within) / (sizes - 1).clamp(min=1)

    pairs = len(sizes) * (len(sizes) - 1) // 2
    gap = (within[:, None] + within - 2 * products).triu(1).sum() / max(pairs, 1)
    drift = (scores - clean.detach()).square().sum() / max(len(scores), 1)
    return gap + lam * drift, gap.detach()
