"""Searches on one loss, judged as in BBOB: by when they first pass each of a ladder of targets."""

from typing import TYPE_CHECKING

import numpy as np

from ._searches import SearchComparison, compare_runs

if TYPE_CHECKING:
    import pandas as pd

    from ._report import Report

# From 1,000 to 1, in BBOB's steps. The tuned loss is under 1 on target, and nowhere else.
LADDER = np.logspace(3, 0, 16)


def report_ladder(
    title: str, opening: list[str], points: "pd.DataFrame", budget: int, control: str
) -> tuple[SearchComparison, "Report"]:
    """Return the comparison, and its report, which begins with the paragraphs in `opening`.

    Args:
        points: each run's `best_loss` by the evaluations `spent`, at each improvement and at the end. A run is known
            by its `search` and `problem_id`, and has its `setting`, `repeat` and `n_labels`.
    """
    import pandas as pd

    from ...plots import off_screen, plot_critical_difference, plot_ecdf
    from ._report import Report, csv_text
    from ._search_report import report_searches

    points = points.assign(run=0, dataset_id=points["search"] + points["problem_id"])
    # A batch of evaluations may go on past the one that is on target.
    points = points[points.groupby("dataset_id")["best_loss"].shift(fill_value=np.inf) >= 1]
    runs = points.drop_duplicates("dataset_id", keep="last", ignore_index=True)
    runs = runs.assign(problem=runs["problem_id"], converged=runs["best_loss"] < 1, stops_on_target=True)
    runs["evaluations_to_target"] = runs["spent"].where(runs["converged"])
    runs["spent"] = runs["evaluations_to_target"].fillna(budget)  # or giving up on the hard ones would lower the ERT
    tested = runs.fillna({"evaluations_to_target": budget + runs["best_loss"]})
    comparison = compare_runs(runs, tested, points, budget, ["evaluations_to_target"], control=control)

    rungs = points.merge(pd.DataFrame({"target": LADDER}), how="cross")
    rungs["evaluations_to_target"] = rungs["spent"].where(rungs["best_loss"] < rungs["target"])
    keys = ["search", "setting", "repeat", "n_labels", "target"]
    passed = rungs.groupby(keys, sort=False, as_index=False)["evaluations_to_target"].min()

    report = Report(title)
    report.say(*opening)
    report.files["ladder.csv"] = csv_text(passed)
    with off_screen():
        axes = plot_critical_difference(
            tested, "evaluations_to_target", compare="search", pair_by="problem", higher_is_better=False
        )
        report.figure(
            "figure-critical-difference",
            axes.figure,
            "Each search's mean rank over the instances, by its evaluations to the target. A miss comes after every "
            "success, and misses go by their final loss. The bars are corrected over all pairs, so they may join two "
            "searches that the fewer tests below tell apart.",
        )
        report.section(
            "The ladder of targets",
            "Each run has 16 targets, which are losses from 1,000 down to 1. The first figure has all settings, and "
            "each later one those with one number of labels.",
        )
        for n_labels, part in [("all", passed), *passed.groupby("n_labels")]:
            axes = plot_ecdf(part, budget=budget)
            axes.set(ylabel="targets passed", title=f"n_labels: {n_labels}")
            report.figure(f"figure-ladder-{n_labels}", axes.figure, "The share passed by each evaluation (ECDF).")
    report_searches(report, comparison)
    return comparison, report
