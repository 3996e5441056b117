"""Paint a small disc on a photo so that one model's scores stop revealing a sensitive attribute.

The names here and in `briarpatch.ops` are the public interface. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from briarpatch.errors import BriarPatchError, PhotoError

if TYPE_CHECKING:
    from briarpatch import transforms
    from briarpatch.audit.api import AuditReport, audit_patch
    from briarpatch.audit.sweep.api import SweepForecast, SweepReport, sweep_patches
    from briarpatch.canary.patches.api import MembershipReport, probe_patch
    from briarpatch.canary.synthesizer.api import ExperimentReport, probe_synthesizer
    from briarpatch.canary.tables.api import (
        CanaryReport,
        PlantedCanaries,
        plant_canaries,
        score_canaries,
    )
    from briarpatch.collections.check.api import CheckReport, check_files
    from briarpatch.collections.protect.api import BatchReport, protect_files
    from briarpatch.disc.geometry import Placement
    from briarpatch.export.api import Export, export_patch
    from briarpatch.photos.preprocessing import Preprocessing
    from briarpatch.progress import Progress
    from briarpatch.protecting.camera import FrameProtector
    from briarpatch.protecting.inspection import Finding, Reading
    from briarpatch.protecting.one_photo import Painted, check, protect
    from briarpatch.training.api import TrainedPatch, train_patch

__all__ = [
    "AuditReport",
    "BatchReport",
    "BriarPatchError",
    "CanaryReport",
    "CheckReport",
    "ExperimentReport",
    "Export",
    "Finding",
    "FrameProtector",
    "MembershipReport",
    "Painted",
    "PhotoError",
    "Placement",
    "PlantedCanaries",
    "Preprocessing",
    "Progress",
    "Reading",
    "SweepForecast",
    "SweepReport",
    "TrainedPatch",
    "audit_patch",
    "check",
    "check_files",
    "export_patch",
    "plant_canaries",
    "probe_patch",
    "probe_synthesizer",
    "protect",
    "protect_files",
    "score_canaries",
    "sweep_patches",
    "train_patch",
    "transforms",
]

# Imported on first use, so that `briarpatch --help` does not wait for ONNX Runtime.
_HOMES = {
    "AuditReport": "audit.api",
    "BatchReport": "collections.protect.api",
    "CanaryReport": "canary.tables.api",
    "CheckReport": "collections.check.api",
    "ExperimentReport": "canary.synthesizer.api",
    "Export": "export.api",
    "Finding": "protecting.inspection",
    "FrameProtector": "protecting.camera",
    "MembershipReport": "canary.patches.api",
    "Painted": "protecting.one_photo",
    "Placement": "disc.geometry",
    "PlantedCanaries": "canary.tables.api",
    "Preprocessing": "photos.preprocessing",
    "Progress": "progress",
    "Reading": "protecting.inspection",
    "SweepForecast": "audit.sweep.api",
    "SweepReport": "audit.sweep.api",
    "TrainedPatch": "training.api",
    "audit_patch": "audit.api",
    "check": "protecting.one_photo",
    "check_files": "collections.check.api",
    "export_patch": "export.api",
    "plant_canaries": "canary.tables.api",
    "probe_patch": "canary.patches.api",
    "probe_synthesizer": "canary.synthesizer.api",
    "protect": "protecting.one_photo",
    "protect_files": "collections.protect.api",
    "score_canaries": "canary.tables.api",
    "sweep_patches": "audit.sweep.api",
    "train_patch": "training.api",
}


def __getattr__(name: str) -> object:
    if name == "transforms":
        return import_module(f"{__name__}.transforms")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
