"""How far vendors' heads are from reading the code that a carrier's disc was made for.

A disc that is trained on one head learns that head's accidents, and other heads then read little.
"""

import numpy as np
from threadpoolctl import threadpool_limits
from torch import Tensor

from briarpatch.arrays import Floats
from briarpatch.patch.affine import AffineMap
from briarpatch.stats.vendors import fit_logits
from briarpatch.training.problems import Problem
from briarpatch.training.problems.heads import HEAD_STRENGTH

HEADS, SHARE_OF_PHOTOS = 24, 0.4
VENDOR_PHOTOS = 1000
SUREST = 3.0
"""The largest logit that a head is to read. A disc has no strength to spare for the tails."""


class TaskError:
    def __init__(self, problem: Problem, clean: Floats) -> None:
        """`clean` and the embeddings that it is called with are standardised."""
        rng = np.random.default_rng(0)
        targets = SUREST * np.tanh(problem.fed / 2)
        with threadpool_limits(1):
            heads = [_head_of_some(clean, problem.tasks, rng) for _ in range(HEADS)]
        doubts = [_doubt(clean, logits) for logits in problem.task_vendor(problem.clean).T]
        doubt = np.mean(doubts / targets.var(0)[:, None, None], 0).astype(np.float32)
        self._weights = problem.upload(np.stack([head.weight.T for head in heads]))
        self._biases = problem.upload(np.stack([head.bias[None] for head in heads]))
        self._targets, self._variances, self._doubt = map(
            problem.upload, (targets, targets.var(0), doubt)
        )

    def __call__(self, z: Tensor, sources: Tensor) -> Tensor:
        misses = z @ self._weights + self._biases - self._targets[sources]
        return (misses.square() / self._variances).mean() + ((z @ self._doubt) * z).sum(1).mean()


def _head_of_some(z: Floats, tasks: Floats, rng: np.random.Generator) -> AffineMap:
    """Fitted on a random share of the photos that have each label."""
    known = np.full_like(tasks, np.nan)
    for column, labels in enumerate(tasks.T):
        for label in 0, 1:
            rows = rng.permutation(np.flatnonzero(labels == label))
            known[rows[: 1 + int(SHARE_OF_PHOTOS * len(rows))], column] = label
    return fit_logits(z, known, HEAD_STRENGTH / z.shape[1])


def _doubt(z: Floats, logits: Floats) -> Floats:
    """How the weights of a task's head vary between vendors who each fit it on their own photos."""
    information = VENDOR_PHOTOS * (z.T / (2 + 2 * np.cosh(logits))) @ z / len(z)
    inverse = np.linalg.inv(information + np.eye(z.shape[1]) * z.shape[1] / HEAD_STRENGTH)
    return np.asarray(inverse @ information @ inverse)
