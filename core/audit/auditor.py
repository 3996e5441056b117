"""From labelled photos and what protects them to findings."""

from collections.abc import Iterator, Mapping

import numpy as np
from threadpoolctl import threadpool_limits

from briarpatch.arrays import Indices
from briarpatch.audit.attackers import beyond, circumstances, scores
from briarpatch.audit.attackers.learning_curve import measure_learning_curve
from briarpatch.audit.attackers.original import original_vendor
from briarpatch.audit.attackers.other_attributes import OtherColumn
from briarpatch.audit.attackers.referee import Referee
from briarpatch.audit.attackers.reidentification import reidentify
from briarpatch.audit.attackers.subgroups import find_subgroups, measure_subgroup
from briarpatch.audit.comparison import compare
from briarpatch.audit.costs.drift import measure_side_effects
from briarpatch.audit.costs.tasks import TaskVendor, find_vendors, measure_task
from briarpatch.audit.findings import Attack, AuditFindings, AuditSetup, Measurements
from briarpatch.audit.observation import Observations, Signal, Users
from briarpatch.audit.options import AuditOptions
from briarpatch.audit.pipelines.hold import measure_pipelines
from briarpatch.audit.report import per_photo
from briarpatch.audit.report.summary import size_warnings, summarise
from briarpatch.audit.subjects import Subject
from briarpatch.patch import Card
from briarpatch.patch.card import NEAR_CHANCE
from briarpatch.progress import stage, track
from briarpatch.report import embed_picture
from briarpatch.stats.cohort import Cohort, link
from briarpatch.tables.labels import UNKNOWN, Labels


