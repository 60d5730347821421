"""The tables, tests and figures of Luaces et al."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...evaluation import MIN_WILCOXON_DATASETS, wilcoxon
from ...plots import plot_learners
from ..analysis._report import Report, best_of
from ..store._results import Results
from ._published import report_measures, side_by_side, with_published

_LEARNERS = ["br", "brg", "ecc", "eccg"]
_KINDS = ["linear", "nonlinear", "conditional"]
_MEASURES = {
    "n_samples": ".0f",
    "n_features": ".0f",
    "n_labels": ".0f",
    "cardinality": ".2f",
    "dependency": ".2f",
    "density": ".2%",
}
# Sections 5.3 and 5.4: whether conditional, the noise, the numbers of labels, and the learner that was found better.
_TESTS = [
    (False, (0, 0.01), (10, 200), "brg"),
    (True, (0,), (10, 50), "eccg"),
    (True, (0,), (75, 100), "neither"),
    (True, (0,), (150, 200), "brg"),
    (True, (0.01,), (10, 75), "eccg"),
    (True, (0.01,), (100, 200), "neither"),
]


def add_to_report(report: Report, parts: Mapping[str, Results]) -> None:
    if "table1" in parts:
        report.section("Table 1: real datasets")
        report_measures(report, parts["table1"].table, "luaces-table1", _MEASURES)
    _report_targets(report, _joined(parts, "table2"))
    for recipe, rows in _joined(parts, "learners").groupby("recipe", sort=False):
        _report_scores(report, recipe, rows)
        _report_tests(report, recipe, rows)
        _report_figures(report, recipe, rows)


def _joined(parts: Mapping[str, Results], prefix: str) -> pd.DataFrame:
    table = pd.concat([results.table for name, results in parts.items() if name.startswith(prefix)])
    kinds = np.where(table["conditional"], "conditional", np.where(table["n_faces"] == 1, "linear", "nonlinear"))
    return table.assign(kind=kinds)


def _in_kind_order(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("kind", key=lambda kinds: kinds.map(_KINDS.index), kind="stable", ignore_index=True)


def _report_targets(report: Report, rows: pd.DataFrame) -> None:
    report.section(
        "Table 2: the measures reached",
        "The mean cardinality / dependency of the training sets. The long recipe has 9 of the 45 pairs of targets.",
    )
    table = rows.groupby(["recipe", "kind", "n_labels"], as_index=False).agg(
        n_datasets=("dataset_id", "size"),
        target_cardinality=("cardinality", "mean"),
        target_dependency=("dependency", "mean"),
        cardinality=("train_cardinality", "mean"),
        dependency=("train_dependency", "mean"),
        converged=("converged", "sum"),
    )
    table = _in_kind_order(with_published(table, "luaces-table2", ["kind", "n_labels"]))

    def pairs(part: pd.DataFrame, prefix: str = "") -> list[str]:
        return [f"{a:.2f} / {b:.2f}" for a, b in part[[prefix + "cardinality", prefix + "dependency"]].to_numpy()]

    first = table.drop_duplicates(["kind", "n_labels"])
    shown = first[["kind", "n_labels", "n_datasets"]].assign(
        target=pairs(first, "target_"), published=pairs(first, "published_")
    )
    for recipe, part in table.groupby("recipe"):
        shown[f"{recipe} recipe"] = pairs(part)
    report.table("table-2", table, shown)
    for recipe, hits in rows.groupby("recipe")["converged"]:
        report.say(f"The {recipe} recipe is on target on all three splits for {hits.sum()} of {len(hits)}.")


def _report_scores(report: Report, recipe: str, rows: pd.DataFrame) -> None:
    keys = ["kind", "noise", "n_labels"]
    means = 100 * rows.pivot_table("micro_f1", keys, "learner").reindex(columns=_LEARNERS)
    means["n_datasets"] = rows.groupby(keys)["dataset_id"].nunique()
    means = _in_kind_order(with_published(means.reset_index(), "luaces-tables3-4", keys))
    for number, table in means.groupby(np.where(means["kind"] == "conditional", 4, 3)):
        report.section(f"Table {number}, {recipe} recipe: micro-F1 in percent")
        shown = side_by_side(table, [*keys, "n_datasets"], dict.fromkeys(_LEARNERS, ".2f"))
        report.table(f"table-{number}-{recipe}", table, shown, best_of(table[_LEARNERS], 1, axis=1))


def _report_tests(report: Report, recipe: str, rows: pd.DataFrame) -> None:
    report.section(
        f"Wilcoxon tests, {recipe} recipe: eccg against brg",
        f"A learner is called better at p <= 0.05. A test needs {MIN_WILCOXON_DATASETS} datasets. As in the paper, "
        "those that missed their targets are taken as they are.",
    )
    report.table(f"table-wilcoxon-{recipe}", pd.DataFrame(_tests(rows.query("learner in ('brg', 'eccg')"))))


def _tests(rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for conditional, noises, (fewest, most), found in _TESTS:
        chosen = (rows["conditional"] == conditional) & rows["noise"].isin(noises)
        part = rows[chosen & rows["n_labels"].between(fewest, most)]
        if len(part):  # a sample may cover less than the paper's range
            fewest, most = part["n_labels"].agg(["min", "max"])
        entry = {
            "kind": "conditional" if conditional else "unconditional",
            "noise": " and ".join(map(str, noises)),
            "n_labels": f"{fewest} to {most}" if fewest < most else str(most),
            "n_datasets": part["dataset_id"].nunique(),
            "wins_ties_losses": None,
            "p_value": None,
            "better": "too few datasets",
            "published_better": found,
        }
        if entry["n_datasets"] >= MIN_WILCOXON_DATASETS:
            test = wilcoxon(part, control="brg").iloc[0]
            tally = "{wins}-{ties}-{losses}".format_map(test)
            entry.update(wins_ties_losses=tally, p_value=test["p_value"], better=test["better"] or "neither")
        yield entry


def _report_figures(report: Report, recipe: str, rows: pd.DataFrame) -> None:
    panels = rows.groupby(np.where(rows["conditional"], "Figure 3: conditional", "Figure 2: unconditional"))
    figure = Figure(figsize=(6 * len(panels), 4.8), layout="compressed")
    for number, (title, part) in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number)
        plot_learners(part.drop(columns="converged"), "brg", "eccg", color_by="n_labels", ax=axes)  # misses count too
        axes.title.set_text(f"{title}, {axes.get_title()}")
    report.section(f"Figures 2 and 3, {recipe} recipe")
    report.figure(
        f"figure-2-3-{recipe}", figure, "A point for each dataset. Above the diagonal, the chains did better."
    )
