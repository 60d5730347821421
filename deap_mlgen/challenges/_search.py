"""What every search against learners shares: its defaults, its toolbox, its run, and the end of its report."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from deap import base, tools

from ..evolution import Alias, Budget, Checkpoint, is_true, run_algorithm, unwrap
from ..generator import (
    Benchmark,
    LossStatistics,
    Search,
    TargetMissedWarning,
    apply_configure,
    is_given,
    progress_bar,
    settings_of,
)
from ..hypothesis import Hypothesis
from ._loop import Loop, Use, drawing, seed_for
from ._scoring import Draw, Evaluate, Failure, Judge, all_failed

MOST_FINALISTS = 6
_TOURNAMENT_SIZE = 4
_DEFAULTS: dict[str, dict[str, Any]] = {
    "styles": {"population_size": 16, "ngen": 11, "cxpb": 0.2, "mutpb": 1.0, "n_elites": 2},
    "twin": {"population_size": 4, "ngen": 2, "cxpb": 0.0, "mutpb": 1.0, "n_elites": 1},
}


class Outcome(NamedTuple):
    ranked: list[Any]  # with the best first
    logbook: tools.Logbook
    n_failures: int
    settings: dict[str, Any]  # for the report


def with_defaults(search: Search, kind: str) -> Search:
    """Return the search with the defaults of its kind in the place of the recipe's, and fitted to its `max_evals`."""
    changes = {name: value for name, value in _DEFAULTS[kind].items() if not is_given(search, name)}
    if "population_size" in changes and search.max_evals is not None:
        changes["population_size"] = min(changes["population_size"], search.max_evals)
    size = changes.get("population_size", search.population_size)
    if "ngen" in changes and search.max_evals is not None:
        changes["ngen"] = search.max_evals // size
    if "n_elites" in changes:
        changes["n_elites"] = min(changes["n_elites"], size // 2)
    return search.replace(**changes)


def register_fitness(
    toolbox: base.Toolbox, search: Search, judge: Judge, draw: Draw, penalty: Callable[[Any], float]
) -> None:
    restore = None if search.algorithm is None else Alias(toolbox, "refine")
    toolbox.register("evaluate", Evaluate(judge, draw, penalty, restore))
    toolbox.register("select", tools.selTournament, tournsize=_TOURNAMENT_SIZE)
    toolbox.register("map", search.map or map)


def run_search(
    toolbox: base.Toolbox, search: Search, seed: int, checkpoint: Checkpoint | None, progress: bool, *, races: bool
) -> Outcome:
    """Apply the user's `configure`, and run our loop or their algorithm."""
    with drawing(0):
        settings = {**settings_of(search), "swapped": apply_configure(search, toolbox)}
    with progress_bar("searching", None if search.algorithm else search.ngen, shown=progress) as advance:

        def watch(generation: int, population: list[Any], logbook: tools.Logbook) -> bool:
            advance(generation if search.algorithm else min(generation, search.ngen), logbook[-1]["min"])
            return search.callback is not None and is_true(search.callback(generation, population, logbook))

        if search.algorithm is not None:
            return Outcome(*_run_algorithm(search.algorithm, toolbox, search, seed, watch), settings)
        ranked = (loop := Loop(toolbox, search, seed, watch)).run(checkpoint, races=races)
        return Outcome(ranked, loop.logbook, sum(loop.logbook.select("failures")), settings)


def _run_algorithm(
    algorithm: Any, toolbox: base.Toolbox, search: Search, seed: int, watch: Callable[..., bool]
) -> tuple[list[Any], tools.Logbook, int]:
    """Return the last improvements, the logbook, and the number of failures."""
    budget = Budget(search.max_evals or search.population_size * (search.ngen + 1), tracking=True, moves_count=False)
    evaluate, statistics = unwrap(toolbox.evaluate), LossStatistics(search.stats)
    with drawing(seed_for(seed, Use.BREEDING)):
        _, logbook = run_algorithm(algorithm, toolbox, budget, stats=statistics, stop=None, callback=watch)
        ranked = [Hypothesis(found.shapes) for found in reversed(budget.improvements[-MOST_FINALISTS:])]
        if math.isinf(budget.improvements[-1].fitness.values[0]) and budget.failures:
            raise all_failed(budget.failures[-1], "all candidates")
        if isinstance(evaluate, Evaluate):
            ranked = list(map(evaluate.judged, ranked))
    return ranked, logbook, len(budget.failures)


def score_draws(
    draw: Draw, shapes: Any, seed: int, use: Use, n_draws: int, ordered_map: Any = map
) -> tuple[list[list[float]], list[Failure]]:
    """Return the scores on that many new draws, and the failures of those that gave none."""
    return score_each([(draw, shapes)], seed, use, n_draws, ordered_map)[0]


def score_each(
    problems: Sequence[tuple[Draw, Any]], seed: int, use: Use, n_draws: int, ordered_map: Any
) -> list[tuple[list[list[float]], list[Failure]]]:
    """Return what `score_draws` would for each of these draws and its shapes, from a single map."""
    tasks = [(place, seed_for(seed, use, number)) for place in range(len(problems)) for number in range(n_draws)]
    outcomes = list(ordered_map(partial(_seeded, problems), tasks))
    return [
        ([each for each in own if not isinstance(each, Failure)], [each for each in own if isinstance(each, Failure)])
        for own in (outcomes[first : first + n_draws] for first in range(0, len(outcomes), n_draws))
    ]


def _seeded(problems: Sequence[tuple[Draw, Any]], task: tuple[int, int]) -> list[float] | Failure:
    (draw, shapes), seed = problems[task[0]], task[1]
    with drawing(seed):
        return draw(shapes, seed)


def conclude(
    benchmark: Benchmark, outcome: Outcome, judge: Judge, draws: list[list[float]], lost: list[Failure]
) -> Benchmark:
    """Return the benchmark with the search's effort, and each goal's outcome on draws that played no part in it."""
    if len(draws) < 2:
        raise all_failed(lost[-1], "the new draws of the best problem")
    logbook, report = outcome.logbook, benchmark.report
    for record in logbook:
        record.update(run=0, stage=0)
    logbook.header = ["run", "stage", *logbook.header]
    report["settings"]["search"] = outcome.settings
    report["effort"] |= {
        "generations": len(logbook) - 1,
        "evaluations": sum(logbook.select("nevals")),
        "moves": report["effort"]["moves"] + sum(logbook.select("nmoves")),
        "failed_evaluations": outcome.n_failures,
        "failed_confirmations": len(lost),
    }
    if outcome.n_failures or lost:
        report["notes"].append(
            f"A learner raised an error on {outcome.n_failures} of the {report['effort']['evaluations']} evaluations, "
            f"and on {len(lost)} of the {len(draws) + len(lost)} confirming draws"
        )
    if len(lost) > len(draws):
        report["misses"].append(f"a learner failed on {len(lost)} of the {len(draws) + len(lost)} confirming draws")
    for goal, scores in judge.by_goal(draws):
        goal._report(scores, report)
    report["converged"] = not report["misses"]
    if report["misses"]:
        warnings.warn(f"the search missed its target: {'; '.join(report['misses'])}", TargetMissedWarning, stacklevel=4)
    return replace(benchmark, logbook=logbook)
