"""Operator studies: searches compared on equal budgets and the same problems."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._common.files import PathLike
from ...evolution import RECIPES
from ..store._results import ExperimentWarning, Results, current_results, target_errors
from ._paired import PairedDifferences
from ._rows import column, data_settings, describe_rows, differing, problem_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Searches that differ in one of these minimise different things, so their losses are not compared.
_DEFINING_THE_LOSS = ("recipe", "penalties", "gamma", "evaluate", "configure", "tolerance")
# With one of these a search may run on past its target, and when it got there is not known.
_DECIDING_THE_END = ["evaluate", "stop", "configure", "original"]
_CRITERIA = ["best_loss", "target_error", "evaluations_to_target", "correlation_error"]
_SHOWN = ["search", "problem_id", "dataset_id", "converged", "spent", *_CRITERIA]
_SHOWN += ["stops_on_target", "setting", "n_labels", "repeat"]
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
        points: each run's `best_loss` at each improvement and at its end, by the evaluations `spent`.
        notes: what limits the comparison, as the warnings gave it.
        criteria: the columns of `runs` by which these searches can be compared.
        paired: the differences in `target_error` from the control along each setting that varies, or None.
    """

    budget: int
    runs: "pd.DataFrame"
    summary: "pd.DataFrame"
    tests: "pd.DataFrame"
    curves: "pd.DataFrame"
    points: "pd.DataFrame"
    notes: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    paired: PairedDifferences | None = None

    @property
    def ecdf(self) -> "pd.DataFrame":
        """Each search's `share` of runs on target, at each number of `evaluations` at which it rises."""
        runs = self.runs[self.runs["stops_on_target"]]
        counts = runs.groupby(["search", "evaluations_to_target"]).size().groupby("search").cumsum()
        shares = counts.div(runs.groupby("search").size(), level="search").rename_axis(["search", "evaluations"])
        return shares.reset_index(name="share").astype({"evaluations": int})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the convergence curves on `ax`, or on a new figure's axes, and return them."""
        from ...plots import plot_median_curves

        return plot_median_curves(self.curves, ax)


def compare_searches(
    results: Results | PathLike, *, control: str | None = None, alpha: float = 0.05
) -> SearchComparison:
    """Compare the searches of an experiment, each of which met the same inputs and seeds.

    In the tests, the variants of one problem count once.

    Args:
        results: an experiment's folder, or what `load_results` gave for it.
        control: a value of the column `search` to test the others against; by default all pairs are tested.
        alpha: the level at which a search is called better, after Holm's correction within a criterion.

    Raises:
        ValueError: if the budgets are absent or unequal, a search is missing, there are too few to test, or a data
            file or a module has changed since the run.

    Warns:
        ExperimentWarning: if searches missed with budget left, all use `refine`, or their losses differ in scale.
    """
    from ._differences import find_levels, paired_differences

    results = current_results(results)
    runs = _runs(results)
    points = results.curves()
    budget = int(runs["max_evals"][0])
    criteria, notes = _fair_criteria(runs, points)
    notes += _limits(runs, budget)
    # A miss counts as slower than any success.
    tested = runs.fillna({"evaluations_to_target": budget + 1})
    comparison = compare_runs(runs, tested, points, budget, criteria, notes, control=control, alpha=alpha)
    for note in notes:
        warnings.warn(note, ExperimentWarning, stacklevel=2)
    rivals = runs.assign(method=runs["search"], dataset_id=runs["problem_id"])  # searches share a problem's settings
    levels = find_levels(rivals.drop(columns="target_error"))  # which would pass for the value of a target
    return replace(comparison, paired=paired_differences(rivals, levels, "target_error", control, False, alpha))


