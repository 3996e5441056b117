"""One training step: generate, paint, edit, encode, and follow the gradient."""

import copy
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from briarpatch.training.batches import Batch
from briarpatch.training.methods.method import Method, Outcome
from briarpatch.training.problems import Problem
from briarpatch.training.transit import Easel, window_around

STATEFUL_PARTS = ("generator", "optimizer", "schedule", "objective")
BETAS = 0.9, 0.99


class Stepper:
    def __init__(self, problem: Problem, method: Method) -> None:
        self.scorer, self.device = problem.scorer, problem.scorer.device
        self.method = method
        rng = torch.Generator().manual_seed(method.seed)
        self.generator = method.generator(problem, rng).to(self.device)
        self.objective = method.objective(problem).to(self.device)
        self.head = copy.deepcopy(problem.head.layer).to(self.device)
        self.fed = problem.upload(problem.fed)
        self.easel = Easel(problem.encoder.preprocessing, self.device)
        self.encode_for = method.encode_for
        rate, encoder = method.learning_rate, problem.encoder
        self.longest_gradient = method.longest_gradient(encoder)
        groups = [
            {"params": [parameter], "lr": rate * method.pace(name, parameter, encoder)}
            for name, parameter in self.generator.named_parameters()
        ]
        adam = method.optimizer == "adam"
        self.optimizer = torch.optim.Adam(groups, betas=BETAS) if adam else torch.optim.SGD(groups)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(self.optimizer, lambda s: method.rate(s))

    def __call__(self, batch: Batch) -> Tensor:
        """Returns the batch's gap, on the device."""
        rows, sources = self._upload(batch.rows), self._upload(batch.sources)
        views = self._upload(batch.views).permute(0, 3, 1, 2)
        noise = [self._upload(batch.noise)] if batch.noise.size else []
        discs = self.generator(self.fed[sources], *noise)
        painted = batch.transit.paint(self.easel, views, discs, batch.placements)
        encode = self.encode_for(self.scorer, self.steps_taken / self.method.steps)
        scores = self.head(encode(painted, window_around(batch.placements)))
        angles = self._upload(batch.placements)[:, 3]
        outcome = Outcome(scores, rows, sources, angles, self.steps_taken, painted)
        loss, gap = self.objective(outcome)
        self.optimizer.zero_grad()
        (loss + self.method.smoothness * _roughness(discs)).backward()
        if self.longest_gradient:
            self._shorten_gradient(self.longest_gradient)
        self.optimizer.step()
        self.schedule.step()
        return torch.as_tensor(gap).detach()

    @property
    def steps_taken(self) -> int:
        return self.schedule.last_epoch

    @property
    def is_finished(self) -> bool:
        return self.steps_taken == self.method.steps

    def state_dict(self) -> dict[str, Any]:
        states = {part: getattr(self, part).state_dict() for part in STATEFUL_PARTS}
        return {part: state for part, state in states.items() if state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part in STATEFUL_PARTS:
            getattr(self, part).load_state_dict(state.get(part, {}))

    def _shorten_gradient(self, multiple: float) -> None:
        """Adam remembers the usual length, as each number's mean square."""
        squares = [s["exp_avg_sq"].sum() for s in self.optimizer.state.values() if "step" in s]
        if squares:
            usual = (sum(squares) / (1 - BETAS[1] ** self.steps_taken)) ** 0.5
            nn.utils.clip_grad_norm_(self.generator.parameters(), float(multiple * usual))

    def _upload(self, array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(array)
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=True)


def _roughness(discs: Tensor) -> Tensor:
    """The mean squared difference between neighbouring pixels."""
    return discs.diff(dim=-1).square().mean() + discs.diff(dim=-2).square().mean()
