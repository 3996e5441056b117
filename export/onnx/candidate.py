"""A model that has been built, and has yet to pass its check."""

from dataclasses import dataclass
from pathlib import Path

from briarpatch.export.onnx import samples
from briarpatch.export.onnx.agreement import Agreement, Runnable, check_agreement
from briarpatch.export.onnx.model import build_model
from briarpatch.export.options import MIN_SIDE, USUAL_MAX_BATCH, USUAL_MAX_SIDE, Kind, Precision
from briarpatch.patch import Graph, Patch
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.progress import stage, track


@dataclass(frozen=True)
class ModelOptions:
    kind: Kind = "protector"
    precision: Precision = "fp32"
    calibration: Path | None = None
    size: tuple[int, int] | None = None
    for_tensorrt: bool = False


@dataclass(frozen=True)
class CallLimits:
    """The most that a model is given in one call. An engine's memory on the GPU grows with both."""

    max_batch: int = USUAL_MAX_BATCH
    max_side: int = USUAL_MAX_SIDE


class Candidate:
    def __init__(self, patch: Patch, options: ModelOptions) -> None:
        self._patch, self.options = patch, options
        card, paints = patch.card, options.kind == "protector"
        self.least_side = max(MIN_SIDE, card.least_side if paints else 0)
        self._preprocessing = card.fed_preprocessing if paints else card.preprocessing
        views, self._photos = (
            samples.read_calibration(options.calibration, self._preprocessing)
            if options.calibration
            else (None, samples.example_photos())
        )
        with stage("Building the model"):
            self.model = build_model(
                patch,
                kind=options.kind,
                precision=options.precision,
                calibration=views,
                size=options.size,
                for_tensorrt=options.for_tensorrt,
            )

    def check_on_cpu(self) -> Agreement:
        graph = Graph(self.model.SerializeToString())
        return self.check(Session(graph, {}, exact_int8=self.options.for_tensorrt), CallLimits())

    def check(self, running: Runnable, limits: CallLimits) -> Agreement:
        options = self.options
        sizes = samples.checked_sizes(self.least_side, limits.max_side)
        at_once = 1 if options.size else min(2, limits.max_batch)
        batches = samples.batches(
            self._photos, [options.size] if options.size else sizes, at_once, self._preprocessing
        )
        counted = track(batches, "Checking the model", len(self._photos) // at_once, "batches")
        return check_agreement(running, self._patch, options.kind, options.precision, counted)
