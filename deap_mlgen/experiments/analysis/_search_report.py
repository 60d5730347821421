"""The report on searches."""

import pandas as pd

from ...plots import off_screen, plot_ecdf
from ._iohanalyzer import FOLDER, iohprofiler_files
from ._report import Report, best_of, csv_text, rounded
from ._searches import SearchComparison, expected_evaluations

_COUNTS = ("evaluations_to_target", "expected_evaluations")
_STYLES = {"success_rate": ".0%", **dict.fromkeys(_COUNTS, ",.0f")}


def search_tables(comparison: SearchComparison) -> list[pd.DataFrame]:
    """Return the summary and any tests, as text."""
    return [rounded(comparison.summary, _STYLES), *[rounded(comparison.tests)] * (not comparison.tests.empty)]


def report_searches(report: Report, comparison: SearchComparison, points: pd.DataFrame) -> None:
    """`points` are the experiment's curves."""
    for note in comparison.notes:
        report.say(f"Warning: {note}.")
    summary, *tests = search_tables(comparison)
    # The median cost of the successes alone would favour a search that seldom succeeds.
    judged = ["success_rate", "expected_evaluations", *set(comparison.criteria) - {"evaluations_to_target"}]
    best = best_of(comparison.summary[judged], [1] + [-1] * (len(judged) - 1))
    report.heading(f"Searches, on a budget of {comparison.budget:,} evaluations")
    report.table("table-searches", comparison.summary, summary, best)
    if tests:
        report.heading("Wilcoxon tests, on the same problems")
        report.table("table-wilcoxon", comparison.tests, tests[0])
    report.heading("Convergence")
    with off_screen():
        figure = comparison.plot().figure
    report.figure("figure-convergence", figure, "The median best loss, and the middle half of the searches.")
    if comparison.runs["stops_on_target"].any():
        _report_running_times(report, comparison)
    report.attach(iohprofiler_files(comparison.runs, points))
    report.heading("IOHanalyzer")
    report.say(
        f"The folder {FOLDER} has every run's loss in IOHprofiler's format. That format needs a line for the first "
        "evaluation, before any loss is known, so that line holds the worst loss with which a run of the setting began."
    )


def _report_running_times(report: Report, comparison: SearchComparison) -> None:
    runs = comparison.runs[comparison.runs["stops_on_target"]]
    report.heading("Evaluations to target")
    with off_screen():
        figure = plot_ecdf(runs, budget=comparison.budget).figure
    report.figure("figure-ecdf", figure, "The share of the runs that were on target by each evaluation (ECDF).")
    report.attach({"figure-ecdf.csv": csv_text(comparison.ecdf)})
    report.say(
        "The expected running time (ERT): all evaluations over the number of successes, or a dash if there is none."
    )
    values = expected_evaluations(runs, ["setting", "search"])
    wide = values.unstack().reindex(index=runs["setting"].unique(), columns=runs["search"].unique())
    shown = rounded(wide, dict.fromkeys(wide, ",.0f"))
    shown.insert(0, "", wide.index)
    report.table("table-ert", values.reset_index(), shown, best_of(wide, -1, across=True))
