"""From two labels files and a list of runs to a report."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from threadpoolctl import threadpool_limits

from briarpatch.audit.attackers.original import original_vendor
from briarpatch.audit.attackers.referee import Referee, judge
from briarpatch.audit.comparison import BASELINES
from briarpatch.audit.costs.tasks import find_vendors
from briarpatch.audit.observation import for_each_photo
from briarpatch.audit.owner import fingerprint
from briarpatch.audit.report.summary import roster_warnings, size_warnings
from briarpatch.audit.sweep import schedule
from briarpatch.audit.sweep.analysis import PLOTTED_GROUP, Analyst
from briarpatch.audit.sweep.findings import (
    Baseline,
    Figures,
    Level,
    SweepFindings,
    SweepForecast,
    SweepSetup,
    SweptMethod,
)
from briarpatch.audit.sweep.runs import Runs
from briarpatch.patch import Patch
from briarpatch.patch.roster import count_trained_on
from briarpatch.progress import stage, track
from briarpatch.protecting.protector import Protector
from briarpatch.stats.cohort import Cohort
from briarpatch.tables.labels import Labels
from briarpatch.training.methods.method import Method
from briarpatch.training.reading import view_of


class Sweep:
    def __init__(self, runs: Runs, test: Labels, wanted: Sequence[Method]) -> None:
        self.runs, self.test, self.wanted = runs, test, wanted
        one_of_each = {settings.name: settings for settings in wanted}
        with stage("Trying an untrained patch"):
            self.noise = {method: runs.noise(s) for method, s in one_of_each.items()}
        self.protector = Protector(self.noise[wanted[0].name], threads=1)
        view = runs.problem.encoder.preprocessing
        seen = for_each_photo(lambda path: fingerprint(view_of(path, view)), test.photos, "Reading")
        self.cohort = Cohort.of(test, seen)
        self.pending = [settings for settings in wanted if not runs.is_finished(settings)]

    def forecast(self) -> SweepForecast:
        seconds = 0.0
        if self.pending:
            with stage("Timing a few steps"):
                seconds = schedule.expected_seconds(self.runs, self.pending, self.protector)
        return SweepForecast(len(self.wanted), len(self.wanted) - len(self.pending), seconds)

    def finish(self, cluster: str | None, workers: int | None) -> None:
        if cluster and self.pending:
            schedule.finish_on_cluster(self.runs, self.pending, cluster, workers)
        else:
            schedule.finish_here(self.runs, self.pending)

    def measure(self) -> SweepFindings:
        with threadpool_limits(1):  # the probes are too small to gain from threads
            return self._measure()

    def _measure(self) -> SweepFindings:
        test, cohort, problem = self.test, self.cohort, self.runs.problem
        clean = self.runs.clean_scores(self.protector)
        vendors = find_vendors(self.protector.patch, test, cohort, clean)
        original = original_vendor(self.protector.patch, test, clean, problem.head.names)
        referee = Referee(cohort, embedding=problem.reader is not None)
        analyst = Analyst(referee, test.group_names, clean, original, vendors)
        methods: dict[str, SweptMethod] = {
            name: self._measure_method(name, analyst) for name in self.noise
        }
        # The patch's eraser was fitted on the training photos. One that was fitted on these would
        # make a cross-validated probe reliably wrong.
        erased = self.protector.patch.eraser(clean)
        setup = SweepSetup(
            training_labels=problem.training.table.path.name,
            training_photos=len(problem.training),
            test_labels=test.table.path.name,
            test_photos=len(test),
            sensitive=test.sensitive,
            groups=test.group_names,
            tasks=test.task_names,
            encoder=problem.encoder.spec,
            scores=problem.head.names,
            original_formula=original.formulas[PLOTTED_GROUP],
            repeats=len({settings.seed for settings in self.wanted}),
            placements=self.runs.placements,
            embedding=referee.embedding,
        )
        path = self.runs.patch_path(self.wanted[0])
        trained_on = count_trained_on(path, Patch.load(path), test.photos)
        with stage("Attacking the references"):
            baseline, after_erasure = (analyst.figures([each[None]]) for each in (clean, erased))
        baselines = {
            key: Baseline(BASELINES[key][0], analyst.figures([scores[None]]))
            for key, scores in self.runs.baseline_scores(self.protector).items()
            if (scores != clean).any()  # a filter that found no face was not tried
        }
        return SweepFindings(
            summary=_summarise(setup, baseline, methods),
            warnings=roster_warnings(trained_on, len(test)) + size_warnings(cohort),
            setup=setup,
            clean=baseline,
            erased=after_erasure,
            baselines=baselines,
            methods=methods,
            groups=test.groups.tolist(),
            clean_plane=analyst.plane(clean),
        )

    def _measure_method(self, name: str, analyst: Analyst) -> SweptMethod:
        own = sorted((s for s in self.wanted if s.name == name), key=lambda s: (s.lam, s.seed))
        levels, by_lam = [], groupby(own, key=lambda settings: settings.lam)
        title, count = f"Attacking the {name} patches", len({settings.lam for settings in own})
        for lam, same_lam in track(by_lam, title, count, "values of λ"):
            repeats = {self.runs.patch_path(s).name: self.runs.scores(s) for s in same_lam}
            scores = list(repeats.values())
            figures = analyst.figures(scores)
            linear = figures["linear"]
            # One patch that leaks must not hide behind the mean.
            verdict = judge(replace(linear, high=max(linear.high, *linear.repeats)), self.cohort)
            levels.append(Level(lam, figures, verdict, list(repeats), analyst.plane(scores[0][0])))
        noise = analyst.figures([self.runs.noise_scores(self.noise[name])])
        first, area = own[0], self.noise[name].card.positions.area
        return SweptMethod(area, first.steps, first.batch_size, first.lam_weighs, noise, levels)


def _summarise(setup: SweepSetup, clean: Figures, methods: dict[str, SweptMethod]) -> list[str]:
    def precision(figures: Figures) -> str:
        return ", ".join(f"{figures[f'ap:{task}'].value:.2f} for {task}" for task in setup.tasks)

    sentences = [
        f"On clean photos a linear vendor tells {setup.sensitive} with AUC "
        f"{clean['linear'].value:.2f} (chance is 0.50). Average precision is {precision(clean)}."
    ]
    for name, method in methods.items():
        best = min(method.levels, key=lambda level: level.figures["linear"].value)
        figures = best.figures
        sentences.append(
            f"The {name} patch hid most at λ = {best.lam:g}: a retrained linear vendor reached "
            f"{figures['linear'].value:.2f} ({best.verdict}) and a non-linear one "
            f"{figures['nonlinear'].value:.2f}. Average precision was {precision(figures)}."
        )
    return sentences
