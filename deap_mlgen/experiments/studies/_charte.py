"""The tables and figures of Charte et al."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..analysis._report import Report
from ..store._results import Results
from ._published import beside, published, report_measures, side_by_side, with_published

_MEASURES = {"tcs": ".3f", "n_features": ".0f", "n_labels": ".0f", "n_labelsets": ".0f"}
_SCORES = ["example_accuracy", "example_precision", "example_recall"]
_MACRO = ["macro_precision", "macro_recall"]
_FOLD_COLUMNS = ["dataset", "splitter", "n_splits", "fold", "problem_cases"]


def add_to_report(report: Report, parts: Mapping[str, Results]) -> None:
    report.section("Table 1: complexity scores")
    report_measures(report, parts["table1"].table, "charte-table1", _MEASURES)
    evaluated = [results for name, results in parts.items() if name != "table1"]
    if not evaluated:
        report.say("None of the datasets that the learners run on is present.")
        return
    rows = pd.concat([results.table for results in evaluated], ignore_index=True)
    # The paper does not say which of its two samplings Table 2 uses, so this takes their mean.
    means = rows.groupby(["dataset", "learner"], as_index=False)[["tcs", *_SCORES]].mean().sort_values("tcs")
    of_paper = published("charte-table3")["dataset"]
    means["of_paper"] = means["dataset"].isin(of_paper)
    report.section("Table 2: Pearson's correlation of each score with TCS")
    _report_correlations(report, "table-2", means.query("of_paper"))
    if not means["of_paper"].all():
        _report_correlations(report, "table-2-wider", means)
    _report_scores_by_complexity(report, means)
    if means["of_paper"].any():
        _report_samplings(report, rows[rows["dataset"].isin(of_paper)])
        folds = pd.concat([results.fold_reports() for results in evaluated]).reindex(columns=_FOLD_COLUMNS)
        _report_problem_cases(report, folds[folds["dataset"].isin(of_paper)].dropna())


def _report_correlations(report: Report, name: str, means: pd.DataFrame) -> None:
    datasets = means["dataset"].unique()
    if len(datasets) < 3:
        report.say(f"A correlation needs three datasets, and there are {len(datasets)}.")
        return
    correlations = means.groupby("learner")[[*_SCORES, "tcs"]].corr().xs("tcs", level=1)
    table = with_published(correlations[_SCORES].reset_index(), "charte-table2", ["learner"])
    report.say(f"On {', '.join(datasets)}:")
    report.table(name, table, side_by_side(table, ["learner"], dict.fromkeys(_SCORES, ".2f")))


def _report_scores_by_complexity(report: Report, means: pd.DataFrame) -> None:
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    for number, (learner, rows) in enumerate(means.groupby("learner"), 1):
        axes = figure.add_subplot(1, 3, number, ylim=(0, 1.03), title=f"Figure {number}: {learner}")
        part = rows.reset_index()
        for score, marker in zip(_SCORES, "os^", strict=True):
            (line,) = axes.plot(part.query("of_paper")[score], marker=marker, label=score.removeprefix("example_"))
            axes.plot(part.query("not of_paper")[score], marker, color=line.get_color(), fillstyle="none")
        names = map("{} ({:.1f})".format, part["dataset"], part["tcs"])
        axes.set_xticks(part.index, list(names), rotation=35, ha="right")
    figure.axes[0].legend(loc="lower left")
    report.section("Figures 1 to 3: scores by complexity")
    report.figure(
        "figure-1-3", figure, "Datasets in the order of their TCS. Hollow marks are those the paper leaves out."
    )


def _report_samplings(report: Report, rows: pd.DataFrame) -> None:
    report.section("Table 3: random against stratified sampling")
    keys = ["dataset", "learner", "splitter"]
    table = with_published(rows[[*keys, "n_splits", "test_size", *_MACRO]].sort_values(keys), "charte-table3", keys)
    random, stratified = (part.reset_index() for _, part in table.groupby("splitter"))
    shown = random[["dataset", "learner"]].assign(
        folds=[f"{count:.0f}" if count > 1 else "one hold-out" for count in random["n_splits"]]
    )
    gains = stratified[_MACRO] - random[_MACRO]
    best = {}
    for score in _MACRO:
        for name, part, sign in (("random", random, -1), ("stratified", stratified, 1)):
            shown[f"{score}, {name}"] = beside(part, score, ".4f")
            best[f"{score}, {name}"] = sign * gains[score] > 0
    report.table("table-3", table, shown, pd.DataFrame(best))
    report.say(
        f"Stratified sampling is ahead in {np.count_nonzero(gains > 0)} of {gains.size} cells, "
        f"and behind in {np.count_nonzero(gains < 0)}. The median gap is {gains.abs().median(axis=None):.4f}."
    )


def _report_problem_cases(report: Report, folds: pd.DataFrame) -> None:
    datasets = folds.groupby("dataset", sort=False)
    figure = Figure(figsize=(1 + 2.8 * len(datasets), 3.2), layout="constrained")
    for number, (dataset, part) in enumerate(datasets, 1):
        axes = figure.add_subplot(1, len(datasets), number)
        cases = part.assign(fold=part["fold"] + 1).pivot_table("problem_cases", "fold", "splitter")
        top = 1.3 * max(1, cases.max(axis=None))  # with room for the legend
        cases.plot.bar(ax=axes, title=dataset, ylabel="problem cases", ylim=(0, top), rot=0, legend=number == 1)
        axes.locator_params("y", integer=True)
    report.section("Figure 4: problem cases")
    report.figure("figure-4", figure, "The labels with one test row or none, in each fold.")
    totals = folds.pivot_table("problem_cases", "dataset", "splitter", "sum", sort=False).astype(int).reset_index()
    report.say("Summed over the folds:")
    report.table("table-problem-cases", folds, totals)
