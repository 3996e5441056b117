"""Put a generator into a patch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from briarpatch.arrays import Floats
from briarpatch.encoders.graphs import export
from briarpatch.patch import Card, Graph, Patch
from briarpatch.protecting.detection import MAX_TEMPLATES
from briarpatch.stats.erasure import fit_eraser
from briarpatch.training.methods.method import Method
from briarpatch.training.problems import Problem

SAMPLE_DISCS = 512
TEMPLATE_SIZE = 48
VARIANCE_TO_KEEP = 0.97


def package(problem: Problem, generator: nn.Module, method: Method) -> Patch:
    labels, encoder, reader = problem.training, problem.encoder, problem.reader
    training = method.settings | {
        "method": method.name,
        "photos": len({*labels.photos, *(problem.head_photos.photos if reader else ())}),
    }
    hub = reader.card.hub_weights if reader else encoder.hub_weights
    if weights := hub and hub.cached():
        training["download_bytes"] = weights.stat().st_size
    card = Card(
        method=method.name,
        encoder=encoder.spec,
        hub_weights=encoder.hub_weights,
        preprocessing=encoder.preprocessing,
        positions=method.positions(encoder),
        score_names=problem.head.names,
        sensitive=labels.sensitive,
        group_names=labels.group_names,
        task_names=labels.task_names,
        only=method.only,
        training=training,
        carried=labels.task_names if reader else [],
        reader=reader.card if reader else None,
        noise=method.noise(encoder),
        least_scale=method.least_scale(encoder),
        tolerance=method.tolerance_for(encoder),
        also_sensitive=list(problem.also_sensitive),
    )
    _freeze(generator)
    generator = method.finished(generator)
    inputs = {"scores": torch.from_numpy(problem.fed[:: 1 + len(labels) // SAMPLE_DISCS])}
    if card.noise:
        rng = torch.Generator().manual_seed(0)
        inputs["noise"] = torch.randn(len(inputs["scores"]), card.noise, generator=rng)
    examples = {name: rows[:2].clone() for name, rows in inputs.items()}
    return Patch(
        card,
        problem.encoder_graph,
        problem.fast_graph,
        Graph(export(generator, examples, ["disc"]).SerializeToString()),
        problem.vendor,
        problem.task_vendor,
        _principal_pictures(generator(*inputs.values())),
        fit_eraser(problem.clean, labels.groups),
        reader.graph if reader else None,
        own_weights=problem.own_weights,
        reader_head=reader.head if reader else None,
    )


def untrained_patch(problem: Problem, method: Method) -> Patch:
    generator = method.generator(problem, torch.Generator().manual_seed(0))
    return package(problem, generator, method)


def _freeze(generator: nn.Module) -> None:
    """Leave the pictures as plain pixels, on the CPU."""
    for name in list(getattr(generator, "parametrizations", ())):
        parametrize.remove_parametrizations(generator, name)
    generator.cpu().requires_grad_(False)


def _principal_pictures(discs: Tensor) -> Floats:
    """The few pictures that span most of N×3×P×P discs, with each channel's mean taken away."""
    discs = nn.functional.adaptive_avg_pool2d(discs, TEMPLATE_SIZE)
    rows = nn.functional.normalize((discs - discs.mean((2, 3), keepdim=True)).flatten(1))
    _, strengths, pictures = torch.linalg.svd(rows, full_matrices=False)
    kept = strengths.square().cumsum(0) / len(rows)
    count = min(1 + int((kept < VARIANCE_TO_KEEP).sum()), MAX_TEMPLATES)
    return np.asarray(pictures[:count].reshape(-1, *discs.shape[1:]).numpy())
