"""What the report on learners holds."""

import re
import warnings

import pandas as pd
from numpy.typing import ArrayLike

from ...evaluation import direction, find_score
from ...plots import off_screen
from ..store._results import Results
from ._learners import LearnerComparison, by_problem, complete_part, learner_runs
from ._paired import PairedDifferences
from ._report import Report, best_of, csv_text, formatted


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
    if comparison.paired and len(comparison.paired.trends):
        lines.append(f"Along each setting, the control is {comparison.paired.control}.")
    return lines


@off_screen()
def report_learners(report: Report, comparison: LearnerComparison, results: Results) -> None:
    score, paired = comparison.score, comparison.paired
    add_ranks(report, comparison)
    if paired:
        _add_factors(report, paired)
    runs = complete_part(comparison.runs, score)
    if len(runs):
        report.section(
            f"{score} for each file or setting",
            "Generated datasets have the mean and the standard deviation over their repeats.",
        )
        moments = _moments(runs, ["setting", "learner"], score)
        _add_means(report, "table-datasets", moments, direction(score, comparison.higher_is_better))
    add_every_score(report, comparison, results.table, results.higher_is_better)


def add_ranks(report: Report, comparison: LearnerComparison) -> None:
    summary, sign = comparison.summary, direction(comparison.score, comparison.higher_is_better)
    report.say(*map("Warning: {}.".format, comparison.notes))
    report.section("Means and ranks", *describe_learners(comparison), "The best is in bold.")
    report.table("table-learners", summary, best=best_of(summary[["mean", "mean_rank"]], [sign, -1]))
    if len(comparison.tests):
        report.section(
            "Tests", f"Each pair has Wilcoxon's test with Holm's correction, at the level {comparison.alpha:g}."
        )
        report.table("table-post-hoc", comparison.tests)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the comparison has given them
            figure = comparison.plot().figure
        report.figure("figure-critical-difference", figure, "Mean ranks. Bars come from the tests of all pairs.")


def _add_factors(report: Report, paired: PairedDifferences) -> None:
    report.section("Along each setting")
    report.figure("figure-means", paired.plot(means=True)[0].figure, f"The mean {paired.score} over the problems.")
    if len(paired.trends):
        add_verdicts(report, paired)
        for factor, rows in paired.table.groupby("factor", sort=False):
            name = re.sub(r"\W", "_", factor)  # a target may have any name
            report.section(f"{paired.score} by {factor}")
            report.figure(f"figure-{name}", paired.plot(factor)[0].figure, describe_differences(paired))
            report.table(f"table-{name}", rows.drop(columns="factor"))


def describe_differences(paired: PairedDifferences) -> str:
    return (
        f"The difference in {paired.score} from {paired.control} on the same datasets, as a mean over independent "
        f"problems. The {paired.table['low'].count()} intervals of this report hold together at "
        f"{100 - 100 * paired.alpha:g}% (Student's t, with Bonferroni's correction). A filled mark is told apart from "
        f"{paired.control}."
    )


def add_verdicts(report: Report, paired: PairedDifferences) -> None:
    report.files["table-trends.csv"] = csv_text(paired.trends)
    report.say(
        f"The levels at which a learner is ahead of {paired.control}, behind it, or not told apart from it. A trend is "
        "a t test of the difference's slope over the order of the levels, with Holm's correction over the table."
    )
    report.table("table-verdicts", paired.verdicts)


def add_every_score(
    report: Report, comparison: LearnerComparison, table: pd.DataFrame, directions: dict[str, bool]
) -> None:
    directions = directions | {comparison.score: comparison.higher_is_better}
    scores = [name for name in table if name in directions or find_score(name.removesuffix("_regret"))]
    runs = learner_runs(table[table["dataset_id"].isin(comparison.runs["dataset_id"])], scores)
    parts = {}
    for score in scores:
        known = runs[runs.groupby("dataset_id")[score].transform("count") > 0]  # only some variants have a regret
        parts[score] = _moments(complete_part(by_problem(known, score), score), ["learner"], score)
    moments = pd.concat(parts, names=["score"])
    signs = [[direction(score, directions.get(score))] for score in moments.index.unique("score")]
    report.section("Every score", "The mean and the standard deviation over the problems.")
    _add_means(report, "table-scores", moments, signs)


def _moments(runs: pd.DataFrame, by: list[str], score: str) -> pd.DataFrame:
    return runs.groupby(by, sort=False)[score].agg(n="size", mean="mean", std="std")


def _add_means(report: Report, name: str, moments: pd.DataFrame, signs: ArrayLike) -> None:
    texts = formatted(moments["mean"], ".4f") + " ± " + formatted(moments["std"], ".4f")
    report.wide_table(name, moments, moments["mean"], texts.str.removesuffix(" ± -"), signs)
