"""A user's own loop in the place of `evolve`."""

import copy
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from deap import base, tools

from .._common.checks import blaming, function_name
from .._common.random import seeded_globals
from ..hypothesis import Hypothesis, Shape
from ._budget import RUNNING, Budget, Improvement, SearchEnded, counting
from ._loop import Callback, is_true
from .parallel._batches import BatchedMap


def run_algorithm(
    algorithm: Callable[[base.Toolbox], object],
    toolbox: base.Toolbox,
    budget: Budget,
    *,
    stats: tools.Statistics,
    stop: Callable[[Any], bool] | None,
    callback: Callback,
) -> tuple[list[Shape], tools.Logbook]:
    """Return the best shapes that the algorithm evaluated, and a logbook with a record for each improvement."""
    logbook, logged = tools.Logbook(), [0, 0]
    logbook.header = ["gen", "nevals", "nmoves", *stats.fields]

    def record(found: Improvement) -> Any:
        best = Hypothesis(found.shapes)
        best.fitness = copy.deepcopy(found.fitness)
        spent = {"nevals": found.n_evals - logged[0], "nmoves": found.n_moves - logged[1]}
        logbook.record(gen=len(logbook), **spent, **stats.compile([best]))
        logged[:] = found.n_evals, found.n_moves
        return best

    def is_finished(found: Improvement) -> bool:
        best = record(found)
        with seeded_globals(len(logbook)):  # so that watching a search does not change it
            return is_true(callback(len(logbook) - 1, [best], logbook)) | bool(stop is not None and stop(best))

    evaluate = toolbox.evaluate
    budget.is_finished, evaluate.run = is_finished, os.getpid()
    toolbox.map = partial(BatchedMap(toolbox.map))  # the built-in one too, for one seed to give one result
    RUNNING.append(budget)
    try:
        with counting(budget), suppress(SearchEnded), blaming(what := f"the algorithm {function_name(algorithm)}"):
            algorithm(toolbox)
    finally:
        RUNNING.pop()
        evaluate.run = None
    if not budget.improvements:
        raise ValueError(
            f"{what} ended without having called toolbox.evaluate on a hypothesis, so there is no best individual"
        )
    if logged != [budget.n_evals, budget.n_moves]:
        record(budget.improvements[-1]._replace(n_evals=budget.n_evals, n_moves=budget.n_moves))
    return budget.improvements[-1].shapes, logbook
