"""`export_patch`. docs/deploy.md describes what it writes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec

from briarpatch.arguments import checked_choice, checked_path
from briarpatch.errors import BriarPatchError
from briarpatch.export.engine import EngineBuild, build_engine, require_tensorrt
from briarpatch.export.mobile import build_mobile_model
from briarpatch.export.onnx.agreement import Agreement
from briarpatch.export.onnx.candidate import CallLimits, Candidate, ModelOptions
from briarpatch.export.options import (
    USUAL_MAX_BATCH,
    USUAL_MAX_SIDE,
    ExportOptions,
    Format,
    Kind,
    Precision,
)
from briarpatch.export.web.site import write_site
from briarpatch.files import write_atomically
from briarpatch.options import takes_options
from briarpatch.patch import Patch, find_patch, load_patches
from briarpatch.protecting.evidence import notice

__all__ = ["Export", "export_patch"]

PathLike = str | os.PathLike[str]

SUMMARY_VERSION = 1


@dataclass(frozen=True)
class Export:
    """What was written, and how closely it agreed with the Python path."""

    target: Format
    path: Path
    kind: Kind
    precision: Precision
    size_bytes: int
    """Of the file. For the page, what a visitor downloads to run it on WebAssembly."""
    agreement: Agreement
    """Of the ONNX model, on ONNX Runtime."""
    notice: str
    """What everybody who uses it must be told. Empty for the plain encoder."""
    engine: EngineBuild | None = None
    webgpu_bytes: int | None = None
    """What a visitor downloads to run the page on WebGPU, if its model can run there."""

    def to_dict(self) -> dict[str, Any]:
        heading = {"format": "briarpatch export", "format_version": SUMMARY_VERSION}
        return heading | dict(msgspec.to_builtins(self, enc_hook=os.fspath))

    def save(self, path: PathLike) -> Path:
        """Write `to_dict()` as JSON. The export itself is already at `self.path`."""
        path = checked_path("path", path)
        if path.resolve() == self.path.resolve():
            raise BriarPatchError(f"{path}: is the export itself. Name another file.")
        write_atomically(path, msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n")
        return path


@takes_options
def export_patch(format: Format, output: PathLike, *, options: ExportOptions) -> Export:
    """Write a patch as an ONNX model, a TensorRT engine, a phone's model, or a web page's folder.

    The model is compared with the Python path first, and nothing is written if they differ.
    """
    options.check_for(checked_choice("format", format, get_args(Format)))
    path = checked_path("output", output)
    patches = load_patches(options.patch, options.view, weak_patch=options.weak_patch)
    sources = [each for each in options.patch or [None] if not isinstance(each, Patch)]
    if path.exists() and any(find_patch(source).samefile(path) for source in sources):
        raise BriarPatchError(f"{path}: is the patch file, which is never overwritten")
    if format == "web":
        return _export_page(patches, path, options.runtime)
    return _export_model(format, patches[0], path, options)


def _export_page(patches: Sequence[Patch], folder: Path, runtime: Path | None) -> Export:
    site = write_site(patches, folder, runtime)
    return Export(
        "web",
        folder,
        "protector",
        site.model.precision,
        site.downloads["wasm"],
        site.model.agreement,
        site.notice,
        webgpu_bytes=site.downloads.get("webgpu"),
    )


def _export_model(format: Format, patch: Patch, path: Path, options: ExportOptions) -> Export:
    if path.is_dir():
        raise BriarPatchError(f'{path}: is a folder, and `format="{format}"` writes a file')
    kind, precision = options.kind, options.precision or "fp32"
    if format == "mobile":
        content, agreement = build_mobile_model(patch, precision, options.calibration)
        write_atomically(path, content)
        return Export(format, path, kind, precision, len(content), agreement, _notice(patch, kind))
    limits = CallLimits(options.max_batch or USUAL_MAX_BATCH, options.max_side or USUAL_MAX_SIDE)
    if kind == "protector" and min(options.size or [limits.max_side]) < patch.card.least_side:
        raise BriarPatchError(
            f"`{'size' if options.size else 'max_side'}=...` is too small: the disc of "
            f"{patch.name} needs {patch.card.least_side} pixels on a photo's short side"
        )
    builds_engine = format == "tensorrt"
    if builds_engine:
        require_tensorrt()
    for_tensorrt = options.for_tensorrt or builds_engine
    candidate = Candidate(
        patch, ModelOptions(kind, precision, options.calibration, options.size, for_tensorrt)
    )
    agreement = candidate.check_on_cpu()
    content, engine = (
        build_engine(candidate, limits)
        if builds_engine
        else (candidate.model.SerializeToString(), None)
    )
    write_atomically(path, content)
    size = len(content)
    return Export(format, path, kind, precision, size, agreement, _notice(patch, kind), engine)


def _notice(patch: Patch, kind: Kind) -> str:
    if kind == "erased encoder":
        return (
            f"Erasure removes the linear trace of {patch.card.sensitive} from the scores of photos "
            "like those that the patch was trained on. A non-linear attacker may still find it."
        )
    return notice(patch) if kind == "protector" else ""
