"""The audit's page."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from briarpatch.audit.findings import AuditFindings, Change, PerPhoto
from briarpatch.report import GUIDE, Axis, Chart, GroupCharts, Report, ReportFormat, style
from briarpatch.report.remedies import LOOKS, mark_remedy
from briarpatch.stats.estimates import CHANCE


@dataclass(frozen=True, repr=False)
class AuditReport(Report[AuditFindings]):
    """What `audit_patch` found: `findings` for Python, and `to_dict()` for report.json."""

    FORMAT = ReportFormat("audit", 1, Path(__file__).with_name("templates") / "audit.html")

    _pictures: list[tuple[str, str]]

    @property
    def warnings(self) -> list[str]:
        return self.findings.summary.warnings

    def __str__(self) -> str:
        """The summary, and every attack's figures."""
        summary = self.findings.summary
        rows = {attack.title: attack for attack in self.findings.attackers.values()}
        for column, found in self.findings.also.items():
            rows |= {f"{column}: {attack.title}": attack for attack in found.attackers.values()}
        width = max(map(len, rows))
        lines = [summary.headline, *summary.sentences, ""]
        lines.append(f"{'AUC':{width}}  clean  patched  95% interval")
        for title, attack in rows.items():
            patched, is_sampled = attack.patched, attack.photos != self.findings.setup.photos
            if not attack.fitted:
                lines.append(f"{title:{width}}  too few photos")
                continue
            lines.append(
                f"{title:{width}}{attack.clean.value:7.3f}{patched.value:9.3f}"
                f"  {patched.low:.2f} to {patched.high:.2f}  {attack.verdict}"
                + (f" (on {attack.photos:,} photos)" if is_sampled else "")
            )
        if pipelines := self.findings.pipelines.values():
            lines.append(f"\n{'On photos of ordinary shapes':{width}}   lost      AUC")
        for each in pipelines:
            title, auc = each.linear.title, each.linear.patched.value
            lines.append(f"{title:{width}}{each.lost.value:7.1%}{auc:9.3f}")
        return "\n".join([*lines, *(f"Not tried: {words}." for words in summary.not_tried)])

    def _draw(self) -> dict[str, object]:
        points = self.findings.points
        charts = GroupCharts(points.groups, list(self.findings.setup.groups))
        return {
            "pictures": self._pictures,
            "remedies": [_remedies(self.findings, task) for task in self.findings.tasks],
            "learning_curve": _learning_curve(self.findings),
            "representation": _representation(charts, points),
            "distributions": list(_distributions(charts, points)),
        }


def _remedies(findings: AuditFindings, task: str) -> Chart:
    x_label = f"AUC for {findings.setup.sensitive}, retrained linear vendor"
    title = f"What is hidden against what is kept of {task}"
    with Chart(title, x_label, f"AP for {task}", (5.4, 3.9)) as chart:
        for key, each in findings.comparison.remedies.items():
            chart.legend[each.title] = LOOKS[key]
            mark_remedy(chart.axes, LOOKS[key], each.title, vars(each.auc), vars(each.tasks[task]))
        chart.axes.axvline(CHANCE, ls="--", lw=1, **chart.series("Chance", GUIDE))
    return chart


def _learning_curve(findings: AuditFindings) -> Chart:
    points, y_label = findings.learning_curve.points, f"AUC for {findings.setup.sensitive}"
    counts = [point.labelled for point in points]
    curves = {
        "Patched photos": [point.patched for point in points],
        "Clean photos": [point.clean for point in points],
    }
    with Chart("The retrained linear vendor", "Labelled photos", y_label, (5.4, 3.2)) as chart:
        for index, (name, aucs) in enumerate(curves.items()):
            look = style(index)
            chart.axes.plot(counts, [auc.value for auc in aucs], **chart.series(name, look))
            band = [auc.low for auc in aucs], [auc.high for auc in aucs]
            chart.axes.fill_between(counts, *band, color=look.colour, alpha=0.15, lw=0)
        chart.axes.axhline(CHANCE, ls="--", lw=1, **chart.series("Chance", GUIDE))
        chart.axes.set_xscale("log")
        chart.axes.set_xticks(counts, [f"{count:,}" for count in counts])
        chart.axes.minorticks_off()
    return chart


def _representation(charts: GroupCharts, points: PerPhoto) -> list[Chart]:
    task, y = next(iter(points.tasks.items()))
    x, before = points.original, points.adversary.clean
    plane = _axis(f"Score: {points.original_formula}", x), _axis(f"Logit of {task}", y)
    logits = (
        Axis.spanning(f"Logit of {points.group}, clean photo", before, points.cross),
        Axis.spanning(f"Logit of {points.group}, patched photo", before, points.cross),
    )
    return [
        charts.scatter("Clean photos", plane, x.clean, y.clean),
        charts.scatter("Patched photos", plane, x.patched, y.patched),
        charts.moves("How some of them move", plane, (x.clean, y.clean), (x.patched, y.patched)),
        charts.scatter(
            "The adversary's logit, before and after", logits, before, points.cross, diagonal=True
        ),
    ]


def _distributions(charts: GroupCharts, points: PerPhoto) -> Iterator[Chart]:
    # The adversary is retrained, so its two sets of logits share no scale.
    for state, values in asdict(points.adversary).items():
        axis = Axis.spanning(f"Logit of {points.group}", values)
        yield charts.distributions(f"Adversary, {state} photos", axis, values)
    for task, logits in points.tasks.items():
        axis = _axis(f"Logit of {task}", logits)
        for state, values in asdict(logits).items():
            yield charts.distributions(f"Task vendor, {state} photos", axis, values)


def _axis(label: str, values: Change[list[float]]) -> Axis:
    return Axis.spanning(label, values.clean, values.patched)
