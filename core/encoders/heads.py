"""The linear layer that turns an encoder's features into the scores that a vendor gets."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from briarpatch.arrays import Floats
from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.layers import linear
from briarpatch.errors import BriarPatchError
from briarpatch.patch.affine import AffineMap
from briarpatch.stats.vendors import fit_logits
from briarpatch.tables.labels import Labels

MAX_SCORES = 512


class Head(NamedTuple):
    layer: nn.Linear
    names: list[str]

    @property
    def affine(self) -> AffineMap:
        return AffineMap(self.layer.weight.numpy(), self.layer.bias.numpy())


def whole_embedding(width: int) -> Head:
    return Head(linear(torch.eye(width), torch.zeros(width)), [f"e{i}" for i in range(width)])


def join(heads: Sequence[Head]) -> Head:
    names = [name for head in heads for name in head.names]
    if len(names) > MAX_SCORES:
        raise BriarPatchError(f"There are {len(names)} scores; the limit is {MAX_SCORES}")
    weight = torch.cat([head.layer.weight for head in heads])
    return Head(linear(weight, torch.cat([head.layer.bias for head in heads])), names)


def read_head(path: Path, encoder: Encoder) -> Head:
    """A safetensors file of `weight` and `bias`, whose `labels` metadata may name the rows."""
    try:
        with safe_open(path, "pt") as file:
            weight, bias = file.get_tensor("weight"), file.get_tensor("bias")
            labels = (file.metadata() or {}).get("labels")
    except (OSError, SafetensorError) as error:
        raise BriarPatchError(
            f"{path}: is not a safetensors file with `weight` and `bias`: {error}"
        ) from error
    width = encoder.classifier.in_features
    if bias.ndim != 1 or weight.shape != (len(bias), width):
        raise BriarPatchError(
            f"{path}: weight is {tuple(weight.shape)} and bias is {tuple(bias.shape)}, "
            f"but {encoder.spec} needs (K, {width}) and (K,)"
        )
    if not (weight.isfinite().all() and bias.isfinite().all()):
        raise BriarPatchError(f"{path}: holds numbers that are not finite")
    names = labels.split(",") if labels else [f"score_{row}" for row in range(len(bias))]
    if len(names) != len(bias):
        raise BriarPatchError(f"{path}: has {len(bias)} rows but {len(names)} labels")
    return Head(linear(weight, bias), names)


def pick_logits(names: Sequence[str], encoder: Encoder) -> Head:
    rows = [_find_output(name, encoder) for name in names]
    weight, bias = encoder.classifier.weight, encoder.classifier.bias
    bias = torch.zeros(len(weight)) if bias is None else bias
    return Head(linear(weight[rows], bias[rows]), list(names))


def fit_head(features: Floats, labels: Labels) -> Head:
    """A logit for each group and each task, like the paper's man, woman and athlete."""
    members = np.eye(len(labels.group_names), dtype=np.float32)[labels.groups]
    # Features far outnumber what a few photos can pin down, whatever their scale.
    strength = 3 / float(features.var(0).sum())
    logits = fit_logits(features, np.hstack([members, labels.tasks]), strength)
    names = [f"{labels.sensitive}={group}" for group in labels.group_names] + labels.task_names
    return Head(linear(torch.from_numpy(logits.weight), torch.from_numpy(logits.bias)), names)


def _find_output(name: str, encoder: Encoder) -> int:
    """By its whole name, by one of its comma-separated synonyms, or by its index."""
    outputs = encoder.output_names
    synonyms = [output.lower().split(", ") for output in outputs]
    rows = [row for row, output in enumerate(outputs) if output == name]
    rows = rows or [row for row, words in enumerate(synonyms) if name.lower() in words]
    if not rows and name.isdecimal() and int(name) < len(outputs):
        return int(name)
    if len(rows) == 1:
        return rows[0]
    if rows:
        choices = "; ".join(f"{row} ({outputs[row]})" for row in rows)
        raise BriarPatchError(f"Logit {name!r} is ambiguous. Give its number: {choices}")
    if not outputs:
        raise BriarPatchError(f"{encoder.spec} has no named logits. Use `head=...`, or fit a head.")
    near = difflib.get_close_matches(name.lower(), [w for words in synonyms for w in words], 5, 0)
    raise BriarPatchError(f"{encoder.spec} has no logit {name!r}. The nearest: {', '.join(near)}")
