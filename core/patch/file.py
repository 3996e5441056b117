"""The patch file. docs/file-formats.md describes it."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from briarpatch.arguments import as_tuple, checked_path
from briarpatch.arrays import Floats
from briarpatch.errors import BriarPatchError
from briarpatch.patch.affine import AffineMap
from briarpatch.patch.card import Card, ReaderCard
from briarpatch.patch.hub_weights import download_patch

FORMAT_VERSION = 3
METADATA_KEY = "briarpatch"
MAX_BYTES = 2**31
SHIPPED = {
    name: Path(__file__).with_name("shipped") / f"{name}.safetensors"
    for name in ("carrier", "siglip", "clip", "adaptive", "universal")
}
DEFAULT = "carrier"
HUB = "hf:"
HALF_A_PIXEL = 0.5
OWN_WEIGHTS = "weights."

PatchSource = str | os.PathLike[str]


@dataclass(frozen=True)
class Graph:
    """An ONNX model, and the names of the weights that it leaves out."""

    onnx: bytes
    borrowed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Metadata:
    format_version: int
    card: Card
    borrowed: dict[str, list[str]]


@dataclass(frozen=True)
class Patch:
    card: Card
    encoder: Graph
    """view → scores, features, outputs and, for a transformer, tokens."""
    fast_encoder: Graph | None
    """The `feeder` in int8, near enough to take its place."""
    generator: Graph
    """scores, and noise if the card asks for it → disc."""
    vendor: AffineMap
    """Scores to a logit per group, fitted on clean photos."""
    task_vendor: AffineMap
    """Scores to a logit per task."""
    templates: Floats
    """M×3×P×P pictures whose mixtures look like this patch's discs."""
    eraser: AffineMap
    """Clean scores to scores with the same mean in every group, for the owner of the encoder."""
    reader: Graph | None = None
    """view → the card's carried scores."""
    familiarity: AffineMap | None = None
    """The direction of a photo's features to margins, all negative for an unfamiliar photo."""
    own_weights: dict[str, NDArray[Any]] = field(default_factory=dict)
    """What graphs borrow for a model that is not on the hub, so that the file holds it once."""
    reader_head: AffineMap | None = None
    """The last layer of `reader`, if that is the light reader, which can then run without ONNX."""
    name: str = "the patch"
    """What the user calls it. It is not stored."""

    @classmethod
    def load(cls, source: PatchSource | None = None, view: str | None = None) -> Self:
        """Whatever `find_patch` takes.

        `view` is how the data owner prepares photos, if not as the card says.
        """
        path = find_patch(source)
        try:
            if path.stat().st_size > MAX_BYTES:
                raise BriarPatchError(f"{path}: is over 2 GiB, the limit for a patch file")
            content = path.read_bytes()
        except OSError as error:
            raise BriarPatchError(f"{path}: cannot be read: {error.strerror}") from error
        name = next((name for name in SHIPPED if SHIPPED[name] == path), os.fspath(source or path))
        return cls.from_bytes(content, name).with_view(view)

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> Self:
        try:
            tensors = safetensors.numpy.load(content)
            text = _metadata_text(content)
            metadata = _read_metadata(text, name)
            graphs = {
                key: Graph(tensors[key].tobytes(), borrowed)
                for key, borrowed in metadata.borrowed.items()
            }
            patch = cls(
                metadata.card,
                graphs["encoder"],
                graphs.get("fast_encoder"),
                graphs["generator"],
                _affine(tensors, "vendor"),
                _affine(tensors, "task_vendor"),
                tensors["templates"],
                _affine(tensors, "eraser"),
                graphs["reader"] if metadata.card.carried else None,
                _affine(tensors, "familiarity") if "familiarity.weight" in tensors else None,
                {
                    key.removeprefix(OWN_WEIGHTS): array
                    for key, array in tensors.items()
                    if key.startswith(OWN_WEIGHTS)
                },
                _affine(tensors, "reader_head") if "reader_head.weight" in tensors else None,
                name,
            )
            patch._check_shapes()
        except KeyError as error:
            raise BriarPatchError(f"{name}: is not a patch file: it has no {error}") from error
        except (SafetensorError, msgspec.DecodeError, ValueError) as error:
            raise BriarPatchError(f"{name}: is not a patch file, or is damaged: {error}") from error
        if metadata.format_version < FORMAT_VERSION:  # migrating must not change who it is
            vars(patch)["digest"] = _digest(tensors, text)
        return patch

    def with_view(self, view: str | None) -> Self:
        preprocessing = self.card.preprocessing.with_view(view)
        if preprocessing == self.card.preprocessing:
            return self
        if not preprocessing.squash and 0 < (self.card.tolerance or 0) < HALF_A_PIXEL:
            raise BriarPatchError(
                f"{self.name}: holds only where the photo is squashed. Loaders that crop differ "
                f"by a pixel, which it does not survive. Train a carrier with `view={view!r}`."
            )
        return replace(self, card=replace(self.card, preprocessing=preprocessing))

    def refuse_if_weak(self) -> None:
        if self.card.is_weak:
            raise BriarPatchError(
                f"{self.name}: hides almost nothing: when it was measured, it took away less than "
                "a fifth of the vendor's lead over chance. Train it again, or pass "
                "`weak_patch=True` to use it all the same."
            )

    def to_bytes(self) -> bytes:
        tensors, text = self._stored()
        return safetensors.numpy.save(tensors, {METADATA_KEY: text})

    def _stored(self) -> tuple[dict[str, NDArray[Any]], str]:
        named = {"encoder": self.encoder, "fast_encoder": self.fast_encoder}
        named |= {"generator": self.generator, "reader": self.reader}
        graphs = {key: graph for key, graph in named.items() if graph}
        maps = {"vendor": self.vendor, "task_vendor": self.task_vendor, "eraser": self.eraser}
        optional = {"familiarity": self.familiarity, "reader_head": self.reader_head}
        numbers = {"templates": self.templates}
        for key, affine in (maps | optional).items():
            if affine:
                numbers |= {f"{key}.weight": affine.weight, f"{key}.bias": affine.bias}
        tensors: dict[str, Any] = {
            **{key: np.frombuffer(graph.onnx, np.uint8) for key, graph in graphs.items()},
            **{key: np.ascontiguousarray(array, np.float32) for key, array in numbers.items()},
            **{
                OWN_WEIGHTS + key: np.asarray(array, order="C")
                for key, array in self.own_weights.items()
            },
        }
        borrowed = {key: graph.borrowed for key, graph in graphs.items()}
        return tensors, msgspec.json.encode(_Metadata(FORMAT_VERSION, self.card, borrowed)).decode()

    def weights(self, graph: Graph) -> dict[str, NDArray[Any]]:
        """Those that one of its graphs borrows."""
        reader = self.card.reader
        hub = reader.hub_weights if reader and graph is not self.encoder else self.card.hub_weights
        return hub.load(graph.borrowed) if hub and graph.borrowed else self.own_weights

    @property
    def feeder(self) -> Graph:
        """view → the scores that the generator is fed, in float32."""
        return self.reader or self.encoder

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of its file, by which resume records and reports know it."""
        return _digest(*self._stored())

    @cached_property
    def is_shipped(self) -> bool:
        return any(Patch.load(path).generator == self.generator for path in SHIPPED.values())

    def _check_shapes(self) -> None:
        card, width = self.card, len(self.card.score_names)
        for affine, names in (
            (self.vendor, card.group_names),
            (self.task_vendor, card.task_names),
            (self.eraser, card.score_names),
        ):
            if (affine.weight.shape, affine.bias.shape) != ((len(names), width), (len(names),)):
                raise ValueError("a vendor or the eraser does not match the names of the scores")
        head, rows = self.reader_head, (len(card.carried),)
        if head and (head.weight.shape[:-1], head.bias.shape) != (rows, rows):
            raise ValueError("the reader's head does not match the names of the scores")
        if self.templates.ndim != 4 or self.templates.shape[1] != 3:
            raise ValueError("the templates are not RGB pictures")


def find_patch(source: PatchSource | None) -> Path:
    """The file of a path, a shipped patch's name, or hf:ORG/NAME[@REVISION]."""
    if source is None:
        return SHIPPED[DEFAULT]
    path = checked_path("patch", source)
    if path.is_file():
        return path
    if isinstance(source, str) and source.startswith(HUB):
        return download_patch(source.removeprefix(HUB))
    return SHIPPED.get(os.fspath(source), path)


