"""The options of training. They are light enough for `--help` to import."""

from pathlib import Path
from typing import Any, Literal

from briarpatch.arguments import MOST_SEED
from briarpatch.errors import BriarPatchError
from briarpatch.options import Options, option
from briarpatch.options.shared import LabelOptions, ViewOptions
from briarpatch.training.methods import DEFAULT_METHOD, METHODS

Optimizer = Literal["adam", "sgd"]
Kernel = Literal["linear", "rbf"]
Arithmetic = Literal["auto", "float32", "bfloat16"]

SCORES, PATCH, RUN = "what the vendor gets", "the patch", "the run"


class ScoreChoice(ViewOptions):
    """What the data owner hands out. With neither logits nor a head, a head is fitted."""

    encoder: Any = option(
        None,
        "timm:NAME, hf:NAME[@REVISION], hf:FOLDER, open_clip:MODEL/WEIGHTS or module:factory "
        "(default: timm:resnet18.a1_in1k; for a carrier, hf:facebook/dinov2-small)",
        metavar="SPEC",
        group=SCORES,
    )
    preprocessing: Any = None
    head: Path | None = option(
        None, "a linear layer over the encoder's features; not for a carrier", group=SCORES
    )
    logits: tuple[str, ...] = option(
        (),
        "one of the model's own outputs; may repeat; not for a carrier",
        flag="--logit",
        group=SCORES,
    )
    reader: Any = option(
        None,
        "the model that reads a carrier's tasks from the photo, named as --encoder is, or a "
        "carrier whose reader is to be shared (default: DINOv2-small at half size)",
        metavar="SPEC",
        group=SCORES,
    )
    device: str = option("cpu", "cpu, cuda or cuda:N", metavar="D", group=RUN)


class MainSettings(Options):
    """Each replaces a setting of the method. None leaves the method's own."""

    area: float | None = option(
        None,
        "the disc's share of the region that the encoder sees",
        low=0.005,
        high=0.75,
        metavar="FRACTION",
        group=PATCH,
    )
    lam: float | None = option(
        None, "λ, the weight of keeping the task beside that of hiding the groups", group=PATCH
    )
    steps: int | None = option(None, "batches to train on", low=1, group=RUN)
    seed: int | None = option(None, "default: 0", high=MOST_SEED, group=RUN)


class Settings(MainSettings):
    smoothness: float | None = option(None, "the weight of the disc's roughness", group=PATCH)
    kernel: Kernel | None = option(
        None,
        "measure the gap as a linear vendor (the default) or a non-linear one would",
        group=PATCH,
    )
    scatter: float | None = option(
        None,
        "universal only: the weight of making the scores swing with the disc's angle "
        "(0 leaves the paper's loss)",
        group=PATCH,
    )
    only: str | None = option(
        None, "train for use by this group alone", metavar="GROUP", group=PATCH
    )
    batch_size: int | None = option(None, "photos per step", low=4, high=4096, group=RUN)
    optimizer: Optimizer | None = option(None, "default: adam", group=RUN)
    learning_rate: float | None = option(None, "the peak for adam; constant for sgd", group=RUN)
    precision: Arithmetic | None = option(
        None,
        "of the encoder; auto (the default) takes bfloat16 where the processor has it",
        group=RUN,
    )


class MethodOptions(MainSettings, ScoreChoice, LabelOptions):
    """What every function that trains one patch takes."""

    method: Any = option(
        DEFAULT_METHOD,
        "; ".join(f"{name}: {words}" for name, words in METHODS.items())
        + "; module:NAME: a briarpatch.Method of your own",
        group=PATCH,
    )


class TrainOptions(Settings, MethodOptions):
    output: Path | None = option(None, "the patch file to write", flag="-o --output")
    epochs: int | None = option(None, "instead of --steps", low=1, group=RUN)
    dry_run: bool = option(
        False,
        "only try whether a carrier can hold this encoder, and say how long training will take",
        group=RUN,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steps is not None and self.epochs is not None:
            raise BriarPatchError("Give `steps=...` or `epochs=...`, not both")
        if self.output is None and not self.dry_run:
            raise BriarPatchError("`output=...` must be given")
