"""A TensorRT engine, built from an exported model."""

from dataclasses import dataclass

from briarpatch.export.onnx.agreement import Agreement
from briarpatch.export.onnx.candidate import CallLimits, Candidate
from briarpatch.progress import stage

USUAL_SIDE = 1024


@dataclass(frozen=True)
class EngineBuild:
    library: str
    smallest_input: tuple[int, ...]
    largest_input: tuple[int, ...]
    """The shapes of `image`: N×H×W×3."""
    gpu: str | None = None
    agreement: Agreement | None = None
    """Of the engine itself, on that GPU."""
    why_not_run: str | None = None


def build_engine(candidate: Candidate, limits: CallLimits) -> tuple[bytes, EngineBuild]:
    """Where there is a GPU, the engine must pass the model's check too."""
    from briarpatch.patch.backends import cuda, tensorrt

    if size := candidate.options.size:
        images = tensorrt.ShapeRange(*[(1, *reversed(size), 3)] * 3)
    else:
        least, most = candidate.least_side, limits.max_side
        usual = min(max(USUAL_SIDE, least), most)
        images = tensorrt.ShapeRange(
            (1, least, least, 3), (1, usual, usual, 3), (limits.max_batch, most, most, 3)
        )
    shapes = {"image": images}
    for random_numbers in candidate.model.graph.input[1:]:
        width = random_numbers.type.tensor_type.shape.dim[1].dim_value
        shapes[random_numbers.name] = tensorrt.ShapeRange(*((each[0], width) for each in images))
    with stage("Building the engine"):
        engine = tensorrt.build_engine(candidate.model.SerializeToString(), shapes)

    built = tensorrt.library_name(), images.least, images.most
    if cause := cuda.why_no_gpu():
        return engine, EngineBuild(*built, why_not_run=cause)
    agreement = candidate.check(tensorrt.Engine(engine), limits)
    return engine, EngineBuild(*built, cuda.gpu_name(), agreement)


def require_tensorrt() -> None:
    from briarpatch.patch.backends import tensorrt

    tensorrt.library()
