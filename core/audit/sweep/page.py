"""The sweep's page."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from briarpatch.audit.sweep.findings import Figures, SweepFindings, SweptMethod
from briarpatch.report import GUIDE, Axis, Chart, GroupCharts, Report, ReportFormat, Style, style
from briarpatch.report.remedies import LOOKS, mark_remedy
from briarpatch.stats.estimates import CHANCE, Numbers

VENDORS = {
    "linear": "Retrained",
    "nonlinear": "Non-linear",
    "original": "Original",
    "cross": "Cross",
}


class SweepReport(Report[SweepFindings]):
    """What `sweep_patches` found: `findings` for Python, and `to_dict()` for report.json."""

    FORMAT = ReportFormat("sweep", 1, Path(__file__).with_name("templates") / "sweep.html")

    @property
    def warnings(self) -> list[str]:
        return self.findings.warnings

    def __str__(self) -> str:
        return "\n".join(self.findings.summary)

    def _draw(self) -> dict[str, object]:
        findings, setup = self.findings, self.findings.setup
        auc = f"AUC for {setup.sensitive}"
        curves = {f"only:{group}:linear": f"Only {group}" for group in setup.groups}
        voluntary = _against_lambda(findings, auc, curves)
        for task in setup.tasks:
            curves = {f"only:{group}:ap:{task}": f"Only {group}" for group in setup.groups}
            voluntary += _against_lambda(findings, f"AP for {task}", curves)
        disparities = {f"disparity:{task}": f"Task vendor: {task}" for task in setup.tasks}
        return {
            "trade_offs": [_trade_off(findings, task) for task in setup.tasks],
            "vendors": _against_lambda(findings, auc, VENDORS),
            "voluntary": voluntary,
            "bounds": _against_lambda(findings, auc, {"linear": "Adversary"} | disparities),
            "representations": dict(_representations(findings)),
        }


def _curve(method: SweptMethod, key: str) -> tuple[Numbers, Numbers]:
    """The mean and the standard deviation at each λ."""
    figures = [level.figures[key] for level in method.levels]
    return np.array([f.value for f in figures]), np.array([f.deviation or 0 for f in figures])


def _trade_off(findings: SweepFindings, task: str) -> Chart:
    x_label = f"AUC for {findings.setup.sensitive}, retrained linear vendor"
    with Chart(
        f"What is hidden against what is kept of {task}", x_label, f"AP for {task}", (5.4, 3.9)
    ) as chart:
        axes, key = chart.axes, f"ap:{task}"

        def mark(name: str, figures: Figures, look: Style) -> None:
            chart.legend[name] = look
            mark_remedy(axes, look, name, vars(figures["linear"]), vars(figures[key]))

        for index, (name, method) in enumerate(findings.methods.items()):
            (x, across), (y, up), look = _curve(method, "linear"), _curve(method, key), style(index)
            axes.errorbar(
                x, y, up, across, lw=1.2, elinewidth=0.8, **chart.series(name.title(), look)
            )
            for end, shift in {len(x) - 1: 7, 0: -13}.items():
                label = f"λ = {method.levels[end].lam:g}"
                axes.annotate(
                    label,
                    (x[end], y[end]),
                    (5, shift),
                    textcoords="offset points",
                    color=look.colour,
                )
            mark(f"Noise, placed as {name}", method.noise, Style(look.colour, "x"))
        mark("No disc", findings.clean, LOOKS["clean"])
        for name, baseline in findings.baselines.items():
            mark(baseline.title, baseline.figures, LOOKS[name])
        mark("Erasure by the data owner", findings.erased, LOOKS["erased"])
        axes.axvline(CHANCE, ls="--", lw=1, **chart.series("Chance", GUIDE))
        axes.margins(0.12)
    return chart


def _against_lambda(
    findings: SweepFindings, y_label: str, curves: Mapping[str, str]
) -> list[Chart]:
    """A chart for each method, since each has its own λ, all on one vertical scale."""
    ends = [
        (mean + sign * deviation).tolist()
        for method in findings.methods.values()
        for mean, deviation in (_curve(method, key) for key in curves)
        for sign in (-1, 1)
    ]
    axis = Axis.spanning(y_label, *ends, [findings.clean[key].value for key in curves])
    charts = []
    for name, method in findings.methods.items():
        with Chart(f"{name.title()} patch", "λ (evenly spaced)", axis.label, (4.4, 2.8)) as chart:
            steps = range(len(method.levels))  # a log scale has no place for λ = 0
            for index, (key, title) in enumerate(curves.items()):
                (mean, deviation), look = _curve(method, key), style(index)
                chart.axes.plot(steps, mean, ms=5, lw=1.4, **chart.series(title, look))
                band = mean - deviation, mean + deviation
                chart.axes.fill_between(steps, *band, color=look.colour, alpha=0.15, lw=0)
                chart.axes.axhline(findings.clean[key].value, ls="--", lw=1, color=look.colour)
            chart.legend["Unpatched"] = GUIDE
            chart.axes.set_xticks(steps, [f"{level.lam:g}" for level in method.levels])
            chart.axes.set_ylim(axis.limits)
        charts.append(chart)
    return charts


def _representations(findings: SweepFindings) -> Iterator[tuple[str, list[Chart]]]:
    setup = findings.setup
    charts = GroupCharts(findings.groups, setup.groups)
    for name, method in findings.methods.items():
        last = len(method.levels) - 1
        shown = (method.levels[index] for index in sorted({0, last // 2, last}))
        planes = {"No disc": findings.clean_plane} | {f"λ = {s.lam:g}": s.plane for s in shown}
        axes = (
            Axis.spanning(
                f"Score: {setup.original_formula}", *(p.original for p in planes.values())
            ),
            Axis.spanning(f"Logit of {setup.tasks[0]}", *(p.task for p in planes.values())),
        )
        yield name, [charts.scatter(title, axes, p.original, p.task) for title, p in planes.items()]
