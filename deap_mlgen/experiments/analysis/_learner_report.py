"""The report on learners."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ...evaluation import direction, find_score
from ...plots import off_screen, plot_learning_curve, plot_sweep
from ._learners import LearnerComparison, complete_part, learner_runs
from ._report import Report, best_of, rounded


def learner_tables(comparison: LearnerComparison) -> list[pd.DataFrame]:
    """Return the summary and any tests, as text."""
    summary = rounded(comparison.summary, {"mean": ".4f", "std": ".4f", "mean_rank": ".2f"})
    return [summary, *[rounded(comparison.tests)] * (not comparison.tests.empty)]


def describe_friedman(comparison: LearnerComparison) -> list[str]:
    if (test := comparison.friedman) is None:
        return []
    return [f"Friedman's test on {test.n_datasets} datasets: chi-squared {test.statistic:.2f}, p = {test.p_value:.3g}."]


def report_learners(comparison: LearnerComparison, table: pd.DataFrame, directions: dict[str, bool]) -> Report:
    """`table` holds the rows of results.csv that were compared, and `directions` those of the user's own scores."""
    report, score, sign = Report("A comparison of learners"), comparison.score, 1 if comparison.higher_is_better else -1
    for note in comparison.notes:
        report.say(f"Warning: {note}.")
    summary, *tests = learner_tables(comparison)
    report.heading(f"Learners by {score}, where {'more' if sign > 0 else 'less'} is better")
    report.say("The mean and the standard deviation over the datasets. The best is in bold.")
    report.table(
        "table-learners", comparison.summary, summary, best_of(comparison.summary[["mean", "mean_rank"]], [sign, -1])
    )
    if tests:
        report.heading("Tests")
        method = f"Each pair has Wilcoxon's test with Holm's correction, at the level {comparison.alpha:g}."
        report.say(" ".join([*describe_friedman(comparison), method]))
        report.table("table-post-hoc", comparison.tests, tests[0])
        with off_screen():
            figure = comparison.plot().figure
        report.figure("figure-critical-difference", figure, "Mean ranks. Bars come from the tests of all pairs.")
    _report_sweeps(report, comparison, table)
    _report_settings(report, comparison, sign)
    _report_scores(report, table, comparison.summary["learner"].tolist(), directions | {score: sign > 0})
    return report


def _report_sweeps(report: Report, comparison: LearnerComparison, table: pd.DataFrame) -> None:
    """Draw the score along each setting that takes several values on one problem."""
    datasets, score = table.drop_duplicates("dataset_id").dropna(subset="seed"), comparison.score
    swept = datasets.reindex(columns=["vary"])["vary"].dropna().unique()
    names = [name for name in (*swept, "n_train", "noise") if name in table and table[name].dtype.kind in "iuf"]
    for name in names if comparison.runs[score].notna().all() else ():
        if datasets[name].nunique() > 1 and (datasets.groupby("seed")[name].nunique() > 1).all():
            rows = comparison.runs.merge(datasets.filter(["dataset_id", "seed", "vary", name]))
            with off_screen(), suppress(ValueError):  # too many learners to tell apart
                axes = plot_learning_curve(rows, score) if name == "n_train" else plot_sweep(rows, name, score)
                report.heading(f"{score} by {name}")
                report.figure(f"figure-{name}", axes.figure, f"Only {name} changes within a problem.")


def _report_settings(report: Report, comparison: LearnerComparison, sign: int) -> None:
    if (runs := complete_part(comparison.runs, comparison.score)).empty:
        return
    values = runs.groupby(["setting", "learner"], sort=False)[comparison.score].agg(n="size", mean="mean", std="std")
    order = {"index": runs["setting"].unique(), "columns": runs["learner"].unique()}
    means, spreads = (values[name].unstack().reindex(**order) for name in ("mean", "std"))
    report.heading(f"{comparison.score} for each file or setting")
    report.say("Generated datasets have the mean and the standard deviation over their repeats.")
    _add_wide(report, "table-datasets", values.reset_index(), means, spreads, sign)


def _report_scores(report: Report, table: pd.DataFrame, learners: list[str], directions: dict[str, bool]) -> None:
    scores = [name for name in table if name in directions or find_score(name) is not None]
    runs = learner_runs(table, scores, [])
    parts = {score: complete_part(runs, score).groupby("learner")[score] for score in scores}
    values = pd.concat(
        {score: part.agg(n="size", mean="mean", std="std") for score, part in parts.items()}, names=["score"]
    )
    means, spreads = (values[name].unstack().reindex(index=scores, columns=learners) for name in ("mean", "std"))
    signs = np.array([[direction(score, directions.get(score))] for score in scores])
    report.heading("Every score")
    report.say("The mean and the standard deviation over the datasets.")
    _add_wide(report, "table-scores", values.reset_index(), means.rename_axis("score"), spreads, signs)


def _add_wide(
    report: Report, name: str, values: pd.DataFrame, means: pd.DataFrame, spreads: pd.DataFrame, signs: object
) -> None:
    def spell(mean: float, spread: float) -> str:
        return "-" if np.isnan(mean) else f"{mean:.4f}" + ("" if np.isnan(spread) else f" ± {spread:.4f}")

    cells = np.vectorize(spell, otypes=[object])(means.to_numpy(float), spreads.to_numpy(float))
    shown = pd.DataFrame(cells, columns=means.columns)
    shown.insert(0, "", means.index)  # a heading that no learner can have
    report.table(name, values, shown, best_of(means, signs, across=True))
