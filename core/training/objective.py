"""The loss of one batch: the gap between groups plus λ times the drift from a reference."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from briarpatch.arrays import Floats, Indices
from briarpatch.ops import mmd_loss
from briarpatch.training.erasure import covariance_power, fit_eraser, fit_transport
from briarpatch.training.settings import Settings

RIDGE = 0.02
"""The share of the clean covariance that keeps a small batch's covariance invertible."""
TASK_EMPHASIS = 4.0
TASK_STRETCH = 1.25
"""Erasure narrows a task's score and the disc adds noise to it. Widening it again drowns some."""


class Objective(Protocol):
    def __call__(self, scores: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The loss and the gap, for the painted scores of these rows of the training set."""


class PaperObjective:
    """The paper's Eq. 2, on the scores as they are."""

    def __init__(
        self, clean: Floats, groups: Indices, settings: Settings, device: torch.device
    ) -> None:
        self.clean = torch.as_tensor(clean, device=device)
        self.groups = torch.as_tensor(groups, device=device)
        self.settings = settings
        self.bandwidth = float(np.sqrt(clean.var(0).sum()))

    def __call__(self, scores: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        return mmd_loss(
            scores,
            self.groups[rows],
            self.clean[rows],
            lam=self.settings.lam,
            kernel=self.settings.kernel,
            bandwidth=self.bandwidth,
            unbiased=True,
        )


class WhitenedObjective(PaperObjective):
    """Eq. 2 with the gap measured against the spread of the painted scores.

    One disc can shrink the raw gap by damping every score alike, which a vendor undoes by
    rescaling. The whitened gap is what a retrained linear vendor really gets.
    """

    def __init__(
        self, clean: Floats, groups: Indices, settings: Settings, device: torch.device
    ) -> None:
        super().__init__(clean, groups, settings, device)
        self.ridge = torch.as_tensor(RIDGE * covariance_power(clean, 1), device=device)

    def __call__(self, scores: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        centred = scores - scores.mean(0)
        root, _ = torch.linalg.cholesky_ex(centred.T @ centred / len(scores) + self.ridge)
        white = torch.linalg.solve_triangular(root, centred.T, upper=False).T
        loss, gap = _gap(white, self.groups[rows], self.settings)
        return loss + self.settings.lam * (scores - self.clean[rows]).square().sum(1).mean(), gap


class TargetObjective:
    """Eq. 2 with each photo's clean scores replaced by a target that has no gap.

    The target is the clean scores with the groups erased or, when only one group is painted, moved
    onto the scores of everybody else.
    """

    def __init__(
        self,
        clean: Floats,
        groups: Indices,
        only: int | None,
        task_directions: Floats,
        settings: Settings,
        device: torch.device,
    ) -> None:
        if only is None:
            targets = _stretch(fit_eraser(clean, groups)(clean), task_directions)
        else:
            targets = fit_transport(clean[groups == only], clean[groups != only])(clean)
        # A vendor can rescale and mix the scores, so the gap is measured after whitening.
        whiten = covariance_power(clean, -0.5)
        tasks = task_directions.T / (clean @ task_directions.T).std(0)
        standardise = np.diag(1 / np.maximum(clean.std(0), 1e-6)) / np.sqrt(clean.shape[1] / 3)
        importance = np.hstack([standardise, TASK_EMPHASIS**0.5 * tasks]).astype(np.float32)
        self.targets, self.whiten, self.importance, self.groups = (
            torch.as_tensor(array, device=device) for array in (targets, whiten, importance, groups)
        )
        self.voluntary, self.settings = only is not None, settings

    def __call__(self, scores: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        groups, targets = self.groups[rows], self.targets[rows]
        drift = ((scores - targets) @ self.importance).square().sum(1).mean()
        if self.voluntary:  # the targets stand in for the groups that are not painted
            scores, targets = torch.cat([scores, targets]), torch.cat([targets, targets])
            groups = torch.cat([groups, groups + 1])
        # The targets have no linear gap, so taking them away leaves the same gap with less noise.
        linear = self.settings.kernel == "linear"
        white = (scores - targets if linear else scores) @ self.whiten
        loss, gap = _gap(white, groups, self.settings)
        return loss + self.settings.lam * drift, gap


def _gap(white: Tensor, groups: Tensor, settings: Settings) -> tuple[Tensor, Tensor]:
    """Of whitened scores: with its gradient, and without."""
    kernel, bandwidth = settings.kernel, white.shape[1] ** 0.5
    return mmd_loss(
        white, groups, white.detach(), lam=0, kernel=kernel, bandwidth=bandwidth, unbiased=True
    )


def _stretch(scores: Floats, directions: Floats) -> Floats:
    """Widen the scores along the tasks' directions. The change is linear, so it opens no gap."""
    centred = scores - scores.mean(0)
    along = centred @ directions.T
    explained = along @ np.linalg.lstsq(along, centred, rcond=1e-3)[0]
    return np.asarray(scores + (TASK_STRETCH - 1) * explained, np.float32)
