"""What the names of a sweep's stored files are made from. Changing any of it renames them all."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import msgspec

from briarpatch.tables.labels import Labels
from briarpatch.training.methods.method import Method
from briarpatch.training.options import ScoreChoice
from briarpatch.training.problems import Problem

STORE_VERSION = 1
ALWAYS_NAMED = (
    *("method", "area", "lam", "steps", "learning_rate", "reach", "turn", "smoothness"),
    *("batch_size", "optimizer", "kernel", "scatter", "only", "precision", "seed"),
)
WHERE_A_METHOD_HAS_NONE = {"kernel": "linear", "scatter": 0.0}


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode([STORE_VERSION, *parts])).hexdigest()[:12]


def of_method(method: Method) -> dict[str, object]:
    """Any other setting counts only once it leaves its default, so a new one renames nothing."""
    given = WHERE_A_METHOD_HAS_NONE | method.settings | {"method": method.name}
    changed = [each.name for each in fields(method) if vars(method)[each.name] != each.default]
    return {name: given[name] for name in (*ALWAYS_NAMED, *changed)}


def of_training(problem: Problem, labels: Labels, choice: ScoreChoice) -> list[object]:
    """All but the encoder's weights, unless the hub names them."""
    encoder = problem.encoder
    parts: list[object] = [
        [encoder.spec, choice.logits, encoder.hub_weights],
        [labels.sensitive, labels.group_names, labels.task_names],
        [labels.groups.tolist(), labels.tasks.tolist()],
        of_files([*labels.photos, *([choice.head] if choice.head else [])]),
    ]
    if problem.reader:
        parts.append({name: labels.attribute(name)[1].tolist() for name in problem.also_sensitive})
        parts.append(problem.reader.digest)
    if choice.view or choice.preprocessing:
        parts.append(encoder.preprocessing)
    return parts


def of_files(paths: Sequence[Path]) -> list[bytes]:
    return [hashlib.sha256(path.read_bytes()).digest() for path in paths]
