"""Train one patch and score the test photos with it. What is finished is kept on disk."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from briarpatch.arrays import Floats
from briarpatch.audit.baselines import FACE_FILTERS, grey_disc, noise_patch, with_hidden_faces
from briarpatch.audit.copies import protected_copies
from briarpatch.audit.observation import for_each_photo
from briarpatch.audit.owner import Owner
from briarpatch.audit.sweep import identity
from briarpatch.audit.sweep.options import SweepOptions
from briarpatch.errors import BriarPatchError
from briarpatch.files import write_atomically
from briarpatch.patch import Patch
from briarpatch.patch.backends.known_answers import known_pictures
from briarpatch.patch.backends.onnx_runtime import Session
from briarpatch.photos import Photo
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.protector import Protector, Settled
from briarpatch.tables.labels import Labels
from briarpatch.training.loop import fit
from briarpatch.training.methods.method import Method
from briarpatch.training.packaging import package, untrained_patch
from briarpatch.training.problems import Problem
from briarpatch.training.train import store

TIMED_PHOTOS = 16


@dataclass(frozen=True)
class Runs:
    """A file's name holds a digest of all that it depends on, so a stale one is never picked up."""

    problem: Problem
    test_photos: list[Path]
    placements: int
    folder: Path
    training_digest: str
    test_digest: str
    threads: int | None = None

    @classmethod
    def prepare(
        cls,
        wanted: Sequence[Method],
        training: Labels,
        test: Labels,
        also_sensitive: Sequence[str],
        options: SweepOptions,
    ) -> Self:
        """For methods that all protect the same thing."""
        training = replace(training, photos=[path.absolute() for path in training.photos])
        problem = wanted[0].prepare(training, options, also_sensitive)
        photos = [path.absolute() for path in test.photos]
        parts = identity.of_training(problem, training, options)
        digests = (
            identity.digest(*parts),
            identity.digest(identity.of_files(photos), options.placements),
        )
        runs = cls(
            problem, photos, options.placements, options.output.absolute() / "runs", *digests
        )
        if problem.encoder.hub_weights or runs._has_a_run_on_these_weights(wanted):
            return runs
        return replace(runs, training_digest=identity.digest(*parts, problem.encoder.digest))

    def patch_path(self, settings: Method) -> Path:
        name = f"{settings.name}-lam{settings.lam:g}-seed{settings.seed}"
        digest = identity.digest(self.training_digest, identity.of_method(settings))
        return self.folder / f"{name}-{digest}.safetensors"

    def _has_a_run_on_these_weights(self, wanted: Sequence[Method]) -> bool:
        """Earlier releases left a local model's weights out of the names, so a run is asked."""
        path, problem = next(filter(Path.is_file, map(self.patch_path, wanted)), None), self.problem
        if path is None:
            return False
        views = np.stack(known_pictures(problem.encoder.preprocessing.size))
        (then,) = Protector(Patch.load(path)).run_encoder(views, "scores")
        (now,) = Session(problem.encoder_graph, problem.own_weights)(views, "scores")
        return then.shape == now.shape and np.allclose(then, now, 1e-3, 1e-3 * problem.clean.std())

    def is_finished(self, settings: Method) -> bool:
        return self._scores_path(settings).is_file()

    def finish(self, settings: Method) -> None:
        problem, path = self.problem, self.patch_path(settings)
        if not path.is_file():
            checkpoint = path.with_suffix(".checkpoint")
            store(package(problem, fit(problem, settings, checkpoint), settings), problem, path)
            checkpoint.unlink(missing_ok=True)
        patched = self._score(Protector(Patch.load(path), threads=1), self.test_photos)
        _save(self._scores_path(settings), patched)

    def scores(self, settings: Method) -> Floats:
        """C×N×K, of a finished run."""
        return _load(self._scores_path(settings))

    def noise(self, settings: Method) -> Patch:
        """A noise disc in the positions that `settings` trains for."""
        return noise_patch(untrained_patch(self.problem, settings))

    def noise_scores(self, noise: Patch) -> Floats:
        path = self._reference_path("noise", noise.card.positions)
        if not path.is_file():
            _save(path, self._score(Protector(noise, threads=1), self.test_photos))
        return _load(path)

    def clean_scores(self, protector: Protector) -> Floats:
        owner = Owner.of_patch(protector)

        def score(photo: Path) -> Floats:
            return owner.scores(Photo.open(photo))

        if not (path := self._reference_path("clean")).is_file():
            _save(path, np.stack(for_each_photo(score, self.test_photos, "Clean scores")))
        return _load(path)

    def baseline_scores(self, protector: Protector) -> dict[str, Floats]:
        """With the faces hidden, and with a grey disc where the `protector` paints its own."""
        owner, grey = Owner.of_patch(protector), Settled(picture=grey_disc(protector.patch))

        def score(path: Path) -> list[Floats]:
            photo, (copy,) = Photo.open(path), protected_copies(protector, path, [0], grey)
            copies = *with_hidden_faces(photo, find_faces(photo)).values(), copy.open()
            return list(map(owner.scores, copies))

        path = self._reference_path("baselines", protector.patch.card.positions)
        if not path.is_file():
            _save(path, np.stack(for_each_photo(score, self.test_photos, "Baselines"), axis=1))
        return dict(zip((*FACE_FILTERS, "grey"), _load(path), strict=True))

    def seconds_to_score(self, protector: Protector) -> float:
        photos = self.test_photos[:TIMED_PHOTOS]
        self._score(protector, photos[:1])
        started = time.perf_counter()
        self._score(protector, photos)
        return (time.perf_counter() - started) * len(self.test_photos) / len(photos)

    def _score(self, protector: Protector, photos: Sequence[Path]) -> Floats:
        owner = Owner.of_patch(protector)

        def score(photo: Path) -> list[Floats]:
            copies = protected_copies(protector, photo, range(self.placements))
            return [owner.scores(copy.open()) for copy in copies]

        return np.stack(for_each_photo(score, photos, "Scoring", self.threads), axis=1)

    def _scores_path(self, settings: Method) -> Path:
        return self.patch_path(settings).with_suffix(f".{self.test_digest}.scores")

    def _reference_path(self, name: str, *details: object) -> Path:
        digest = identity.digest(self.training_digest, self.test_digest, *details)
        return self.folder / f"{name}-{digest}.scores"


def _save(path: Path, scores: Floats) -> None:
    write_atomically(path, safetensors.numpy.save({"scores": np.ascontiguousarray(scores)}))


def _load(path: Path) -> Floats:
    try:
        return safetensors.numpy.load(path.read_bytes())["scores"]
    except OSError as error:
        raise BriarPatchError(f"{path}: cannot be read: {error.strerror}") from error
    except (SafetensorError, KeyError) as error:
        raise BriarPatchError(f"{path}: is damaged. Delete it to make it again.") from error
