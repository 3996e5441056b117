"""A run's state on disk, so that a killed run continues to the same patch."""

import io
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically
from briarpatch.training.methods.method import Method

FORMAT_VERSION = 3
INPUTS = "photos, labels or encoder"
CARRIER_OF_FORMAT_1 = {"texels": 70, "tolerance": 0.0, "grip_steps": 0}
"""It lay flush in its corner, and took its grip within its steps."""


@dataclass(frozen=True)
class Checkpoint:
    """The file holds the run's state, and all that must be the same for a run to continue."""

    path: Path

    def save(self, method: Method, inputs: str, state: dict[str, Any]) -> None:
        saved = {"format_version": FORMAT_VERSION, "run": _run(method, inputs), "state": state}
        torch.save(saved, content := io.BytesIO())
        write_atomically(self.path, content.getvalue())

    def continued(self, method: Method) -> Method:
        """`method`, with the disc's shape that the stored run began with."""
        run, _ = self._read()
        if not run.get("texels") or run["method"] != method.name:
            return method
        shape = {name: run[name] for name in CARRIER_OF_FORMAT_1}
        return replace(method, area=method.area or run["area"], **shape)

    def load(self, method: Method, inputs: str) -> dict[str, Any]:
        """Empty if there is no file."""
        (run, state), wanted = self._read(), _run(method, inputs)
        if changed := [key for key in wanted if run.get(key, wanted[key]) != wanted[key]]:
            raise self.foreign(", ".join(changed))
        return state

    def foreign(self, difference: str) -> BriarPatchError:
        return BriarPatchError(
            f"{self.path}: belongs to an unfinished run with other {difference}. "
            "Repeat that run's command to continue it, or delete the file to start again."
        )

    def _read(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if not self.path.exists():
            return {}, {}
        try:
            saved = torch.load(self.path, "cpu", weights_only=True)
            version, run, state = saved["format_version"], saved["run"], saved["state"]
        except (OSError, RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
            raise BriarPatchError(
                f"{self.path}: is not a checkpoint, or is damaged. Delete it to start again."
            ) from error
        if version > FORMAT_VERSION:
            raise BriarPatchError(f"{self.path}: is from a later release. Upgrade BriarPatch.")
        # Format 1 knew its inputs only by the last bits of their scores, so they go unchecked.
        if version == 1 and run["method"] == "carrier":
            run |= CARRIER_OF_FORMAT_1
        if version < 3 and run["method"] == "carrier":
            state["objective"]["usual"] = torch.zeros(3)
            if not run.get("texels"):  # its grip is taken, in however many steps
                del run["grip_steps"]
        return run, state


def _run(method: Method, inputs: str) -> dict[str, Any]:
    return {"method": method.name, **method.settings, INPUTS: inputs}
