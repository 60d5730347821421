"""A search's profile."""

import fnmatch
import os
import warnings
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from .._common.checks import check_choice, function_name
from ..evolution import ALGORITHMS
from ..experiments import SearchComparison, look_in, pickled, report_ladder, resolve_function
from ._instances import SEARCH_SUITE, Algorithm, read_definition, run_loop, run_on_instance
from ._learners import Run, read_baselines
from ._problems import citation

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..experiments import Report

_LEAST_INSTANCES = 6  # for a test


def profile_search(
    algorithm: Any, configure: Any, name: str | None, control: str | None, problems: str, run: Run
) -> tuple[SearchComparison, "Report"]:
    import pandas as pd

    stored = read_baselines(SEARCH_SUITE)
    budget = read_definition()["search"]["max_evals"]
    baselines = stored["search"].unique().tolist()
    if control is not None:
        check_choice("control", control, baselines)
    given = [each if isinstance(each, str) else function_name(each) for each in (algorithm, configure) if each]
    name = name or " with ".join(given)
    if name in baselines:
        name += " (yours)"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* missed their targets")  # as some are meant to
        results = run(suite_spec(algorithm or "paper", configure, name, problems))
    settings = stored[["problem_id", "setting", "n_labels"]].drop_duplicates()
    table = results.table.merge(settings)
    if table["error"].isna().sum() < _LEAST_INSTANCES:
        raise ValueError(f"{name} fails on too many instances, as with {table['error'].dropna().iloc[0]}")

    own = results.curves().merge(settings)
    points = pd.concat([own, stored[stored["problem_id"].isin(own["problem_id"])]], join="inner")
    opening = [*_describe_runs(table, name, budget), f"The baselines were made with {stored['versions'][0]}."]
    comparison, report = report_ladder(f"{name} on {SEARCH_SUITE}", opening, points, budget, control or name)
    report.section("To cite", citation(SEARCH_SUITE))
    return comparison, report


def suite_spec(algorithm: Any, configure: Any, name: str, problems: str) -> dict[str, Any]:
    definition = read_definition()
    settings = definition["settings"]
    chosen = fnmatch.filter(settings, problems)
    if not chosen:
        raise ValueError(f"problems={problems!r} matches none of the settings of {SEARCH_SUITE}: {', '.join(settings)}")
    search = definition["search"]
    if isinstance(algorithm, str) and ":" not in algorithm:
        named = ALGORITHMS | {recipe: partial(run_loop, **loop) for recipe, loop in definition["loops"].items()}
        search = search | definition["operators"].get(algorithm, {})
        algorithm = named[check_choice("algorithm, if it is not module:function,", algorithm, named)]
    params = {"algorithm": _sendable(algorithm), "configure": configure and _sendable(configure)}
    return definition["spec"] | {
        "generate": [definition["generate"] | settings[each] for each in chosen],
        "search": search | {"algorithm": {"name": name, "function": run_on_instance, "params": params}},
    }


def _sendable(function: Algorithm | str) -> dict[str, Any]:
    look_in(os.getcwd())
    return pickled(function if callable(function) else resolve_function(function))


def _describe_runs(table: "DataFrame", name: str, budget: int) -> Iterator[str]:
    for error, failed in table.groupby("error"):
        yield (
            f"Warning: {len(failed)} instances of {', '.join(failed['setting'].unique())} are left out for every "
            f"search, since {name} failed there with {error}"
        )
    yield (
        f"Every search has the same {table['best_loss'].count()} of the suite's 144 instances, the same loss (the "
        f"tuned one, which is under 1 on target) and {budget:,} evaluations for each. A call of evaluate, labels or "
        "stop counts as one, and so does each move of refine, although that reads the rows and is no black box. Its "
        "progress is seen only when its result is evaluated. A run ends at its first evaluation on target, or with its "
        "budget. The recipes are their loops and operators, run on this loss."
    )
    # A call of `refine` ends a run that has one evaluation left.
    ended_early = table["converged"].eq(False) & (table["evaluations"] + table["moves"] < budget - 1)
    yield (
        f"{name} made {table['moves'].sum():,.0f} moves of refine. {ended_early.sum()} of its runs stopped off target "
        "with budget left. Those are misses, and are charged the whole budget."
    )
