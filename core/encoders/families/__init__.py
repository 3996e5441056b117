"""One adapter for each family of vision transformers. A new family is one file in this folder."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn

from briarpatch.encoders.frozen_transformer import FrozenTransformer
from briarpatch.encoders.transformer import Transformer

Adapter = Callable[[Any, int], Transformer]
"""From a library's model and the side of its images."""

TOLERANCE = 1e-3

_adapters: dict[str, Adapter] = {}


class NoAdapterError(Exception):
    """Its message says why, in words that follow the encoder's name."""


def adapts(*classes: str) -> Callable[[Adapter], Adapter]:
    """Each class is named as LIBRARY.CLASS, so that no library is imported for its name."""

    def register(adapter: Adapter) -> Adapter:
        _adapters.update(dict.fromkeys(classes, adapter))
        return adapter

    return register


def adapt(model: nn.Module, example: Tensor) -> Transformer:
    """The transformer in `model`, if it computes what `model` itself does."""
    for family in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{family.name}")
    known = ((layer, name) for layer in model.modules() for name in _names(layer))
    layer, name = next((pair for pair in known if pair[1] in _adapters), (model, None))
    if name is None:
        raise NoAdapterError("is not a vision transformer of a known family")
    try:
        transformer = _adapters[name](layer, example.shape[-1])
        expected, forms = (
            model(example),
            (transformer, FrozenTransformer(transformer, torch.float32)),
        )
        same = all(
            torch.dist(form(example), expected) <= TOLERANCE * expected.norm() for form in forms
        )
    except (AttributeError, RuntimeError) as error:
        raise NoAdapterError(f"is a {name} with layers that its adapter lacks") from error
    if not same:
        raise NoAdapterError(f"is a {name}, but does not compute what its adapter does")
    return transformer


def _names(layer: nn.Module) -> list[str]:
    return [f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(layer).__mro__]
