"""Operator studies: searches compared on equal budgets and the same problems."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._common.files import PathLike
from ...evolution import RECIPES
from ..store._results import ExperimentWarning, Results, load_results, target_errors
from ._settings import data_settings, describe_rows

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Searches that differ in one of these minimise different things, so their losses are not compared.
_DEFINING_THE_LOSS = ("recipe", "penalties", "gamma", "evaluate", "configure", "tolerance")
# With one of these a search may run on past its target, and when it got there is not known.
_DECIDING_THE_END = ("evaluate", "stop", "configure")
_N_POINTS = 200


@dataclass(frozen=True, eq=False)
class SearchComparison:
    """What `compare_searches` returns. An evaluation here is one of the fitness, or one move of `refine`.

    Attributes:
        budget: the `max_evals` that every search had.
        runs: a row for each search on each problem.
        summary: a row for each search, with its `success_rate`, and medians over the problems.
        tests: a row for each criterion and pair of searches, as from `evaluation.wilcoxon`.
        curves: each search's `median`, `lower` and `upper` quartile of the best loss, by the evaluations `spent`.
        notes: what limits the comparison, as the warnings gave it.
        criteria: the columns of `runs` by which these searches can be compared.
    """

    budget: int
    runs: "pd.DataFrame"
    summary: "pd.DataFrame"
    tests: "pd.DataFrame"
    curves: "pd.DataFrame"
    notes: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()

    @property
    def ecdf(self) -> "pd.DataFrame":
        """Each search's `share` of runs on target, at each number of `evaluations` at which it rises."""
        runs = self.runs[self.runs["stops_on_target"]]
        sizes = runs.groupby("search").size()
        counts = runs.groupby(["search", "evaluations_to_target"]).size().groupby("search").cumsum()
        shares = counts.div(sizes, level="search").rename_axis(["search", "evaluations"]).reset_index(name="share")
        return shares.astype({"evaluations": int})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the convergence curves on `ax`, or on a new figure's axes, and return them."""
        from ...plots import plot_median_curves

        return plot_median_curves(self.curves, ax)


def compare_searches(
    results: Results | PathLike, *, control: str | None = None, alpha: float = 0.05
) -> SearchComparison:
    """Compare the searches of an experiment, each of which met the same inputs and seeds.

    Args:
        results: an experiment's folder, or what `load_results` gave for it.
        control: a value of the column `search` to test the others against; by default all pairs are tested.
        alpha: the level at which a search is called better, after Holm's correction within a criterion.

    Raises:
        ValueError: if the budgets are absent or unequal, a search is missing, or there are too few to test.

    Warns:
        ExperimentWarning: if searches missed with budget left, all use `refine`, or their losses differ in scale.
    """
    import pandas as pd

    from ...evaluation import wilcoxon

    results = results if isinstance(results, Results) else load_results(results)
    notes: list[str] = []
    points = results.curves()
    runs, budget = _runs(results, notes)
    criteria = ["best_loss", "target_error", "evaluations_to_target"]
    losses = runs.assign(recipe=[RECIPES[name].targets_first for name in runs["recipe"]])  # the paper's share theirs
    if differing := [name for name in _DEFINING_THE_LOSS if _differ(losses, name)]:
        criteria.remove("best_loss")
        notes.append(
            f"the searches differ in {differing[0]}, so their losses are not on one scale: compare target_error"
        )
    elif points["run"].max() > 0:
        criteria.remove("best_loss")
        notes.append(
            "the loss starts afresh at each conditional stage or repair, so it is not tested: compare target_error"
        )
    if _differ(runs, "tolerance"):
        notes.append("the searches differ in tolerance, so success does not mean the same for each")
    if _differ(runs, "tolerance") or not runs["stops_on_target"].all():
        criteria.remove("evaluations_to_target")
    # A miss counts as slower than any success.
    tested = runs.fillna({"evaluations_to_target": budget + 1})
    options: dict[str, Any] = {"compare": "search", "pair_by": "problem_id", "control": control, "alpha": alpha}
    tests = {name: wilcoxon(tested, name, higher_is_better=False, **options) for name in criteria}
    shown = ["search", "problem_id", "dataset_id", "converged", "spent", "best_loss", "target_error"]
    if (twins := _is_twin(runs)).any():
        runs = runs.assign(correlation_error=_correlation_errors(results, runs))
        tests["correlation_error"] = wilcoxon(runs[twins], "correlation_error", higher_is_better=False, **options)
        shown.append("correlation_error")
    shown += ["evaluations_to_target", "stops_on_target", "setting", "n_labels", "repeat"]
    for note in notes:
        warnings.warn(note, ExperimentWarning, stacklevel=2)
    return SearchComparison(
        budget,
        runs[shown],
        _summary(runs),
        pd.concat(tests, names=["criterion"]).reset_index(0).reset_index(drop=True),
        _curves(points, budget),
        tuple(notes),
        tuple(tests),
    )


