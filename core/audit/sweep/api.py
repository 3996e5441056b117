"""`sweep_patches`, which `briarpatch sweep` calls."""

from briarpatch.audit.sweep.findings import SweepForecast
from briarpatch.audit.sweep.grid import plan_grid
from briarpatch.audit.sweep.options import SweepOptions
from briarpatch.audit.sweep.page import SweepReport
from briarpatch.audit.sweep.runs import Runs
from briarpatch.audit.sweep.sweep import Sweep
from briarpatch.options import takes_options
from briarpatch.progress import announce
from briarpatch.report import prepare_folder
from briarpatch.tables.labels import read_labels
from briarpatch.tables.reading import TableSource

__all__ = ["SweepForecast", "SweepReport", "sweep_patches"]


@takes_options
def sweep_patches(
    labels: TableSource, test: TableSource, *, options: SweepOptions
) -> SweepReport | SweepForecast:
    """Train patches on `labels` over a range of λ, try each on `test`, and report in `output`.

    `lambdas` maps a method's name to its values. A sweep that was stopped is continued.
    A dry run returns only the forecast.
    """
    wanted = plan_grid(options)
    hidden, also_hidden = wanted[0].order_attributes(options.sensitive)
    learnt, tried = (read_labels(t, hidden, options.tasks, options.images) for t in (labels, test))
    prepare_folder(options.output)
    sweep = Sweep(Runs.prepare(wanted, learnt, tried, also_hidden, options), tried, wanted)
    forecast = sweep.forecast()
    announce(str(forecast))
    if options.dry_run:
        return forecast
    sweep.finish(options.cluster, options.workers)
    report = SweepReport(sweep.measure())
    report.save(options.output)
    return report
