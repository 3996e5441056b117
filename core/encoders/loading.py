"""From an encoder's name, or a live module, to an `Encoder`."""

import copy
from collections.abc import Sequence
from importlib import import_module

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from briarpatch.encoders.encoder import Encoder
from briarpatch.encoders.families import NoAdapterError, adapt
from briarpatch.encoders.importing import import_named
from briarpatch.encoders.layers import linear
from briarpatch.encoders.sources import Model
from briarpatch.errors import BriarPatchError
from briarpatch.photos import Photo
from briarpatch.photos.preprocessing import Preprocessing
from briarpatch.progress import stage

EncoderSource = (
    str | tuple[nn.Module, Preprocessing] | tuple[nn.Module, Preprocessing, Sequence[str]]
)

LIBRARIES = {"timm": "timm_hub", "hf": "transformers_hub", "open_clip": "open_clip_hub"}
PROCESSOR_TOLERANCE = 0.05
"""As a share of the picture's spread. A shift of one pixel is well over this."""


def load_encoder(source: EncoderSource, view: str | None = None) -> Encoder:
    """`view` is how the data owner prepares photos, if not as the model's makers do."""
    match source:
        case str(spec):
            with stage("Loading the encoder"):
                model = _load_by_name(spec)
        case (nn.Module() as given, Preprocessing() as preprocessing, *names):
            model = Model(copy.deepcopy(given), preprocessing, next(iter(names), ()))
            spec = type(given).__name__
        case _:
            raise BriarPatchError(
                "`encoder=...` must be a name, or a module with its preprocessing"
            )
    module, size = model.module.eval().requires_grad_(False).float().cpu(), model.preprocessing.size
    example = torch.randn(1, 3, size, size, generator=torch.Generator().manual_seed(0))
    try:
        classifier = None if model.is_embedding else _detach_classifier(module, example)
        width = module(example).shape[1]
    except (RuntimeError, ValueError, AssertionError) as error:
        raise BriarPatchError(
            f"Encoder {spec} cannot take a 3×{size}×{size} image: {error}"
        ) from error
    outputs = classifier.out_features if classifier else width
    if model.output_names and len(model.output_names) != outputs:
        raise BriarPatchError(
            f"Encoder {spec} has {outputs} outputs but {len(model.output_names)} label names"
        )
    try:
        transformer, why_not = adapt(module, example), ""
    except NoAdapterError as error:
        transformer, why_not = None, str(error)
    return Encoder(
        spec,
        module,
        classifier or linear(torch.eye(width), torch.zeros(width)),
        classifier is not None,
        list(model.output_names),
        model.preprocessing.with_view(view),
        model.hub_weights,
        transformer,
        why_not,
    )


def _load_by_name(spec: str) -> Model:
    library, _, name = spec.partition(":")
    if not library or not name:
        raise BriarPatchError(
            f"Encoder {spec!r}: expected timm:NAME, hf:NAME, open_clip:MODEL/WEIGHTS "
            "or module:factory"
        )
    if library not in LIBRARIES:
        return _call_factory(spec)
    try:
        model: Model = import_module(f"{Model.__module__}.{LIBRARIES[library]}").load(name)
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise BriarPatchError(f"Encoder {spec} cannot be loaded: {cause}") from error
    if not _sees_the_same(model):
        raise BriarPatchError(
            f"Encoder {spec} cannot be used: its own processor does more to a photo than scale, "
            "crop and normalise it in the usual way. Give it as module:factory, with a "
            "briarpatch.Preprocessing that says what it sees."
        )
    return model


def _call_factory(spec: str) -> Model:
    match import_named("Encoder", spec)():
        case (nn.Module() as module, Preprocessing() as preprocessing, [*names]):
            return Model(module, preprocessing, names)
    raise BriarPatchError(
        f"Encoder {spec} must return a torch.nn.Module, "
        "a briarpatch.Preprocessing and a list of label names"
    )


def _sees_the_same(model: Model) -> bool:
    """On a smooth picture that is not square, where ways of resampling hardly differ."""
    if model.processor is None:
        return True
    preprocessing = model.preprocessing
    size, rng = preprocessing.size, np.random.default_rng(0)
    blotches = rng.integers(0, 256, (size // 12 + 2, size // 8 + 2, 3), np.uint8)
    photo = Image.fromarray(blotches).resize((3 * size + 1, 2 * size), Image.Resampling.BICUBIC)
    view = Photo.from_image(photo).view(preprocessing)
    ours = (view / 255 - preprocessing.mean) / preprocessing.std
    theirs = model.processor(photo).permute(1, 2, 0).numpy()
    return ours.shape == theirs.shape and bool(
        np.sqrt(np.square(ours - theirs).mean()) <= PROCESSOR_TOLERANCE * theirs.std()
    )


def _detach_classifier(model: nn.Module, example: Tensor) -> nn.Linear | None:
    """Take off the model's last layer if it is linear. Otherwise the outputs are the features."""
    layers = {layer: name for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    calls: list[tuple[nn.Linear, Tensor]] = []
    hooks = [
        layer.register_forward_hook(lambda called, _, out: calls.append((called, out.clone())))
        for layer in layers
    ]
    outputs = model(example)
    for hook in hooks:
        hook.remove()
    if not isinstance(outputs, Tensor) or outputs.ndim != 2:
        raise BriarPatchError("The encoder must return one tensor with a row of outputs per photo")
    if calls and torch.equal(calls[-1][1], outputs):
        model.set_submodule(layers[calls[-1][0]], nn.Identity())
        return calls[-1][0]
    return None
