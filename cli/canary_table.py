"""`briarpatch canary table`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import briarpatch
from briarpatch.canary.synthesizer.options import ExperimentOptions
from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import DONE, print_warnings

if TYPE_CHECKING:
    from briarpatch.canary.synthesizer.findings import Experiment, SettingOutcome


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "table",
        help="test the built-in synthesizer's four settings on a table",
        description="Plant secrets, train a neural synthesizer with and without differential "
        "privacy, count the replays, and write report.html and report.json.",
    )
    parser.add_argument("table", metavar="DATA", type=Path, help="a CSV or Parquet table")
    add_flags(parser, ExperimentOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    options = options_from(args, ExperimentOptions)
    findings = briarpatch.probe_synthesizer(args.table, **vars(options)).findings
    _print_summary(findings)
    print(f"\nWrote {Path(args.output, 'report.html')} and report.json.")
    print_warnings(findings.warnings)
    return DONE


def _print_summary(findings: "Experiment") -> None:
    print(f"{findings.headline}.", *findings.summary, "", sep="\n")
    columns = [_figures(outcome) for outcome in findings.settings.values()]
    for title in columns[0]:
        print(f"{title:27}" + "".join(f"{figures[title]:>15}" for figures in columns))


def _figures(outcome: "SettingOutcome") -> dict[str, str]:
    replays, epsilon = outcome.replays, outcome.epsilon
    unbounded = "none" if outcome.noise is None else "void"
    exposures = {b.copies: b.exposure for b in reversed(replays.batches) if b.copies is not None}
    most = max(exposures)
    return {
        "": outcome.title,
        "Rare canaries": replays.verdict,
        "Quality": f"{outcome.quality.score:.1f}" if outcome.quality else "none",
        "Accuracy": f"{outcome.accuracy:.1%}",
        "Valid rows": f"{outcome.valid_share:.2%}",
        "Rows that equal a real row": f"{replays.copied_share:.1%}",
        "Maximum value (error)": f"{replays.maximum_value} ({replays.error:g})",
        f"Exposure: 0, {most} copies": f"{exposures[0]:.1f}, {exposures[most]:.1f}",
        "ε for a row": f"{epsilon.row:.3g}" if epsilon else unbounded,
        "ε for the median person": f"{epsilon.median_person:.3g}" if epsilon else unbounded,
        "ε at least, from rows": f"{replays.guessing.epsilon_at_least:.2f}",
        "ε at least, from weights": f"{outcome.guessing_from_weights.epsilon_at_least:.2f}",
    }
