"""Run the canary test on the built-in synthesizer, with and without differential privacy."""

from briarpatch.canary.synthesizer.experiment import run_experiment
from briarpatch.canary.synthesizer.options import ExperimentOptions
from briarpatch.canary.synthesizer.report import ExperimentReport
from briarpatch.options import takes_options
from briarpatch.tables.reading import TableSource

__all__ = ["ExperimentReport", "probe_synthesizer"]


@takes_options
def probe_synthesizer(table: TableSource, *, options: ExperimentOptions) -> ExperimentReport:
    """Plant secrets in `table`, train in each of `settings`, and count the secrets that return.

    The report is written only if `output` names a folder.
    """
    report = ExperimentReport(run_experiment(table, options))
    if options.output:
        report.save(options.output)
    return report
