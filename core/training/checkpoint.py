"""A run's state on disk, so that a killed run continues to the same patch."""

import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: dict[str, Any]
    """What must be the same for a run to continue from this file."""

    def save(self, state: dict[str, Any]) -> None:
        content = io.BytesIO()
        torch.save({"format_version": FORMAT_VERSION, "run": self.run, "state": state}, content)
        write_atomically(self.path, content.getvalue())

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            saved = torch.load(self.path, "cpu", weights_only=True)
            version, run, state = saved["format_version"], saved["run"], saved["state"]
        except (OSError, RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
            raise BriarPatchError(
                f"{self.path}: is not a checkpoint, or is damaged. Delete it to start again."
            ) from error
        if version != FORMAT_VERSION:
            raise BriarPatchError(f"{self.path}: is from a later release. Upgrade BriarPatch.")
        if changed := [key for key in run if run[key] != self.run.get(key)]:
            raise BriarPatchError(
                f"{self.path}: belongs to an unfinished run with other {', '.join(changed)}. "
                "Repeat that run's command to continue it, or delete the file to start again."
            )
        return dict(state)
