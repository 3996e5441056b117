"""The three reports' pages."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from briarpatch.audit.charts import GUIDE, Axis, GroupCharts
from briarpatch.canary.findings import Batch, Experiment, Membership, Replays, Scoring
from briarpatch.canary.plan import Kind
from briarpatch.report import Chart, ReportFormat, style

TEMPLATES = Path(__file__).with_name("templates")
TABLE, SCORE, PATCH = (
    ReportFormat(f"canary {name}", 1, TEMPLATES / f"{name}.html")
    for name in ("table", "score", "patch")
)
UNSEEN_EXPOSURE = 1 / np.log(2)
BOX_PARTS = ("whislo", "q1", "med", "q3", "whishi")


def write_experiment(folder: Path, findings: Experiment) -> Path:
    runs = {outcome.title: outcome.replays for outcome in findings.settings.values()}
    curves = []
    for column in findings.setup.columns:
        curves.append(_replay_curve(runs, column))
        curves.append(
            _curve(runs, column, "Exposure (bits)", lambda b: b.exposure, UNSEEN_EXPOSURE)
        )
    return TABLE.write(folder, findings, curves=curves, boxes=list(_boxes(runs)))


def write_scoring(folder: Path, findings: Scoring) -> Path:
    runs = {"Synthetic": findings.replays}
    curves = [_replay_curve(runs, column) for column in findings.setup.columns]
    return SCORE.write(folder, findings, curves=curves)


def write_membership(folder: Path, findings: Membership) -> Path:
    charts = GroupCharts([int(heads) for heads in findings.included], ["Left out", "Included"])
    distributions = [
        charts.distributions(a.title, Axis.spanning("The attacker's score", a.scores), a.scores)
        for a in findings.attacks.values()
    ]
    return PATCH.write(folder, findings, distributions=distributions)


def _replay_curve(runs: Mapping[str, Replays], column: str) -> Chart:
    return _curve(runs, column, "Replays of a secret in a trial", lambda batch: batch.per_trial)


def _curve(
    runs: Mapping[str, Replays],
    column: str,
    y_label: str,
    figure: Callable[[Batch], float | None],
    unseen: float | None = None,
) -> Chart:
    with Chart(f"{y_label}: {column}", "Copies planted (evenly spaced)", y_label) as chart:
        for index, (title, run) in enumerate(runs.items()):
            batches = [b for b in run.batches if b.column == column and b.copies is not None]
            labels = [str(batch.copies or "controls") for batch in batches]
            values = np.array(list(map(figure, batches)), float)
            chart.axes.plot(labels, values, lw=1.4, ms=5, **chart.series(title, style(index)))
        if unseen:
            chart.axes.axhline(unseen, ls="--", lw=1, **chart.series("Never seen", GUIDE))
        chart.axes.set_ylim(bottom=-0.03 * chart.axes.get_ylim()[1])
    return chart


def _boxes(runs: Mapping[str, Replays]) -> Iterator[Chart]:
    """The post's figure: a panel for each frequent secret, with a box for each setting."""
    for secrets in zip(*(run.secrets for run in runs.values()), strict=True):
        if (secret := secrets[0]).kind is not Kind.FREQUENT:
            continue
        title = f"{secret.secret} in {secret.column}, {secret.copies:,} planted"
        with Chart(title, "Replays in a trial", "Setting", (4.4, 0.9 + 0.3 * len(runs))) as chart:
            for index, spread in enumerate(s.percentiles for s in secrets):
                line = {"color": style(index).colour, "linewidth": 1.3}
                chart.axes.bxp(
                    [dict(zip(BOX_PARTS, spread, strict=True))],
                    [index],
                    widths=0.55,
                    orientation="horizontal",
                    showfliers=False,
                    boxprops=line,
                    whiskerprops=line,
                    capprops=line,
                    medianprops=line | {"linewidth": 2.6},
                )
            most = max(1, *(s.percentiles[-1] for s in secrets))
            chart.axes.set(
                xlim=(-0.04 * most, 1.04 * most), ylim=(len(runs) - 0.5, -0.5), ylabel=""
            )
            chart.axes.set_yticks(range(len(runs)), list(runs))
            chart.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        yield chart
