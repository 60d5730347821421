"""What every search against learners shares: its defaults, its noisy toolbox, and the end of its report."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from deap import base, tools

from .._common.random import seeded_globals, stream
from ..evolution import TUNED_PENALTIES, Alias, Map, refined, unlabeled_rows
from ..generator import SEARCHING, Benchmark, Runs, Search, TargetMissedWarning, is_given, settings_of
from ..hypothesis import Hypothesis
from ._scoring import Draw, Drawn, FailedDraw, Judge, draws_of, evaluate_draw

# One score's noise is as large as the differences among good styles. So the search among styles spends a third of its
# budget on random ones, and then replaces only the worst few at a time, with children of the very best.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "styles": {"population_size": 64, "ngen": 8, "cxpb": 0.2, "mutpb": 1.0},
    "twin": {"population_size": 4, "ngen": 2, "cxpb": 0.0, "mutpb": 1.0, "n_elites": 1},
}
_MOST_CHILDREN = 12
_ALGORITHM_EVALS = {"styles": 200, "twin": 12}


def with_defaults(search: Search, kind: str) -> Search:
    """Return the search with the defaults of its kind in the place of the recipe's, and fitted to its `max_evals`."""
    if search.recipe != "tuned":
        raise ValueError(f"a search against learners has only the tuned recipe, got {search.recipe!r}")
    usual = dict(_DEFAULTS[kind])
    budget = search.max_evals
    if budget is not None:
        usual["population_size"] = min(usual["population_size"], max(budget // 3, 4), budget)
    elif search.algorithm and not is_given(search, "ngen"):
        usual["max_evals"] = _ALGORITHM_EVALS[kind]
    size = search.population_size if is_given(search, "population_size") else usual["population_size"]
    usual["n_elites"] = min(usual.get("n_elites", max(size // 2, size - _MOST_CHILDREN)), size - 1)
    if budget is not None:
        usual["ngen"] = budget // (size - usual["n_elites"])
    return _filled(search, usual)


def with_first_defaults(search: Search) -> Search:
    """Return a search among styles as release 0.1 completed it, for a checkpoint or an experiment that it began."""
    search = _filled(search, {"population_size": min(16, search.max_evals or 16)})
    size = search.population_size
    penalties = {**TUNED_PENALTIES, unlabeled_rows: 0}
    ngen = search.max_evals // size if search.max_evals else 11
    return _filled(search, {"ngen": ngen, "n_elites": min(2, size // 2), "penalties": penalties})


def _filled(search: Search, defaults: dict[str, Any]) -> Search:
    return search.replace(**{name: value for name, value in defaults.items() if not is_given(search, name)})


def register_fitness(
    toolbox: base.Toolbox, judge: Judge, draw: Draw, penalty: Callable[[Any], float], tournsize: int
) -> None:
    refine = Alias(toolbox, "refine")
    toolbox.register("evaluate", evaluate_draw, judge=judge, draw=draw, penalty=penalty, refine=refine)
    toolbox.register("refined", refined, refine=refine)
    toolbox.register("select", tools.selTournament, tournsize=tournsize)
    toolbox.register("stop", _is_finished, judge=judge, penalty=penalty)
    toolbox.noisy = True
    # For a checkpoint to compare: two learners, or two scores, may have the same name.
    toolbox.learners = [(scorer.learner, scorer.given) for scorer in judge.scorers]


def _is_finished(individual: Hypothesis, *, judge: Judge, penalty: Callable[[Any], float]) -> bool:
    """There is nothing to search for either if a learner has failed on even the best."""
    draws = draws_of(individual)
    is_near = len(draws) > 2 and judge.is_near(np.mean(draws, axis=0)) and penalty(individual) < 0.01
    return is_near or np.isinf(individual.fitness.values[0])


class Tryout(NamedTuple):
    """The scores on some new draws, and the failures on any others."""

    draws: list[list[float]]
    failures: list[FailedDraw]

    @classmethod
    def of(cls, outcomes: Sequence[Drawn]) -> "Tryout":
        failures = [each for each in outcomes if isinstance(each, FailedDraw)]
        return cls([each for each in outcomes if isinstance(each, list)], failures)

    @property
    def mean(self) -> list[float]:
        return np.mean(self.draws, axis=0).tolist()


def draw_seeds(seed: int, use: str, count: int) -> list[int]:
    return stream(seed, use).integers(2**63, size=count).tolist()


def try_out(problems: Sequence[Callable[[int], Drawn]], seeds: list[int], ordered_map: Map) -> list[Tryout]:
    """Score each problem on each seed. All go through one map, since two problems would keep only two workers busy."""
    outcomes = list(ordered_map(_seeded, list(itertools.product(problems, seeds))))
    return [Tryout.of(outcomes[first : first + len(seeds)]) for first in range(0, len(outcomes), len(seeds))]


def _seeded(task: tuple[Callable[[int], Drawn], int]) -> Drawn:
    problem, seed = task
    with SEARCHING, seeded_globals(seed):
        return problem(seed)


def conclude(benchmark: Benchmark, search: Search, runs: Runs, judge: Judge, confirmation: Tryout) -> Benchmark:
    """Return the benchmark with the search's effort, and each goal's outcome on draws that played no part in it."""
    logbook, report, (draws, lost) = runs.logbook, benchmark.report, confirmation
    n_evals = sum(logbook.select("nevals"))
    n_failures = sum(logbook.select("failures"))
    if len(draws) < 2:
        raise lost[-1].error(
            f"all {n_evals} scorings" if n_failures == n_evals else "the new draws of the best problem"
        )
    report["settings"]["search"] = {**settings_of(search), "swapped": runs.operators}
    report["effort"] |= {
        "generations": len(logbook) - 1,
        "evaluations": n_evals,
        "failed_evaluations": n_failures,
        "failed_confirmations": len(lost),
    }
    on_draws = f"{len(lost)} of the {len(draws) + len(lost)} confirming draws"
    if n_failures or lost:
        report["notes"].append(
            f"A learner raised an error on {n_failures} of the {n_evals} evaluations, and on {on_draws}"
        )
    if len(lost) > len(draws):
        report["misses"].append(f"a learner failed on {on_draws}")
    for goal, own in judge.by_goal(draws):
        goal.conclude(own, report)
    report["converged"] = not report["misses"]
    if report["misses"]:
        warnings.warn(f"the search missed its target: {'; '.join(report['misses'])}", TargetMissedWarning, stacklevel=4)
    return replace(benchmark, logbook=logbook)


def uncertainty_of(benchmark: Benchmark) -> dict[str, float]:
    """Return both measures on new labels. Labels that are a function of the inputs have neither."""
    return {name: benchmark.report["fresh"].get(name, 0.0) for name in ("uncertainty", "conditional_dependency")}
