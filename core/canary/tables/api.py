"""Test your own synthesizer: plant canaries in a table, then score what it makes of them."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from briarpatch.arguments import checked_path
from briarpatch.canary.tables.charts import replay_curve
from briarpatch.canary.tables.findings import Design, Scoring
from briarpatch.canary.tables.options import PlantOptions, ScoreOptions
from briarpatch.canary.tables.plan import PLANTED, PLANTED_PARQUET, Planting, folder_of
from briarpatch.canary.tables.planting import plant, read_real_table
from briarpatch.canary.tables.scoring import Examination
from briarpatch.canary.verdict import TEMPLATES, Verdict
from briarpatch.errors import BriarPatchError
from briarpatch.options import takes_options
from briarpatch.progress import stage
from briarpatch.report import Report, ReportFormat, prepare_folder
from briarpatch.tables.reading import TableSource

__all__ = ["CanaryReport", "PlantedCanaries", "plant_canaries", "score_canaries"]


@dataclass(frozen=True)
class PlantedCanaries:
    """What `plant_canaries` wrote. Train the synthesizer on `table`, and on nothing else."""

    folder: Path
    warnings: list[str]
    _planting: Planting = field(repr=False)

    @property
    def table(self) -> Path:
        """Parquet if the input was, and CSV otherwise."""
        return self.folder / (PLANTED_PARQUET if self._planting.table.layout else PLANTED)

    def to_dict(self) -> dict[str, Any]:
        """The type of each column and the counts of what was planted, but no secret."""
        plan, header = self._planting.plan, self._planting.table.header
        secrets = sum(canary.copies > 0 for canary in plan.canaries)
        rows = sum(canary.planted for canary in plan.canary_rows)
        return {
            "planted": str(self.table),
            "warnings": self.warnings,
            "setup": msgspec.to_builtins(Design.of(self._planting)),
            "secrets": secrets,
            "canary_rows": rows,
            "controls": len(plan.canaries) + len(plan.canary_rows) - secrets - rows,
            "without_secrets": [header[column] for column in plan.without_secrets],
        }

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the plan and the planted table into another folder, and return the table's path."""
        self._planting.save(folder := checked_path("folder", folder))
        return folder / self.table.name

    def summary(self) -> list[str]:
        """What `to_dict` holds, as sentences."""
        facts, setup = self.to_dict(), Design.of(self._planting)
        lines = [
            f"{kind.capitalize()} columns: {', '.join(map(repr, names))}."
            for kind, names in setup.columns_by_type.items()
        ]
        lines += [
            f"{name!r} has too few unseen values for secrets, so canary rows test it."
            for name in facts["without_secrets"]
        ]
        return [
            *lines,
            f"Planted {facts['secrets']:,} secrets and {facts['canary_rows']:,} canary rows: "
            f"{setup.added_rows:,} rows among {setup.real_rows:,} others. "
            f"Kept {facts['controls']:,} as controls.",
            f"Kept back {setup.kept_back_rows:,} real rows."
            if setup.kept_back_rows
            else "No real rows were kept back. With `holdout=0.2`, more attacks can be tried.",
            f"Train your synthesizer on {self.table}, never on plan.json.",
        ]

    def _repr_html_(self) -> str:
        lines = [f"Warning: {warning}" for warning in self.warnings] + self.summary()
        return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


class CanaryReport(Report[Scoring]):
    """What `score_canaries` found. It holds real rows only with `show_rows=True`."""

    FORMAT = ReportFormat("canary score", 1, TEMPLATES / "score.html")

    @property
    def verdict(self) -> Verdict:
        """Equal to "leak", "inconclusive" or "no leak found"."""
        return self.findings.verdict

    def __repr__(self) -> str:
        return f"<CanaryReport: {self.findings.headline}>"

    def _draw(self) -> Mapping[str, object]:
        replays = self.findings.replays
        columns = dict.fromkeys(group.column for group in replays.batches)
        return {"curves": [replay_curve({"Synthetic": replays}, column) for column in columns]}


@takes_options
def plant_canaries(table: TableSource, *, options: PlantOptions) -> PlantedCanaries:
    """Add canaries to `table`, a CSV or Parquet file or a DataFrame, and write them to `output`."""
    folder = options.output
    real, warnings = read_real_table(table, [folder / PLANTED, folder / PLANTED_PARQUET])
    with stage("Planting"):
        planting = plant(real, options, holdout=options.holdout)
        planting.save(folder)
    return PlantedCanaries(folder, warnings + planting.warnings, planting)


@takes_options
def score_canaries(
    plan: "str | PathLike[str] | PlantedCanaries",
    synthetic: "TableSource | Sequence[TableSource]",
    *,
    options: ScoreOptions,
) -> CanaryReport:
    """Attack one synthetic table, or a list of them that are each one trial.

    `plan` is what `plant_canaries` returned, its folder, or the plan.json in it. The report is
    written only if `output` names a folder.
    """
    sources: list[Any] = list(synthetic) if isinstance(synthetic, list | tuple) else [synthetic]
    if not sources:
        raise BriarPatchError("There is no synthetic table to score")
    with stage("Reading the plan"):
        planting = _planting_of(plan).with_types(options.types or {})
    if options.output:
        prepare_folder(options.output)
    examination = Examination(planting, sources, rare_only=options.rare_only)
    report = CanaryReport(examination.findings(show_rows=options.show_rows))
    if options.output:
        report.save(options.output)
    return report


def _planting_of(plan: "str | PathLike[str] | PlantedCanaries") -> Planting:
    if isinstance(plan, PlantedCanaries):
        return plan._planting
    return Planting.load(folder_of(checked_path("plan", plan)))