def _runs(results: Results, notes: list[str]) -> tuple["pd.DataFrame", int]:
    if "search" not in results.table:
        raise ValueError("the experiment has no searches to compare: give its spec [generate] and [search] tables")
    runs = results.table.dropna(subset="search").drop_duplicates("dataset_id").reset_index(drop=True)
    if missing := len(runs) - (runs["best_loss"].count() if "best_loss" in runs else 0):
        raise ValueError(f"{missing} of the {len(runs)} searches are pending or failed; run the experiment again")
    if runs["max_evals"].isna().any() or runs["max_evals"].nunique() > 1:
        raise ValueError("searches are compared on equal budgets: give every [search] table the same max_evals")
    budget = int(runs["max_evals"][0])
    runs = runs.assign(converged=runs["converged"].astype(bool), spent=runs["evaluations"] + runs["moves"])
    if early := (~runs["converged"] & (runs["spent"] + runs["population_size"] < budget)).sum():
        notes.append(
            f"{early} searches missed with budget left. Raise ngen; and since the paper recipe stops when the "
            "training rows are on target, give it n_validation = 0 and n_test = 0"
        )
    if runs["refine"].nunique() == 1 and str(runs["refine"][0]) != "False":
        notes.append(
            "every search uses refine, which can reach the targets alone, so the comparison says little about their "
            'operators; to compare those, set refine = false or recipe = "paper"'
        )
    stops = _stop_on_target(runs)
    return runs.assign(
        target_error=runs["dataset_id"].map(target_errors(results)),
        evaluations_to_target=runs["spent"].where(runs["converged"] & stops),
        stops_on_target=stops,
        setting=describe_rows(runs, data_settings(runs) or ["n_labels"]),
    ), budget


def _differ(runs: "pd.DataFrame", name: str) -> bool:
    """Return whether the searches of any one problem differ in this setting."""
    return runs.groupby("problem_id")[name].nunique(dropna=False).max() > 1


def _stop_on_target(runs: "pd.DataFrame") -> "pd.Series":
    own_penalty = runs["penalties"].astype(object).fillna("").astype(str).str.contains(r"\w:\w")
    runs_on = runs[list(_DECIDING_THE_END)].notna().any(axis=1) | own_penalty | _is_twin(runs)
    return runs["tolerance"].notna() & ~runs_on


def _is_twin(runs: "pd.DataFrame") -> "pd.Series":
    return runs.reindex(columns=["original"])["original"].notna()


def _correlation_errors(results: Results, runs: "pd.DataFrame") -> "pd.Series":
    train = results.measures().query("not noisy and split == 'train'").set_index("dataset_id")
    return runs["dataset_id"].map(train["correlation_error"])


def _summary(runs: "pd.DataFrame") -> "pd.DataFrame":
    searches = runs.groupby("search", sort=False)
    summary = searches.agg(
        n_runs=("converged", "size"),
        success_rate=("converged", "mean"),
        best_loss=("best_loss", "median"),
        target_error=("target_error", "median"),
        evaluations_to_target=("evaluations_to_target", "median"),
    )
    if "correlation_error" in runs:
        summary["correlation_error"] = searches["correlation_error"].median()
    return summary.assign(expected_evaluations=expected_evaluations(runs, ["search"])).reset_index()


def expected_evaluations(runs: "pd.DataFrame", by: list[str]) -> "pd.Series":
    """Return the expected running time: what one success costs if each miss is started again."""
    groups = runs[runs["stops_on_target"]].groupby(by, sort=False)
    n_successes = groups["evaluations_to_target"].count()
    return (groups["spent"].sum() / n_successes.where(n_successes > 0)).rename("expected_evaluations")


def _curves(points: "pd.DataFrame", budget: int) -> "pd.DataFrame":
    import pandas as pd

    curves = []
    for search, own in points.groupby("search", sort=False):
        runs = [run for _, run in own.groupby("dataset_id")]
        start = max(run["spent"].iloc[0] for run in runs)
        spent = np.unique(np.linspace(start, budget, _N_POINTS).round().astype(int))
        losses = [run["best_loss"].to_numpy()[np.searchsorted(run["spent"], spent, side="right") - 1] for run in runs]
        lower, median, upper = np.quantile(losses, [0.25, 0.5, 0.75], axis=0)
        curves.append(
            pd.DataFrame({"search": search, "spent": spent, "median": median, "lower": lower, "upper": upper})
        )
    return pd.concat(curves, ignore_index=True)