class Auditor:
    """Making one checks everything that can be checked before the encoder's long run."""

    def __init__(self, subject: Subject, given: Labels, options: AuditOptions) -> None:
        share = min(1, options.max_photos / len(given))
        labels, _ = given.split(share, np.random.default_rng(options.seed))
        self.subject, self.labels, self.options = subject, labels, options
        self.card = subject.patch.card if subject.patch else None
        self.subgroups = {column: find_subgroups(labels, column) for column in options.by}
        self.people = _find_people(labels, options.person)

        seen = subject.survey(labels)
        self.pixels = link(seen.fingerprints)
        self.cohort = Cohort.of(labels, seen.fingerprints, self.people.tolist())
        self.also = {name: OtherColumn.read(name, labels, self.cohort) for name in options.also}
        costly = options.costly_photos_for(subject.embedding, len(labels))
        self.costly_rows = self._sample(costly if subject.has_photos else len(labels))

        intended = _intended_users(labels, self.card)
        self.users = np.ones(len(labels), bool) if intended is None else intended
        self.examples = per_photo.pick_examples(
            labels.groups, np.flatnonzero(self.users), options.examples, options.seed
        )
        self.setup = self._describe(seen.trained_on, intended is not None)
        self.warnings = [*seen.warnings, *self._warn(len(given))]

    def measure(self) -> AuditFindings:
        subject, count = self.subject, self.options.pipeline_photos
        observed, rows = subject.observe(self.labels, self.costly_rows), self._sample(count)
        piped = (
            subject.observe_pipelines(self.labels.take(rows))
            if count and subject.has_pipelines
            else {}
        )
        with threadpool_limits(1):  # the probes are too small to gain from threads
            found = self._examine(observed, piped, rows)
        return AuditFindings(**vars(found), summary=summarise(found, self.warnings))

    def example_pictures(self) -> list[tuple[str, str]]:
        """Each example before and after, ready for the page. None unless they were asked for."""
        if not self.options.show_photos:
            return []
        return [
            (embed_picture(before.to_image()), embed_picture(after.to_image()))
            for before, after in self.subject.before_and_after(self.labels.take(self.examples))
        ]

    def _sample(self, count: int) -> Indices:
        answers = [task == label for task in self.labels.tasks.T for label in (0, 1)]
        return self.cohort.sample(count, self.options.seed, answers)

    def _examine(
        self, if_all_used_it: Observations, piped: Mapping[str, Signal], piped_rows: Indices
    ) -> Measurements:
        labels, subject, patch = self.labels, self.subject, self.subject.patch
        observed = if_all_used_it.used_by(self.users)
        main, costly, sample = observed.of_all["scores"], observed.of_sample, observed.sample
        referee = Referee(self.cohort, subject.embedding)
        on_sample = referee.take(sample)
        original = original_vendor(patch, labels, main.clean, subject.score_names)
        mixes = circumstances.mixtures(if_all_used_it.of_all["scores"], labels, self.options.seed)
        vendors = find_vendors(patch, labels, self.cohort, main.clean)

        def vendors_of(rows: Indices) -> dict[str, TaskVendor]:
            return {task: vendor.take(rows) for task, vendor in vendors.items()}

        def attacks() -> Iterator[tuple[str, Attack]]:
            yield from scores.from_the_paper(referee, main, original)
            yield from scores.stronger(referee, main)
            if patch and patch.card.carried:
                yield "carried", scores.on_the_carried_scores(referee, main, patch.task_vendor)
            if "copies" in costly:
                yield "copies", scores.averaging_copies(on_sample, costly["copies"])
            if self.people.max() + 1 < len(labels):
                yield "person", scores.averaging_people(referee, main, self.people)
            yield from circumstances.after_edits(on_sample, costly)
            yield from circumstances.voluntary(referee, mixes)
            yield from beyond.the_scores(referee, on_sample, observed, self.options.transfer)

        attackers = dict(track(attacks(), "Attacking", None, "attacks"))
        also = {
            name: column.attack(referee, main, self.card)
            for name, column in track(self.also.items(), "Also", len(self.also), "columns")
        }
        subgroups = {
            column: {
                name: measure_subgroup(rows, referee, main, vendors)
                for name, rows in track(parts.items(), f"By {column}", len(parts), "subgroups")
            }
            for column, parts in self.subgroups.items()
        }
        with stage("Measuring the rest"):
            points = per_photo.trace(labels, referee, main, original, vendors)
            beside = costly | {"scores": main.take(sample)}
            noise = costly.get("noise")
            return Measurements(
                setup=self.setup,
                attackers=attackers,
                comparison=compare(on_sample, vendors_of(sample), beside, self.setup.title),
                pipelines=measure_pipelines(
                    referee.take(piped_rows), vendors_of(piped_rows), piped
                ),
                learning_curve=measure_learning_curve(referee, main),
                also=also,
                reidentification=reidentify(on_sample.cohort, observed, self.pixels),
                noise=dict(scores.from_the_paper(on_sample, noise, original)) if noise else {},
                tasks={
                    name: measure_task(vendor, referee, observed, mixes, labels.group_names)
                    for name, vendor in vendors.items()
                },
                side_effects=measure_side_effects(self.cohort, observed),
                subgroups=subgroups,
                population=per_photo.count_population(points, labels),
                examples=per_photo.describe_examples(
                    self.examples, labels, main, self.setup, points, self.options.show_photos
                ),
                points=points,
            )

    def _describe(self, trained_on: int | None, only_some_use_it: bool) -> AuditSetup:
        labels, subject, card = self.labels, self.subject, self.card
        return AuditSetup(
            labels=labels.table.path.name,
            photos=len(labels),
            sensitive=labels.sensitive,
            groups=dict(zip(labels.group_names, np.bincount(labels.groups).tolist(), strict=True)),
            patch=subject.name,
            patch_sha256=subject.patch.digest if subject.patch else None,
            method=subject.method,
            encoder=subject.encoder,
            scores=subject.score_names,
            area=card.positions.area if card else None,
            only=card.only if card and only_some_use_it else None,
            trained_on=trained_on,
            seed=self.options.seed,
            placements=subject.placements,
            copies=subject.copies,
            near_chance=NEAR_CHANCE,
            embedding=subject.embedding,
            costly_photos=len(self.costly_rows),
            view=self.options.view,
        )

    def _warn(self, given: int) -> Iterator[str]:
        yield from size_warnings(self.cohort)
        if self.card and self.card.only != self.setup.only:
            yield (
                f"The patch is meant for photos where {self.card.sensitive} is {self.card.only}. "
                "The labels name none, so everybody was painted."
            )
        if len(self.labels) < given:
            yield (
                f"A sample of {len(self.labels):,} of the {given:,} photos was audited. "
                "--max-photos sets its size."
            )


def _find_people(labels: Labels, column: str | None) -> Indices:
    """A photo whose person is not named is a person of its own."""
    cells = labels.table.column(column) if column else [""] * len(labels)
    names = [cell.strip().casefold() for cell in cells]
    return link([row if name in UNKNOWN else name for row, name in enumerate(names)])


def _intended_users(labels: Labels, card: Card | None) -> Users | None:
    """For a patch that is meant for one group, its members, if the labels tell who they are."""
    if card is None or card.only is None:
        return None
    column = card.sensitive if labels.table.has(card.sensitive) else labels.sensitive
    only = card.only.casefold()
    users = np.array([cell.strip().casefold() == only for cell in labels.table.column(column)])
    return users if users.any() else None
