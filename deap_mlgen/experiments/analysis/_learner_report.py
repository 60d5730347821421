"""What the report on learners holds."""

import warnings

import pandas as pd

from ...evaluation import direction, find_score
from ...plots import off_screen
from ..store._results import Results
from ._learners import LearnerComparison, by_problem, complete_part, learner_runs
from ._paired_report import add_factors
from ._report import Report, best_of


def describe_learners(comparison: LearnerComparison) -> list[str]:
    """Return a heading, and what the tests rest on."""
    test = comparison.friedman
    lines = [f"Learners by {comparison.score}, where {'more' if comparison.higher_is_better else 'less'} is better."]
    n_datasets, n_problems = comparison.runs[["dataset_id", "problem"]].nunique()
    if n_problems < n_datasets:
        lines.append(
            f"The {n_datasets} datasets are variants of {n_problems} problems, each of which counts as one. Its score "
            "is the mean over its variants, so a large gap on a few of those can decide the ranks and the tests."
        )
    if test:
        lines.append(f"{test.heading}.")
    return lines


@off_screen()
def report_learners(report: Report, comparison: LearnerComparison, results: Results) -> None:
    score, higher_is_better, runs = comparison.score, comparison.higher_is_better, comparison.runs
    add_ranks(report, comparison)
    if len(comparison.tests):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the comparison has given them
            figure = comparison.plot().figure
        report.figure("figure-critical-difference", figure, "Mean ranks. Bars come from the tests of all pairs.")
    if comparison.paired:
        add_factors(report, comparison.paired)
    moments = _moments(complete_part(runs, score), ["setting", "learner"], score)
    if len(moments):
        report.section(
            f"{score} for each file or setting",
            "Generated datasets have the mean and the standard deviation over their repeats.",
        )
        report.wide_table("table-datasets", moments, ".4f", direction(score, higher_is_better))
    compared = results.table[results.table["dataset_id"].isin(runs["dataset_id"])]
    add_every_score(report, compared, results.higher_is_better | {score: higher_is_better})


def add_ranks(report: Report, comparison: LearnerComparison) -> None:
    summary = comparison.summary
    sign = direction(comparison.score, comparison.higher_is_better)
    report.say(*map("Warning: {}.".format, comparison.notes))
    report.section("Means and ranks", *describe_learners(comparison), "The best is in bold.")
    report.table("table-learners", summary, best=best_of(summary[["mean", "mean_rank"]], [sign, -1]))
    if len(comparison.tests):
        report.section(
            "Tests", f"Each pair has Wilcoxon's test with Holm's correction, at the level {comparison.alpha:g}."
        )
        report.table("table-post-hoc", comparison.tests)


def add_every_score(report: Report, table: pd.DataFrame, directions: dict[str, bool]) -> None:
    """`directions` are those of the user's own scores."""
    scores = [name for name in table if name in directions or find_score(name.removesuffix("_regret"))]
    report.section(
        "Every score",
        "The mean and the standard deviation over the problems. Each row uses only the datasets that have its score, "
        "so a regret or a score of a hierarchy may rest on other data than the rest.",
    )
    add_scores(report, "table-scores", table, {score: direction(score, directions.get(score)) for score in scores})


def add_scores(report: Report, name: str, table: pd.DataFrame, signs: dict[str, int]) -> None:
    """Add a row for each score of `signs`, over the datasets that have it: a regret may be known for only some."""
    runs = learner_runs(table, list(signs))
    parts = {}
    for score in signs:
        known = runs[runs.groupby("dataset_id")[score].transform("count") > 0]
        parts[score] = _moments(complete_part(by_problem(known, score), score), ["learner"], score)
    moments = pd.concat(parts, names=["score"])
    report.wide_table(name, moments, ".4f", [[signs[score]] for score in moments.index.unique("score")])


def _moments(runs: pd.DataFrame, by: list[str], score: str) -> pd.DataFrame:
    return runs.groupby(by, sort=False)[score].agg(mean="mean", std="std", n="size")
