"""The tables and figures of Charte et al."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...evaluation import pearson
from ..analysis._report import Report, best_of
from ..store._results import Results
from ._published import beside, published, report_measures, with_published

_MEASURES = {"tcs": ".3f", **dict.fromkeys(("n_features", "n_labels", "n_labelsets"), ".0f")}
_SCORES = ["example_accuracy", "example_precision", "example_recall"]
_MACRO = ["macro_precision", "macro_recall"]
_LEARNERS = ["br-tree", "lp", "mlknn"]
_SPLITTERS = ["random", "stratified"]
_FOLD_COLUMNS = ["dataset", "splitter", "n_splits", "fold", "problem_cases"]


def add_to_report(report: Report, parts: Mapping[str, Results]) -> None:
    report.heading("Table 1: complexity scores")
    report_measures(report, parts["table1"].table, "charte-table1", _MEASURES)
    evaluated = [results for name, results in parts.items() if name != "table1"]
    if not evaluated:
        report.say("None of the datasets that the learners run on is present.")
        return
    rows = pd.concat([results.table for results in evaluated], ignore_index=True)
    # The paper does not say which of its two samplings Table 2 uses, so this takes their mean.
    means = rows.groupby(["dataset", "learner"], as_index=False)[["tcs", *_SCORES]].mean().sort_values("tcs")
    of_paper = published("charte-table3")["dataset"]
    _report_correlations(report, means, means[means["dataset"].isin(of_paper)])
    _report_scores_by_complexity(report, means, set(of_paper))
    if len(rows := rows[rows["dataset"].isin(of_paper)]):
        _report_samplings(report, rows)
        folds = pd.concat([results.fold_reports().reindex(columns=_FOLD_COLUMNS) for results in evaluated])
        folds["dataset"] = folds["dataset"].str.lower()
        _report_problem_cases(report, folds[folds["dataset"].isin(of_paper) & folds["n_splits"].notna()])


def _report_correlations(report: Report, every: pd.DataFrame, of_paper: pd.DataFrame) -> None:
    report.heading("Table 2: Pearson's correlation of each score with TCS")
    for name, means in (("table-2", of_paper), ("table-2-wider", every)):
        datasets = list(means["dataset"].unique())
        if name != "table-2" and len(means) == len(of_paper):
            continue
        if len(datasets) < 3:
            report.say(f"A correlation needs three datasets, and there are {len(datasets)}.")
            continue
        tests = {
            score: pearson(means, score, measure="tcs", pair_by="dataset").set_index("learner") for score in _SCORES
        }
        table = pd.DataFrame({score: test["r"] for score, test in tests.items()}).sort_index().reset_index()
        table = with_published(table, "charte-table2", ["learner"])
        report.say(f"On {', '.join(datasets)}:")
        report.table(name, table, table[["learner"]].assign(**{each: beside(table, each, ".2f") for each in _SCORES}))


def _report_scores_by_complexity(report: Report, means: pd.DataFrame, of_paper: set[str]) -> None:
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    for number, (axes, learner) in enumerate(zip(figure.subplots(1, 3, sharey=True), _LEARNERS, strict=True), 1):
        part = means[means["learner"] == learner].reset_index(drop=True)
        joined = part["dataset"].isin(of_paper)
        for score, marker in zip(_SCORES, "os^", strict=True):
            (line,) = axes.plot(part[score][joined], marker=marker, label=score.removeprefix("example_"))
            axes.plot(part[score][~joined], marker, color=line.get_color(), fillstyle="none")
        names = [f"{dataset} ({tcs:.1f})" for dataset, tcs in part[["dataset", "tcs"]].itertuples(index=False)]
        axes.set_xticks(part.index, names, rotation=35, ha="right")
        axes.set(ylim=(0, 1.03), title=f"Figure {number}: {learner}")
    figure.axes[0].legend(loc="lower left")
    report.heading("Figures 1 to 3: scores by complexity")
    report.figure(
        "figure-1-3", figure, "Datasets in the order of their TCS. Hollow marks are those the paper leaves out."
    )


def _report_samplings(report: Report, rows: pd.DataFrame) -> None:
    report.heading("Table 3: random against stratified sampling")
    keys = ["dataset", "learner", "splitter"]
    table = with_published(rows[[*keys, "n_splits", "test_size", *_MACRO]].sort_values(keys), "charte-table3", keys)
    by_splitter = {splitter: table[table["splitter"] == splitter].reset_index() for splitter in _SPLITTERS}
    shown = by_splitter["random"][["dataset", "learner"]].assign(
        folds=[f"{count:.0f}" if count > 1 else "one hold-out" for count in by_splitter["random"]["n_splits"]],
        **{f"{score}, {name}": beside(part, score, ".4f") for score in _MACRO for name, part in by_splitter.items()},
    )
    pairs = [{f"{score}, {name}": part[score] for name, part in by_splitter.items()} for score in _MACRO]
    best = pd.concat([best_of(pd.DataFrame(pair), 1, across=True) for pair in pairs], axis="columns")
    report.table("table-3", table, shown, best)
    gains = (by_splitter["stratified"][_MACRO] - by_splitter["random"][_MACRO]).to_numpy()
    report.say(
        f"Stratified sampling is ahead in {(gains > 0).sum()} of {gains.size} cells, "
        f"and behind in {(gains < 0).sum()}. The median gap is {np.nanmedian(np.abs(gains)):.4f}."
    )


def _report_problem_cases(report: Report, folds: pd.DataFrame) -> None:
    datasets = list(folds["dataset"].unique())
    figure = Figure(figsize=(1 + 2.8 * len(datasets), 3.2), layout="constrained")
    for axes, dataset in zip(figure.subplots(1, len(datasets), squeeze=False)[0], datasets, strict=True):
        for shift, splitter in zip((-0.2, 0.2), _SPLITTERS, strict=True):
            part = folds[(folds["dataset"] == dataset) & (folds["splitter"] == splitter)]
            axes.bar(part["fold"] + 1 + shift, part["problem_cases"], 0.4, label=splitter)
        axes.set(title=dataset, xlabel="fold", xticks=part["fold"] + 1, ylim=(0, max(1, axes.get_ylim()[1])))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.axes[0].set_ylabel("problem cases")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    report.heading("Figure 4: problem cases")
    report.figure("figure-4", figure, "The labels with one test row or none, in each fold.")
    totals = folds.pivot_table("problem_cases", "dataset", "splitter", "sum", sort=False).astype(int).reset_index()
    report.say("Summed over the folds:")
    report.table("table-problem-cases", folds, totals)
