"""The options of `export_patch` and `briarpatch export`."""

import re
from pathlib import Path
from typing import Any, Literal

from briarpatch.arguments import as_tuple, checked_number, refusal
from briarpatch.errors import BriarPatchError
from briarpatch.options import option
from briarpatch.options.shared import SeveralPatchesOptions

Format = Literal["onnx", "tensorrt", "web", "mobile"]
Precision = Literal["fp32", "fp16", "int8"]
Kind = Literal["protector", "encoder", "erased encoder"]

MIN_SIDE, MAX_SIDE = 16, 8192
USUAL_MAX_BATCH, USUAL_MAX_SIDE = 4, 2048

_MODELS, _ONE = "models", "one format only"
_ONLY_FOR: dict[tuple[Format, ...], list[str]] = {
    ("onnx", "tensorrt", "mobile"): ["precision", "calibration"],
    ("onnx", "tensorrt"): ["encoder_only", "erase", "size"],
    ("onnx",): ["for_tensorrt"],
    ("tensorrt",): ["max_batch", "max_side"],
    ("web",): ["runtime"],
}


def _checked_size(name: str, value: Any) -> tuple[int, ...]:
    typed = isinstance(value, str) and re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", value.lower())
    sides = tuple(map(int, typed.groups())) if typed else as_tuple(value)
    if len(sides) != 2:
        raise refusal(name, "a width and a height, as in 640x480", value)
    return tuple(checked_number(name, side, int, MIN_SIDE, MAX_SIDE) for side in sides)


class ExportOptions(SeveralPatchesOptions):
    weak_patch: bool = option(False, "export a patch that was measured to hide next to nothing")
    encoder_only: bool = option(
        False, "the data owner's model: photo to scores or embedding", group=_MODELS
    )
    erase: bool = option(
        False,
        "with --encoder-only: erase the sensitive attribute from the scores, with no disc",
        group=_MODELS,
    )
    precision: Precision | None = option(None, "of the network (default: fp32)", group=_MODELS)
    calibration: Path | None = option(
        None,
        "typical photos for int8 (default: the calibration from the patch's training)",
        metavar="DIR",
        group=_MODELS,
    )
    size: tuple[int, int] | None = option(
        None,
        "fix every shape, at one photo of this width and height",
        metavar="WxH",
        check=_checked_size,
        group=_MODELS,
    )
    for_tensorrt: bool = option(
        False, "onnx: write int8 as TensorRT takes it, to build an engine with trtexec", group=_ONE
    )
    max_batch: int | None = option(
        None,
        f"tensorrt: the most photos in one call (default: {USUAL_MAX_BATCH})",
        low=1,
        high=256,
        group=_ONE,
    )
    max_side: int | None = option(
        None,
        f"tensorrt: the greatest width and height (default: {USUAL_MAX_SIDE})",
        low=MIN_SIDE,
        high=MAX_SIDE,
        group=_ONE,
    )
    runtime: Path | None = option(
        None, "web: a local copy of the onnxruntime-web package", metavar="DIR", group=_ONE
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.erase and not self.encoder_only:
            raise BriarPatchError(
                "`erase=True` takes the place of the disc, so it needs `encoder_only=True`"
            )
        if self.calibration and self.precision != "int8":
            raise BriarPatchError('`calibration=...` is for `precision="int8"`')
        if self.size and (self.max_batch or self.max_side):
            raise BriarPatchError(
                "`size=...` fixes the shape, so `max_batch=...` and `max_side=...` do not apply"
            )

    @property
    def kind(self) -> Kind:
        return "erased encoder" if self.erase else "encoder" if self.encoder_only else "protector"

    def check_for(self, format: Format) -> None:
        for formats, names in _ONLY_FOR.items():
            for name in names:
                if getattr(self, name) and format not in formats:
                    wanted = " or ".join(f'`format="{each}"`' for each in formats)
                    raise BriarPatchError(f"`{name}=...` is for {wanted}")
        if len(self.patch or ()) > 1 and format != "web":
            raise BriarPatchError(
                f'`format="{format}"` holds one patch. Only `format="web"` takes several.'
            )
