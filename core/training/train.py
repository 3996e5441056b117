"""From labels to a validated patch file."""

from collections.abc import Sequence
from pathlib import Path

from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically
from briarpatch.patch import Patch
from briarpatch.patch.roster import write_roster
from briarpatch.progress import stage
from briarpatch.protecting.protector import Protector
from briarpatch.tables.labels import Labels
from briarpatch.training.checkpoint import Checkpoint
from briarpatch.training.loop import fit
from briarpatch.training.methods.method import Method
from briarpatch.training.options import ScoreChoice
from briarpatch.training.packaging import package, untrained_patch
from briarpatch.training.problems import Problem
from briarpatch.training.validation import before_and_after, validate


def train(
    labels: Labels,
    choice: ScoreChoice,
    method: Method,
    output: Path,
    also_sensitive: Sequence[str] = (),
) -> Patch:
    check_replaceable(output)
    if method.only is not None:
        labels.group_number(method.only)
    checkpoint = output.with_name(output.name + ".checkpoint")
    method = Checkpoint(checkpoint).continued(method)
    problem = method.prepare(labels, choice, also_sensitive)
    _rehearse(problem, method)

    generator = fit(problem, method, checkpoint)
    with stage("Packaging"):
        patch = package(problem, generator, method)
    patch = validate(patch, problem.validation)
    store(patch, problem, output)
    checkpoint.unlink(missing_ok=True)
    return patch


def store(patch: Patch, problem: Problem, path: Path) -> None:
    write_roster(path, patch, list({*problem.training.photos, *problem.head_photos.photos}))
    write_atomically(path, patch.to_bytes())


def check_replaceable(output: Path) -> None:
    if output.exists():
        try:
            Patch.load(output)
        except BriarPatchError as error:
            raise BriarPatchError(
                f"{output}: exists and is not a patch file, so it will not be replaced"
            ) from error


def _rehearse(problem: Problem, method: Method) -> None:
    """Whatever could fail after the last step should fail before the first."""
    with stage("Trying an untrained patch"):
        patch = Patch.from_bytes(untrained_patch(problem, method).to_bytes(), "the new patch")
        before_and_after(Protector(patch), problem.validation, 0)
