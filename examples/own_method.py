"""A method of your own: a disc for each photo, trained to give all groups the same mean scores.

briarpatch train labels.csv --sensitive gender --task smiling --method own_method:EqualMeans -o mine
"""

import torch
from torch import nn

import briarpatch

SIDE = 12


class Discs(nn.Module):
    """From a photo's clean scores to its disc."""

    def __init__(self, clean, rng):
        super().__init__()
        self.register_buffer("mean", clean.mean(0))
        self.register_buffer("spread", clean.std(0))
        pictures = torch.randn(1 + clean.shape[1], 3, SIDE, SIDE, generator=rng)
        self.pictures = nn.Parameter(0.1 * pictures)

    def forward(self, scores):
        amounts = (scores - self.mean) / self.spread
        return torch.sigmoid(self.pictures[0] + torch.tensordot(amounts, self.pictures[1:], 1))


class Loss(nn.Module):
    def __init__(self, problem, lam, power):
        super().__init__()
        self.clean, self.groups = problem.upload(problem.clean), problem.upload(problem.groups)
        self.lam, self.power = lam, power

    def forward(self, outcome: briarpatch.Outcome):
        """The loss, and the gap between the groups, which the progress bar shows."""
        spread, groups = self.clean.std(0), self.groups[outcome.rows]
        scores, clean = outcome.scores / spread, self.clean[outcome.rows] / spread
        means = torch.stack([scores[groups == group].mean(0) for group in groups.unique()])
        gap = (means - means.mean(0)).abs().pow(self.power).mean()
        return gap + self.lam * (scores - clean).square().mean(), gap


class EqualMeans(briarpatch.Method):
    lam: float = 0.01
    power: float = 2.0  # a setting of its own, which the patch's card records

    def generator(self, problem: briarpatch.Problem, rng):
        return Discs(torch.from_numpy(problem.fed), rng)

    def objective(self, problem: briarpatch.Problem):
        return Loss(problem, self.lam, self.power)
