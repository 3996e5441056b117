"""The post's experiment: train the synthesizer in each setting, generate, count the replays."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import torch

from briarpatch.canary.synthesizer import advice
from briarpatch.canary.synthesizer.accounting import epsilon
from briarpatch.canary.synthesizer.filters import Filters
from briarpatch.canary.synthesizer.findings import Epsilon, Experiment, SettingOutcome, Training
from briarpatch.canary.synthesizer.fitting import fit, sample_rate
from briarpatch.canary.synthesizer.likelihoods import Examiner
from briarpatch.canary.synthesizer.network import Network
from briarpatch.canary.synthesizer.options import CLIP, ExperimentOptions, Regime
from briarpatch.canary.synthesizer.spelling import Spelling
from briarpatch.canary.tables.attacks.replays import guess_coins, judge
from briarpatch.canary.tables.attacks.tally import ReplayTally
from briarpatch.canary.tables.columns import by_value
from briarpatch.canary.tables.findings import Design
from briarpatch.canary.tables.plan import Planting
from briarpatch.canary.tables.planting import plant, read_real_table
from briarpatch.canary.tables.quality import MOST_ROWS, Yardstick
from briarpatch.files import write_atomically
from briarpatch.progress import stage, track
from briarpatch.report import prepare_folder
from briarpatch.tables.reading import Cells, TableSource
from briarpatch.tables.writing import csv_for_people

CHUNK = 1250
"""Rows generated at once: few enough for the hidden state to stay in the cache."""
FILTER_PATIENCE = 4
"""A filtered trial gives up after generating this many times its rows."""
ACCURACY_ROWS = 5000
OUTSIDE_THE_ACCOUNTING = [
    "the header",
    "the number of rows",
    "which characters occur in each column",
    "the length of each column's longest value",
]


def run_experiment(table: TableSource, options: ExperimentOptions) -> Experiment:
    """If asked, write a synthetic table from each setting into the output folder."""
    files, output = {}, options.output
    if output and options.write_synthetic:
        files = {name: output / f"synthetic-{name}.csv" for name in options.regimes}
    real, warnings = read_real_table(table, files.values())
    planting = plant(real, options, secrets_only=True)
    if output:
        prepare_folder(output)
    with stage("Preparing the table"):
        bench = _Bench(planting, options)
    outcomes = {}
    for name, regime in options.regimes.items():
        outcomes[name], rows = bench.try_regime(regime)
        if name in files:
            write_atomically(files[name], csv_for_people(real.header, rows, real.delimiter))
    training = bench.describe_training()
    best = advice.recommend(outcomes)
    return Experiment(
        advice.headline(outcomes, best),
        best,
        list(advice.summary(outcomes, best)),
        [*warnings, *planting.warnings, *advice.warnings(outcomes, training)],
        Design.of(planting),
        training,
        outcomes,
    )


class _Bench:
    """What all settings share."""

    def __init__(self, planting: Planting, options: ExperimentOptions) -> None:
        self.planting, self.options = planting, options
        self.spelling = Spelling.of(planting.table)
        self.tokens = torch.from_numpy(self.spelling.encode(planting.table.cells))
        self.yardstick, self.examiner = Yardstick(planting.real), Examiner(planting)
        self.rng = torch.Generator().manual_seed(planting.plan.seed)
        self._networks: dict[tuple[float | None, float], Network] = {}

    def try_regime(self, regime: Regime) -> tuple[SettingOutcome, list[Cells]]:
        network, table, real = self._train(regime), self.planting.table, self.planting.real
        filters = Filters(table.cells, self.yardstick) if regime.filtered else None
        tally, sample, generated = (
            ReplayTally(self.planting, range(len(table.header))),
            list[Cells](),
            0,
        )
        title = f"Generating {regime.title}"
        for _ in track(range(self.options.trials), title, self.options.trials, "trials"):
            rows, attempts = self._trial(network, filters)
            tally.add(by_value(self.planting.plan.types, rows))
            generated += attempts
            if len(sample) < max(MOST_ROWS, len(real)):
                sample += rows
        outcome = SettingOutcome(
            title=regime.title,
            noise=regime.noise,
            epsilon=self._epsilon(regime),
            accuracy=round(network.accuracy(self.tokens[:: 1 + len(real) // ACCURACY_ROWS]), 4),
            valid_share=round(sum(map(self.yardstick.is_valid, sample)) / max(1, len(sample)), 4),
            kept_share=round(tally.rows / generated, 4),
            quality=self.yardstick.quality(sample) if sample else None,
            guessing_from_weights=guess_coins(
                self.planting.plan, self.examiner.coin_scores(network)
            ),
            replays=judge(tally, rare_only=True, exposures=self.examiner.exposures(network)),
        )
        return outcome, sample[: len(real)]

    def describe_training(self) -> Training:
        header, rivals = self.planting.table.header, self.examiner.rivals
        return Training(
            self.options.steps,
            round(sample_rate(len(self.tokens)), 6),
            CLIP,
            self.options.rows,
            *self._person_rows,
            advice.VACUOUS_EPSILON,
            {header[c]: round(math.log2(len(values) + 1), 2) for c, values in rivals.items()},
            OUTSIDE_THE_ACCOUNTING,
        )

    def _train(self, regime: Regime) -> Network:
        """Filters act afterwards, so they share a network with the unfiltered setting."""
        if (key := (regime.noise, regime.learning_rate)) not in self._networks:
            self.rng.manual_seed(self.planting.plan.seed)
            self._networks[key] = fit(
                self.spelling, self.tokens, regime, self.options.steps, self.rng
            )
        return self._networks[key]

    def _trial(self, network: Network, filters: Filters | None) -> tuple[list[Cells], int]:
        """One trial's rows, and how many were generated to get them."""
        wanted, kept, attempts = self.options.rows, list[Cells](), 0
        for row in self._rows(network, min(CHUNK, wanted)):
            attempts += 1
            if filters is None or filters.passes(row):
                kept.append(row)
            if len(kept) == wanted or attempts == FILTER_PATIENCE * wanted:
                break
        return kept, attempts

    def _rows(self, network: Network, chunk: int) -> Iterator[Cells]:
        while True:
            yield from self.spelling.decode(network.generate(chunk, self.rng).numpy())

    def _epsilon(self, regime: Regime) -> Epsilon | None:
        if regime.noise is None or regime.filtered:
            return None
        run = regime.noise, sample_rate(len(self.tokens)), self.options.steps
        return Epsilon(*(epsilon(*run, rows) for rows in (1, *self._person_rows)))

    @cached_property
    def _person_rows(self) -> tuple[int, int]:
        """How many real rows the median person has, and the person with the most."""
        columns = self.planting.plan.person or range(len(self.planting.table.header))
        sizes = Counter(tuple(row[c] for c in columns) for row in self.planting.real).values()
        return statistics.median_high(sizes), max(sizes)
