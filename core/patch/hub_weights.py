"""An encoder's published weights, which a patch refers to instead of holding them."""

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray
from safetensors import safe_open

from briarpatch.errors import BriarPatchError
from briarpatch.files import cache_folder, write_atomically

FILENAME, PATCH_FILENAME = "model.safetensors", "patch.safetensors"
_REPO = r"(\w[\w.-]*/)?\w[\w.-]*"

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@dataclass(frozen=True)
class HubWeights:
    repo: str
    revision: str
    sha256: str
    filename: str = FILENAME

    def __post_init__(self) -> None:
        # These become part of a path in the cache, and a patch file may come from anyone.
        named = re.fullmatch(_REPO, self.repo)
        if not (named and re.fullmatch("[0-9a-f]{40}", self.revision)):
            raise ValueError(f"{self.repo}@{self.revision} is not a revision of a hub model")
        if not re.fullmatch(r"\w[\w.-]*", self.filename):
            raise ValueError(f"{self.filename} is not the name of a hub model's weights")

    @classmethod
    def in_cache(
        cls, repo: str, filename: str = FILENAME, revision: str | None = None
    ) -> Self | None:
        """The weights last downloaded for `repo`, if they are one safetensors file."""
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(repo, filename, revision=revision)
        if not isinstance(found, str):
            return None
        return cls(repo, Path(found).parent.name, _sha256(Path(found)), filename)

    def cached(self) -> Path | None:
        """The hub's client takes half a second to import, so its answer is noted for next time."""
        from huggingface_hub import constants

        question = os.fsencode(
            f"{constants.HF_HUB_CACHE} {self.repo} {self.revision} {self.filename}"
        )
        note = cache_folder() / f"weights-{hashlib.sha256(question).hexdigest()[:32]}.path"
        with suppress(OSError):
            if (noted := Path(os.fsdecode(note.read_bytes()))).is_file():
                return noted
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repo, self.filename, revision=self.revision)
        if not isinstance(found, str):
            return None
        with suppress(BriarPatchError):  # a home folder may be read-only
            write_atomically(note, os.fsencode(Path(found).absolute()))
        return Path(found)

    def load(self, names: Collection[str] | None = None) -> dict[str, NDArray[Any]]:
        """All of them, or `names`, from the hub's cache. They are downloaded if need be."""
        path = self.cached() or download(self.repo, self.filename, self.revision)
        if _sha256(path) != self.sha256:
            raise BriarPatchError(
                f"{path.resolve()}: these are not the weights that the patch was trained for "
                "(their SHA-256 differs). Delete the file to download it again."
            )
        with safe_open(path, "np") as file:
            stored = file.keys()
            return {name: file.get_tensor(name) for name in stored if not names or name in names}


def download_patch(address: str) -> Path:
    """ORG/NAME[@REVISION] is a model repository that holds one patch."""
    repo, _, revision = address.partition("@")
    if not re.fullmatch(_REPO, repo):
        raise BriarPatchError(f"hf:{address}: a patch on the hub is named hf:ORG/NAME[@REVISION]")
    return download(repo, PATCH_FILENAME, revision or None)


def download(repo: str, filename: str, revision: str | None) -> Path:
    """A file of a hub repository, through the hub's cache."""
    from huggingface_hub import constants, errors, hf_hub_download

    try:
        return Path(hf_hub_download(repo, filename, revision=revision))
    except errors.GatedRepoError as error:
        raise BriarPatchError(
            f"{repo} is gated. Accept its licence at {constants.ENDPOINT}/{repo}, "
            "log in with `hf auth login`, and try again."
        ) from error
    except Exception as error:  # the client's network errors share no base class
        raise BriarPatchError(
            f"{filename} of {repo} is not on this machine and could not be downloaded "
            f"({type(error).__name__}). On a machine with a network, run\n"
            f"  hf download {repo} {filename} --revision {revision or 'main'} --cache-dir hub\n"
            f"and copy what is in the folder hub into\n  {constants.HF_HUB_CACHE}"
        ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
