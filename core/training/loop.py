"""Fit a generator to a problem."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

from briarpatch.errors import BriarPatchError
from briarpatch.progress import Progress, announce, report
from briarpatch.training.batches import Batches
from briarpatch.training.checkpoint import Checkpoint
from briarpatch.training.methods.method import Method
from briarpatch.training.problems import Problem
from briarpatch.training.step import Stepper

# Reading the gap and saving both wait for the device, so neither happens on every step.
STEPS_PER_REPORT = {"cpu": 20, "cuda": 200}
WARM_UP_STEPS, TIMED_STEPS = 2, 4


def fit(problem: Problem, method: Method, checkpoint_path: Path | None = None) -> nn.Module:
    """Continues from the checkpoint if there is one. The caller removes it when it is done."""
    stepper, batches = set_up(problem, method)
    checkpoint = Checkpoint(checkpoint_path) if checkpoint_path else None
    if checkpoint and (state := checkpoint.load(method, problem.digest)):
        try:
            stepper.load_state_dict(state)
        except (RuntimeError, ValueError) as error:
            raise checkpoint.foreign("scores or tasks") from error
        announce(f"Continuing from step {stepper.steps_taken}.")

    device, note = problem.scorer.device.type, ""
    gaps = []
    for batch in batches.stream(range(stepper.steps_taken, method.steps), device == "cuda"):
        gaps.append(stepper(batch))
        if stepper.steps_taken % STEPS_PER_REPORT[device] == 0 or stepper.is_finished:
            gap = float(torch.stack(gaps).mean())
            if not np.isfinite(gap):
                raise BriarPatchError(
                    "Training diverged. Try a smaller `learning_rate=...` or `lam=...`."
                )
            note = f"gap {max(gap, 0):.3f}"
            gaps.clear()
            if checkpoint:
                checkpoint.save(method, problem.digest, stepper.state_dict())
        report(Progress("Training", stepper.steps_taken, method.steps, "steps", note))
    return stepper.generator


def set_up(problem: Problem, method: Method) -> tuple[Stepper, Batches]:
    encoder = problem.encoder
    batches = Batches(problem.training, encoder, method.positions(encoder), method)
    return Stepper(problem, method), batches


def seconds_per_step(problem: Problem, method: Method) -> float:
    stepper, batches = set_up(problem, method)
    seconds = []
    for step in range(WARM_UP_STEPS + TIMED_STEPS):
        batch, started = batches.load(step), time.perf_counter()
        stepper(batch).item()
        seconds.append(time.perf_counter() - started)
    return float(np.mean(seconds[WARM_UP_STEPS:]))
