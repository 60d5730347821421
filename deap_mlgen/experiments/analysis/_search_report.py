"""What the report on searches holds."""

from ...plots import off_screen, plot_ecdf
from ._iohanalyzer import FOLDER, iohprofiler_files
from ._paired_report import add_factors
from ._report import Report, best_of, csv_text
from ._searches import SearchComparison, expected_evaluations


@off_screen()
def report_searches(report: Report, comparison: SearchComparison) -> None:
    summary = comparison.summary
    report.say(*map("Warning: {}.".format, comparison.notes))
    # The median cost of the successes alone would favour a search that seldom succeeds.
    costs = ["expected_evaluations", *set(comparison.criteria) - {"evaluations_to_target"}]
    best = best_of(summary[costs], -1).join(best_of(summary[["success_rate"]], 1))
    report.section(
        f"Searches, on a budget of {comparison.budget:,} evaluations",
        "The loss and the errors are medians over all runs, and evaluations_to_target is the median of the "
        "successes. expected_evaluations (ERT) is all evaluations over the number of successes.",
    )
    report.table("table-searches", summary, best=best)
    if len(comparison.tests):
        report.section(
            "Wilcoxon tests, on the same problems",
            "p_holm is corrected over this table's pairs, within each criterion.",
        )
        report.table("table-wilcoxon", comparison.tests)
    if comparison.paired:
        add_factors(report, comparison.paired)
    report.section("Convergence")
    report.figure(
        "figure-convergence", comparison.plot().figure, "The median best loss, and the middle half of the searches."
    )
    if comparison.runs["stops_on_target"].any():
        _add_running_times(report, comparison)
    report.files |= iohprofiler_files(comparison.runs, comparison.points)
    report.section(
        "IOHanalyzer",
        f"The folder {FOLDER} has every run's loss in IOHprofiler's format. That format needs a line for the first "
        "evaluation, so where no loss is known by then, that line holds the worst starting loss of the setting's runs.",
    )


def _add_running_times(report: Report, comparison: SearchComparison) -> None:
    runs = comparison.runs.query("stops_on_target")
    report.section("Evaluations to target")
    figure = plot_ecdf(runs, budget=comparison.budget).figure
    report.figure("figure-ecdf", figure, "The share of the runs that were on target by each evaluation (ECDF).")
    report.files["figure-ecdf.csv"] = csv_text(comparison.ecdf)
    report.say(
        "The expected running time (ERT): all evaluations over the number of successes, or a dash if there is none."
    )
    values = expected_evaluations(runs, ["setting", "search"])
    report.wide_table("table-ert", values, ",.0f", -1)
