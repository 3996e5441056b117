"""A patch, whose discs are painted by the code that `protect` runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from briarpatch.arrays import Floats
from briarpatch.audit.attackers.tampering import cut_out, paint_out, pool_outside
from briarpatch.audit.baselines import grey_disc, noise_disc
from briarpatch.audit.copies import open_photo, protected_copies
from briarpatch.audit.observation import Notes, Signal, for_each_photo, gather
from briarpatch.audit.options import AuditOptions
from briarpatch.audit.owner import Owner, fingerprint
from briarpatch.audit.pipelines.loaders import own_loader, views_through_pipelines
from briarpatch.audit.pipelines.shapes import in_an_ordinary_shape
from briarpatch.audit.report.summary import roster_warnings
from briarpatch.audit.subjects.photos import Original, PhotoSubject, Protected
from briarpatch.audit.subjects.subject import Survey
from briarpatch.errors import BriarPatchError
from briarpatch.patch import Patch, find_patch
from briarpatch.patch.roster import count_trained_on
from briarpatch.photos import Photo
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.protector import Protector, Settled
from briarpatch.tables.labels import Labels

MOST_WITH_A_DISC = 0.1
"""Past this share, the photos are not originals, and their figures would not be clean ones."""


class PaintedPhotos(PhotoSubject):
    patch: Patch

    def __init__(self, options: AuditOptions) -> None:
        self.patch, self._path = Patch.load(options.patch, options.view), find_patch(options.patch)
        self.name, self.method = self._path.name, self.patch.card.method
        self.has_pipelines = self.patch.card.needs_the_grid
        self._protector = Protector(self.patch, threads=1)
        super().__init__(Owner.of_patch(self._protector), options)

    def survey(self, labels: Labels) -> Survey:
        preprocessing = self.owner.preprocessing

        def look(path: Path) -> tuple[bytes, bool, int]:
            photo = Photo.open(path)
            view, region = photo.view(preprocessing), preprocessing.region(*photo.size)
            has_a_disc = self._protector.detector.find(view, region) is not None
            return fingerprint(view), has_a_disc, min(photo.size)

        seen = for_each_photo(look, labels.photos, "Reading", self.options.workers)
        with_a_disc = [
            path for path, (_, found, _) in zip(labels.photos, seen, strict=True) if found
        ]
        trained_on = count_trained_on(self._path, self.patch, labels.photos)
        warnings = roster_warnings(trained_on, len(labels))
        least = self.patch.card.least_side
        if small := sum(side < least for *_, side in seen):
            warnings.append(
                f"{small:,} photos were enlarged first, since this disc needs {least} pixels on "
                "the short side. `protect` refuses them as they are."
            )
        if with_a_disc:
            news = (
                f"{len(with_a_disc):,} of {len(labels):,} photos seem to have a disc already, "
                f"such as {with_a_disc[0].name}."
            )
            if len(with_a_disc) > MOST_WITH_A_DISC * len(labels):
                raise BriarPatchError(
                    f"{labels.table.path}: {news} Name the originals in the table, and the folder "
                    "of their copies as `protected=...`."
                )
            warnings.append(f"{len(with_a_disc):,} photos seem to have a disc, but count as clean.")
        return Survey([each for each, *_ in seen], warnings, trained_on)

    def protect(self, original: Original, count: int) -> Iterator[Protected]:
        seeds = range(self.options.seed, self.options.seed + count)
        faces = original.faces if self.options.avoid_faces else []
        for copy in protected_copies(self._protector, original.path, seeds, faces=faces):
            yield Protected(copy.open(), copy.disc)

    def observe_pipelines(self, labels: Labels) -> dict[str, Signal]:
        options, preprocessing = self.options, self.owner.preprocessing

        def observe_row(row: int) -> Notes:
            file, owner = in_an_ordinary_shape(labels.photos[row], row), self.owner.remembering()
            photo = open_photo(file)
            faces = find_faces(photo) if options.avoid_faces else []
            (copy,) = protected_copies(self._protector, file, [options.seed], faces=faces)
            clean = owner.scores(own_loader(photo.to_image().convert("RGB"), preprocessing))
            views = views_through_pipelines(copy.content, preprocessing)
            return {key: [clean, owner.scores(view)] for key, view in views.items()}

        return gather(for_each_photo(observe_row, range(len(labels)), "Pipelines", options.workers))

    def _notes(self, original: Original, copies: Sequence[Protected]) -> Notes:
        notes, (photo, disc), owner = super()._notes(original, copies), copies[0], original.owner
        assert disc
        views = [each.view(owner.preprocessing) for each in (original.photo, photo)]
        where = owner.preprocessing.region(*photo.size), disc.placement
        notes["disc"] = [cut_out(view, *where) for view in views]
        if "tokens" in owner.read(views[0]):
            notes["tokens"] = [pool_outside(owner.read(view)["tokens"], *where) for view in views]
        return notes

    def _costly_notes(self, original: Original, copies: Sequence[Protected]) -> Notes:
        (photo, disc), owner = copies[0], original.owner
        assert disc
        view, region = photo.view(owner.preprocessing), owner.preprocessing.region(*photo.size)
        clean = owner.read(original.photo)
        noise = owner.read(self._with_another_disc(original, copies[0], noise_disc(self.patch)))
        return super()._costly_notes(original, copies) | {
            "noise": [clean["scores"], noise["scores"]],
            "noise_outputs": [clean["outputs"], noise["outputs"]],
            "inpainted": [clean["scores"], owner.scores(paint_out(view, region, disc.placement))],
        }

    def _baseline_notes(self, original: Original, first: Protected) -> Notes:
        grey = self._with_another_disc(original, first, grey_disc(self.patch))
        notes = super()._baseline_notes(original, first)
        return notes | {"grey": [original.scores, original.owner.scores(grey)]}

    def _with_another_disc(self, original: Original, first: Protected, picture: Floats) -> Photo:
        assert first.disc
        settled = Settled(first.disc.placement, first.disc.scores, picture=picture)
        (copy,) = protected_copies(self._protector, original.path, [self.options.seed], settled)
        return copy.open()
