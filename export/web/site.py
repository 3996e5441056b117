"""Patches as a folder that any static server can serve. docs/deploy.md describes it."""

import base64
import hashlib
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import jinja2
import msgspec

from briarpatch.errors import BriarPatchError
from briarpatch.export.onnx.model import FORMAT_VERSION
from briarpatch.export.web.model import WebModel, build_web_model, numbered
from briarpatch.export.web.runtime import BUILDS, load_runtime
from briarpatch.files import PARTIAL_SUFFIX
from briarpatch.patch import Card, Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.photos import example_path
from briarpatch.photos.reading import MIN_SIDE
from briarpatch.protecting.evidence import plain_words, what_was_measured

PAGE = Path(__file__).parents[1] / "page"
INDEX, START = "index.html", "start.js"
MANIFEST, MODEL, EXAMPLE = "patch.json", "model.onnx", "example.jpg"
MOST_DISCS = 4

Files = dict[str, bytes]


class Site(NamedTuple):
    model: WebModel
    notice: str
    downloads: dict[str, int]
    """The bytes that a visitor downloads, for each back end."""


def write_site(patches: Sequence[Patch], out: Path, runtime: Path | None) -> Site:
    """`runtime` is a local copy of onnxruntime-web, which is otherwise fetched with npm."""
    if len(patches) > MOST_DISCS:
        raise BriarPatchError(f"A photo has {MOST_DISCS} corners, too few for {len(patches)} discs")
    _check_folder(out)
    package = load_runtime(runtime)
    model, notice = build_web_model(patches), "\n".join(plain_words(patches))
    libraries = {_served(name): package[name] for each in model.backends for name in BUILDS[each]}
    files = _page(patches) | {MODEL: model.onnx, EXAMPLE: example_path().read_bytes()}
    files[MANIFEST] = _manifest(patches, model, notice, files | libraries)
    _write_folder(out, libraries | files)
    common = sum(map(len, files.values()))
    downloads = {
        backend: common + sum(len(package[name]) for name in BUILDS[backend])
        for backend in model.backends
    }
    return Site(model, notice, downloads)


def _served(name: str) -> str:
    """Browsers refuse a module without a script's media type, and many servers lack .mjs."""
    return name.replace(".mjs", ".js")


def _page(patches: Sequence[Patch]) -> Files:
    files = {
        path.name: path.read_bytes()
        for pattern in ("*.html", "*.css", "*.js", "*.d.ts")
        for path in sorted(PAGE.glob(pattern))
    }
    start = "\n".join(files.pop(START).decode().splitlines())  # as the browser will hash it
    template = jinja2.Template(files[INDEX].decode(), autoescape=True, trim_blocks=True)
    page = template.render(
        start=start,
        start_sha256=base64.b64encode(hashlib.sha256(start.encode()).digest()).decode(),
        plain_words=plain_words(patches),
        measured=[what_was_measured(patch) for patch in patches],
    )
    return files | {INDEX: page.encode()}


def _manifest(patches: Sequence[Patch], model: WebModel, notice: str, files: Files) -> bytes:
    """page/model.js declares its type."""
    patch = patches[0]

    def asset(name: str) -> dict[str, object]:
        return {"name": name, "bytes": len(files[name])}

    def numbers(affine: AffineMap) -> dict[str, object]:
        return {"weight": affine.weight.tolist(), "bias": affine.bias.tolist()}

    def vendor(names: Sequence[str], affine: AffineMap) -> dict[str, object]:
        if patch.reader:  # the page lacks the encoder that a vendor reads
            return {"names": [], "weight": [], "bias": []}
        return {"names": names} | numbers(affine)

    card = patch.card
    manifest = {
        "formatVersion": FORMAT_VERSION,
        "encoder": card.encoder,
        "sensitive": card.sensitive,
        "notice": notice,
        "resize": max(each.card.fed_preprocessing.resize for each in patches),
        "leastSide": max(MIN_SIDE, *(each.card.least_side for each in patches)),
        "discs": [_disc(each.card, index) for index, each in enumerate(patches)],
        "scoreNames": card.fed_names,
        "groups": vendor(card.group_names, patch.vendor),
        "tasks": vendor(card.task_names, patch.task_vendor),
        "familiarity": model.familiarity and numbers(model.familiarity),
        "model": asset(MODEL),
        "example": asset(EXAMPLE),
        "runtimes": {
            backend: {"script": _served(build.script), "binary": asset(build.binary)}
            for backend, build in BUILDS.items()
            if backend in model.backends
        },
        "noise": model.noise,
        "answers": [answer._asdict() for answer in model.answers],
    }
    return msgspec.json.encode(manifest)


def _disc(card: Card, index: int) -> dict[str, object]:
    view = card.preprocessing
    return {
        "output": numbered("disc", index),
        "size": view.size,
        "resize": view.resize,
        "squash": view.squash,
        "margin": "between" if card.tolerance else "down" if view.margin_rounds_down else "even",
        "positions": asdict(card.positions),
    }


def _check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise BriarPatchError(f"{out}: is a file, and the page needs a folder")
    is_export = (out / MANIFEST).is_file() and (out / "briarpatch.js").is_file()
    if not is_export and any(out.glob("[!.]*")):
        raise BriarPatchError(f"{out}: holds other files. Name a new or empty folder.")


def _write_folder(out: Path, files: Files) -> None:
    """Nothing appears until all is written. What the user added to an earlier export stays."""
    partial = (out if out.is_dir() else out.parent) / f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}"
    try:
        partial.mkdir(parents=True)
        for name, content in files.items():
            (partial / name).write_bytes(content)
        if out.is_dir():
            for name in files:
                (partial / name).replace(out / name)
        else:
            partial.rename(out)
    except OSError as error:
        raise BriarPatchError(f"{out}: cannot be written: {error.strerror}") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
