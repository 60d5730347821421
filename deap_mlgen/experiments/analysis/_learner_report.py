"""What the report on learners holds."""

from contextlib import suppress

import pandas as pd
from numpy.typing import ArrayLike

from ...evaluation import direction, find_score
from ...plots import off_screen, plot_learning_curve, plot_sweep
from ..store._results import Results
from ._learners import LearnerComparison, by_problem, complete_part, learner_runs
from ._report import Report, best_of, formatted
from ._rows import column


def describe_learners(comparison: LearnerComparison) -> list[str]:
    """Return a heading, and what the tests rest on."""
    runs, test = comparison.runs, comparison.friedman
    lines = [f"Learners by {comparison.score}, where {'more' if comparison.higher_is_better else 'less'} is better."]
    n_datasets, n_problems = runs[["dataset_id", "problem"]].nunique()
    if n_problems < n_datasets:
        lines.append(f"The {n_datasets} datasets are variants of {n_problems} problems, each of which counts as one.")
    if test:
        lines.append(
            f"Friedman's test on {test.n_datasets} datasets: chi-squared {test.statistic:.2f}, p = {test.p_value:.3g}."
        )
    return lines


@off_screen()
def report_learners(report: Report, comparison: LearnerComparison, results: Results) -> None:
    summary, sign = comparison.summary, direction(comparison.score, comparison.higher_is_better)
    table = results.table[results.table["dataset_id"].isin(comparison.runs["dataset_id"])]
    report.say(*map("Warning: {}.".format, comparison.notes))
    report.section("Means and ranks", *describe_learners(comparison), "The best is in bold.")
    report.table("table-learners", summary, best=best_of(summary[["mean", "mean_rank"]], [sign, -1]))
    if len(comparison.tests):
        report.section(
            "Tests", f"Each pair has Wilcoxon's test with Holm's correction, at the level {comparison.alpha:g}."
        )
        report.table("table-post-hoc", comparison.tests)
        report.figure(
            "figure-critical-difference", comparison.plot().figure, "Mean ranks. Bars come from the tests of all pairs."
        )
    _add_sweeps(report, comparison, table)
    runs = complete_part(comparison.runs, comparison.score)
    if len(runs):
        report.section(
            f"{comparison.score} for each file or setting",
            "Generated datasets have the mean and the standard deviation over their repeats.",
        )
        _add_means(report, "table-datasets", _moments(runs, ["setting", "learner"], comparison.score), sign)
    _add_every_score(report, table, results.higher_is_better | {comparison.score: comparison.higher_is_better})


def _add_sweeps(report: Report, comparison: LearnerComparison, table: pd.DataFrame) -> None:
    """Draw the score along each setting that takes several values on one problem."""
    datasets, score = table.drop_duplicates("dataset_id").dropna(subset="seed"), comparison.score
    for name in dict.fromkeys([*column(datasets, "vary").dropna(), "n_train", "noise"]):
        if column(datasets, name).groupby(datasets["seed"]).nunique().min() > 1:
            rows = comparison.runs.merge(datasets.filter(["dataset_id", "seed", "vary", name]))
            with suppress(ValueError):  # no numbers, a missing score, or too many learners to tell apart
                axes = plot_learning_curve(rows, score) if name == "n_train" else plot_sweep(rows, name, score)
                report.section(f"{score} by {name}")
                report.figure(f"figure-{name}", axes.figure, f"Only {name} changes within a problem.")


def _add_every_score(report: Report, table: pd.DataFrame, directions: dict[str, bool]) -> None:
    scores = [name for name in table if name in directions or find_score(name.removesuffix("_regret"))]
    runs = learner_runs(table, scores)
    parts = {score: _moments(complete_part(by_problem(runs, score), score), ["learner"], score) for score in scores}
    moments = pd.concat(parts, names=["score"])
    signs = [[direction(score, directions.get(score))] for score in moments.index.unique("score")]
    report.section("Every score", "The mean and the standard deviation over the problems.")
    _add_means(report, "table-scores", moments, signs)


def _moments(runs: pd.DataFrame, by: list[str], score: str) -> pd.DataFrame:
    return runs.groupby(by, sort=False)[score].agg(n="size", mean="mean", std="std")


def _add_means(report: Report, name: str, moments: pd.DataFrame, signs: ArrayLike) -> None:
    texts = formatted(moments["mean"], ".4f") + " ± " + formatted(moments["std"], ".4f")
    report.wide_table(name, moments, moments["mean"], texts.str.removesuffix(" ± -"), signs)
