"""What all audits of photos share: encode each photo, its copies, their edits and the baselines."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from briarpatch.arrays import Floats, Indices
from briarpatch.audit.baselines import with_hidden_faces
from briarpatch.audit.edits import EDITS
from briarpatch.audit.observation import Notes, Observations, for_each_photo, gather
from briarpatch.audit.options import AVERAGED_COPIES, AuditOptions
from briarpatch.audit.owner import Owner, fingerprint
from briarpatch.audit.subjects.subject import Subject, Survey
from briarpatch.disc.geometry import Box
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.photos.enlarging import large_enough
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.protector import Disc
from briarpatch.tables.labels import Labels


class Original:
    """One clean photo, while it is being worked on."""

    def __init__(self, path: Path, owner: Owner, patch: Patch | None) -> None:
        self.path, self.owner = path, owner.remembering()
        self.photo = large_enough(Photo.open(path), patch.card.least_side if patch else 0)

    @cached_property
    def faces(self) -> list[Box]:
        return find_faces(self.photo)

    @cached_property
    def scores(self) -> Floats:
        return self.owner.scores(self.photo)


class Protected(NamedTuple):
    photo: Photo
    disc: Disc | None = None


class PhotoSubject(Subject):
    has_photos = True

    def __init__(self, owner: Owner, options: AuditOptions) -> None:
        self.owner, self.options = owner, options
        self.encoder, self.score_names = owner.encoder, owner.score_names
        self.embedding = owner.sends_embedding
        self.placements = options.placements_for(self.embedding)
        self.copies = max(self.placements, AVERAGED_COPIES)
        self._other = Owner.of_encoder(options.transfer) if options.transfer else None

    @abstractmethod
    def protect(self, original: Original, count: int) -> Iterator[Protected]: ...

    def survey(self, labels: Labels) -> Survey:
        def look(path: Path) -> bytes:
            return fingerprint(Photo.open(path).view(self.owner.preprocessing))

        return Survey(for_each_photo(look, labels.photos, "Reading", self.options.workers))

    def observe(self, labels: Labels, sample: Indices) -> Observations:
        chosen = set(sample.tolist())

        def observe_row(row: int) -> tuple[Notes, Notes]:
            original = Original(labels.photos[row], self.owner, self.patch)
            copies = list(self.protect(original, self.copies if row in chosen else self.placements))
            costly = self._costly_notes(original, copies) if row in chosen else {}
            return self._notes(original, copies[: self.placements]), costly

        seen = for_each_photo(observe_row, range(len(labels)), "Encoding", self.options.workers)
        of_all, of_sample = zip(*seen, strict=True)
        return Observations(gather(of_all), gather([of_sample[row] for row in sample]), sample)

    def before_and_after(self, labels: Labels) -> list[tuple[Photo, Photo]]:
        originals = (Original(path, self.owner, self.patch) for path in labels.photos)
        return [(each.photo, next(self.protect(each, 1)).photo) for each in originals]

    def _notes(self, original: Original, copies: Sequence[Protected]) -> Notes:
        owner, pair = original.owner, (original.photo, copies[0].photo)
        before, after = map(owner.read, pair)
        notes = {layer: [before[layer], after[layer]] for layer in before if layer != "tokens"}
        notes["scores"] += [owner.scores(copy.photo) for copy in copies[1:]]
        if self._other:
            notes["transfer"] = list(map(self._other.scores, pair))
        return notes

    def _costly_notes(self, original: Original, copies: Sequence[Protected]) -> Notes:
        owner, notes = original.owner, self._baseline_notes(original, copies[0])
        if len(copies) > 1:
            notes["copies"] = [original.scores, *(owner.scores(copy.photo) for copy in copies)]
        # Where clean photos are sent too, they are edited too, or the edit would mark a group.
        # Otherwise those passes are saved.
        before = _edited(original.photo, owner) if self.patch and self.patch.card.only else {}
        for key, scores in _edited(copies[0].photo, owner).items():
            notes[key] = [before.get(key, original.scores), scores]
        return notes

    def _baseline_notes(self, original: Original, first: Protected) -> Notes:
        hidden = with_hidden_faces(original.photo, original.faces)
        return {key: [original.scores, original.owner.scores(hidden[key])] for key in hidden}


def _edited(photo: Photo, owner: Owner) -> dict[str, Floats]:
    image = photo.to_image().convert("RGB")
    return {key: owner.scores(Photo.from_image(edit.apply(image))) for key, edit in EDITS.items()}
