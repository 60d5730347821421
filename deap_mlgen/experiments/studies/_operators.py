"""The report of an operator study."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from ..analysis._report import Report
from ..analysis._searches import SearchComparison, compare_searches
from ..store._results import Results

_STYLES = {"success_rate": ".0%", **dict.fromkeys(("evaluations_to_target", "expected_evaluations"), ",.0f")}


def add_to_report(report: Report, parts: Mapping[str, Results]) -> None:
    add_comparison(report, compare_searches(parts["searches"], control=parts["searches"].table["search"][0]))


def add_comparison(report: Report, comparison: SearchComparison) -> None:
    report.heading(f"Searches, on a budget of {comparison.budget:,} evaluations")
    for note in comparison.notes:
        report.say(f"**Warning:** {note}.")
    report.table("table-searches", comparison.summary, rounded(comparison.summary))
    report.heading("Wilcoxon tests, on the same problems")
    report.table("table-wilcoxon", comparison.tests, rounded(comparison.tests))
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    comparison.plot(figure.subplots())
    report.heading("Convergence")
    report.figure("figure-convergence", figure, "The median best loss, and the middle half of the searches.")


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as text for a reader."""

    def spell(column: pd.Series) -> list[str]:
        style = _STYLES.get(str(column.name), ".3g" if column.dtype.kind == "f" else "")
        return ["-" if pd.isna(value) else format(value, style) for value in column]

    return pd.DataFrame({name: spell(table[name]) for name in table})
