"""A loop in the place of `evolve`: a user's own, or one of the two that every study needs as a baseline."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from deap import base, tools

from .._common.checks import blaming, check_choice, function_name
from ..hypothesis import Hypothesis, Jitter, checksum, jitter_of
from ._budget import RUNNING, Budget, Evaluation, SearchEnded, counting, is_hypothesis
from ._evaluation import HEATS, Effort, is_noisy, plan_race, race, refined, set_scorings
from ._loop import Callback, asks_to_end, new_logbook, record
from .parallel._batches import BatchedMap


def random_search(toolbox: base.Toolbox) -> None:
    """Evaluate new individuals until the search is ended."""
    while True:
        toolbox.evaluate(toolbox.individual())


def one_plus_one(toolbox: base.Toolbox) -> None:
    """Mutate one parent until the search is ended. A child that is no worse takes its place."""
    parent = toolbox.individual()
    parent.fitness.values = toolbox.evaluate(parent)
    while True:
        (child,) = toolbox.mutate(toolbox.clone(parent))
        child.fitness.values = toolbox.evaluate(child)
        if child.fitness >= parent.fitness:
            parent = child


ALGORITHMS = {"random": random_search, "one_plus_one": one_plus_one}


def check_algorithm(name: str, value: Any) -> Callable[[base.Toolbox], Any]:
    return value if callable(value) else ALGORITHMS[check_choice(f"{name}, if it is no function,", value, ALGORITHMS)]


def apply_configure(configure: Callable[[base.Toolbox], Any] | None, toolbox: base.Toolbox) -> None:
    returned = configure and configure(toolbox)
    if isinstance(returned, base.Toolbox) and returned is not toolbox:
        raise ValueError("configure must change the toolbox that it is given, and not return another")


def run_algorithm(
    algorithm: Callable[[base.Toolbox], Any],
    toolbox: base.Toolbox,
    budget: Budget,
    *,
    stats: tools.Statistics,
    stop: Callable[[Any], bool] | None,
    callback: Callback,
) -> tuple[list[Hypothesis], tools.Logbook]:
    """Return the best individuals that the algorithm found, and a logbook with a record for each improvement."""
    logbook = new_logbook(toolbox, stats)
    logged = Effort(math.inf)

    def log(best: Hypothesis, n_evals: int, n_moves: int) -> None:
        record(logbook, Effort(0, n_evals - logged.nevals, n_moves - logged.nmoves), [best], stats)
        logged.nevals = n_evals
        logged.nmoves = n_moves

    def is_finished(found: Evaluation) -> bool:
        log(*found)
        is_met = stop and not is_noisy(toolbox) and stop(found.individual)  # one lucky score proves nothing
        return asks_to_end(callback, [found.individual.copy()], logbook) or bool(is_met)

    evaluate, returned, what = toolbox.evaluate, None, f"the algorithm {function_name(algorithm)}"
    budget.is_finished, budget.keeps_all, evaluate.run = is_finished, is_noisy(toolbox), os.getpid()
    toolbox.map = partial(BatchedMap(toolbox.map))  # the built-in one too, for one seed to give one result
    RUNNING.append(budget)
    try:
        with counting(budget), suppress(SearchEnded), blaming(what):
            returned = algorithm(toolbox)
    finally:
        RUNNING.pop()
        evaluate.run = None
    if budget.best is None:
        raise ValueError(
            f"{what} ended without having called toolbox.evaluate on a hypothesis, so there is no best individual"
        )
    if (logged.nevals, logged.nmoves) != (budget.n_evals, budget.n_moves):
        log(budget.best, budget.n_evals, budget.n_moves)
    if not is_noisy(toolbox):
        return [budget.best], logbook
    evaluated = [found.individual for found in budget.evaluations]
    logbook[-1]["failures"] = sum(math.isinf(each.fitness.values[0]) for each in evaluated)
    match returned:
        case [only] if is_hypothesis(only):  # as `selBest` and DEAP's operators return it
            returned = only
    if is_hypothesis(returned):
        return [refined(Hypothesis(returned, jitter=jitter_of(returned)), toolbox.refine)], logbook
    return _raced(evaluated, toolbox), logbook


def _raced(evaluated: list[Hypothesis], toolbox: base.Toolbox) -> list[Hypothesis]:
    """Return the finalists, with the winner first. The algorithm could spend all of its budget, so this is extra."""
    repeats: dict[tuple[int, Jitter | None], list[Hypothesis]] = {}
    for individual in evaluated:
        repeats.setdefault((checksum(individual), individual.jitter), []).append(individual)
    for same in repeats.values():
        set_scorings(same[0], [each.fitness.values for each in same])
    finalists = tools.selBest([same[0] for same in repeats.values()], HEATS[0])
    for finalist in finalists:
        scored = refined(finalist, toolbox.refine)
        finalist[:] = scored
        finalist.jitter = jitter_of(scored)
    race(finalists, plan_race(len(evaluated)), toolbox, Effort(math.inf))
    return finalists