def load_patches(
    sources: PatchSource | Patch | Iterable[PatchSource | Patch] | None = None,
    view: str | None = None,
    *,
    weak_patch: bool = False,
) -> tuple[Patch, ...]:
    """One patch, several, or the default. A patch that is named twice comes once."""
    patches: list[Patch] = []
    for source in (as_tuple(sources) if sources is not None else ()) or [None]:
        patch = source.with_view(view) if isinstance(source, Patch) else Patch.load(source, view)
        if not weak_patch:
            patch.refuse_if_weak()
        if not any(
            (each.card, each.generator) == (patch.card, patch.generator) for each in patches
        ):
            patches.append(patch)
    return tuple(patches)


def _affine(tensors: dict[str, NDArray[Any]], key: str) -> AffineMap:
    return AffineMap(tensors[f"{key}.weight"], tensors[f"{key}.bias"])


def _digest(tensors: dict[str, NDArray[Any]], text: str) -> str:
    """Without `familiarity`, which changes no disc, or `reader_head`, which a graph also holds."""
    left_out = ("familiarity.", "reader_head.")
    kept = {key: array for key, array in tensors.items() if not key.startswith(left_out)}
    return hashlib.sha256(safetensors.numpy.save(kept, {METADATA_KEY: text})).hexdigest()


def _metadata_text(content: bytes) -> str:
    # safetensors gives the metadata of a path but not of bytes.
    header = msgspec.json.decode(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return str((header.get("__metadata__") or {})[METADATA_KEY])


def _read_metadata(text: str, name: str) -> _Metadata:
    version = msgspec.json.decode(text, type=dict)["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise BriarPatchError(
            f"{name}: has patch format {version}, and this release reads formats up to "
            f"{FORMAT_VERSION}. Upgrade BriarPatch."
        )
    metadata = msgspec.json.decode(text, type=_Metadata)
    card = metadata.card
    if version < 3 and card.carried:  # trained exactly in place, and read by its own encoder
        reader = ReaderCard(card.encoder, card.hub_weights, card.preprocessing)
        return replace(metadata, card=replace(card, tolerance=0.0, reader=reader))
    return metadata