def compare_runs(
    runs: "pd.DataFrame",
    tested: "pd.DataFrame",
    points: "pd.DataFrame",
    budget: int,
    criteria: Sequence[str],
    notes: Sequence[str] = (),
    **options: Any,
) -> SearchComparison:
    """`tested` is `runs` with a value for each miss, and the `options` are those of `wilcoxon`."""
    import pandas as pd

    from ...evaluation import wilcoxon

    tests = [
        wilcoxon(
            tested.dropna(subset=name),
            name,
            compare="search",
            pair_by="problem",
            average_over="problem_id",
            higher_is_better=False,
            **options,
        )
        for name in criteria
    ]
    return SearchComparison(
        budget,
        runs.filter(_SHOWN),
        _summary(runs),
        pd.concat(tests, keys=criteria, names=["criterion"]).reset_index(0).reset_index(drop=True),
        _curves(points, budget),
        points,
        tuple(notes),
        tuple(criteria),
    )


def _runs(results: Results) -> "pd.DataFrame":
    if "search" not in results.table:
        raise ValueError("the experiment has no searches to compare: give its spec [generate] and [search] tables")
    runs = results.table.dropna(subset="search").drop_duplicates("dataset_id", ignore_index=True)
    if column(runs, "best_loss").hasnans:
        raise ValueError("some of the searches are pending or failed; run the experiment again")
    if runs["max_evals"].hasnans or runs["max_evals"].nunique() > 1:
        raise ValueError("searches are compared on equal budgets: give every [search] table the same max_evals")
    if column(runs, "original").count():
        twins = results.measures().query("not noisy and split == 'train'")
        runs = runs.merge(twins[["dataset_id", "correlation_error"]], on="dataset_id")
    converged = runs["converged"].astype(bool)
    spent = runs["evaluations"] + runs["moves"]
    own_penalty = runs["penalties"].astype(str).str.contains(r"\w:\w", na=False)
    stops = runs["tolerance"].notna() & runs.filter(_DECIDING_THE_END).isna().all(axis=1) & ~own_penalty
    return runs.assign(
        converged=converged,
        spent=spent,
        target_error=runs["dataset_id"].map(target_errors(results)),
        evaluations_to_target=spent.where(converged & stops),
        stops_on_target=stops,
        setting=describe_rows(runs, data_settings(runs)),
        problem=problem_of(runs),
    )


def _fair_criteria(runs: "pd.DataFrame", points: "pd.DataFrame") -> tuple[list[str], list[str]]:
    """Return the columns that mean the same for every search, and why others do not."""
    criteria = ["target_error"]
    notes = []
    losses = runs.assign(recipe=[RECIPES[name].targets_first for name in runs["recipe"]])  # the paper's share theirs
    causes = differing(losses, "problem_id", _DEFINING_THE_LOSS)
    if causes:
        notes.append(f"the searches differ in {causes[0]}, so their losses are not on one scale: compare target_error")
    elif points["run"].any():
        notes.append(
            "the loss starts afresh at each conditional stage or repair, so it is not tested: compare target_error"
        )
    else:
        criteria.insert(0, "best_loss")
    if "tolerance" in causes:
        notes.append("the searches differ in tolerance, so success does not mean the same for each")
    elif runs["stops_on_target"].all():
        criteria.append("evaluations_to_target")
    if "correlation_error" in runs:
        criteria.append("correlation_error")
    return criteria, notes


def _limits(runs: "pd.DataFrame", budget: int) -> Iterator[str]:
    ended_early = ~runs["converged"] & (runs["spent"] + runs["population_size"] < budget)
    if ended_early.any():
        yield (
            f"{ended_early.sum()} searches missed with budget left. Raise ngen; and since the paper recipe stops when "
            "the training rows are on target, give it n_validation = 0 and n_test = 0"
        )
    if runs["refine"].nunique() == 1 and str(runs["refine"][0]) != "False" and not column(runs, "algorithm").count():
        yield (
            "every search uses refine, which can reach the targets alone, so the comparison says little about their "
            'operators; to compare those, set refine = false or recipe = "paper"'
        )


def _summary(runs: "pd.DataFrame") -> "pd.DataFrame":
    searches = runs.groupby("search", sort=False)
    counts = searches["converged"].agg(n_runs="size", success_rate="mean")
    medians = searches[runs.filter(_CRITERIA).columns].median()
    return counts.join([medians, expected_evaluations(runs, ["search"])]).reset_index()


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
