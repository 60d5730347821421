"""The one generational loop."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import algorithms, base, tools

from .._common.checks import check_integer, check_number, check_optional_function
from .._common.collector import collecting_rarely
from .._common.files import PathLike
from .._common.random import seeded_globals
from ..hypothesis import Hypothesis, checksum
from ._alias import unwrap
from ._budget import charged
from ._evaluation import Effort, evaluate_all, is_noisy, plan_race, race, refine_best, refines
from ._objective import Objective
from ._toolbox import warn_of_selection
from .checkpoint._checkpoint import Checkpoint

Callback = Callable[[int, list[Any], tools.Logbook], object]

_N_RESCORED = 4  # of the elites, in each generation


def evolve(
    population: list[Any],
    toolbox: base.Toolbox,
    *,
    ngen: int,
    cxpb: float,
    mutpb: float,
    n_elites: int = 1,
    stats: tools.Statistics | tools.MultiStatistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    max_evals: int | None = None,
    callback: Callback | None = None,
    checkpoint: PathLike | Checkpoint | None = None,
    stop: Callable[[Any], bool] | None = None,
) -> tuple[list[Any], tools.Logbook]:
    """Evolve the population in place, as DEAP's `eaSimple` does, with elitism and `refine`.

    The logbook has a record for each generation, with `gen`, `nevals`, `nmoves` (those of `refine`) and the statistics.

    If `toolbox.noisy` is True, a fitness is the mean of all of an individual's scorings. Each new individual is
    refined, at no cost, and the best four elites are scored again in each generation. The run ends with a race among
    the best, whose winner comes first in the population and is left alone in the hall of fame.

    Args:
        ngen: the most generations after the first evaluation.
        n_elites: how many of the best pass unchanged into the next generation, whatever `select` does.
        max_evals: a budget for evaluations and moves together, which is never exceeded. It includes the evaluations
            that operators make, and a generation is dropped if they use it up.
        callback: `callback(generation, population, logbook)` runs after each generation; returning True ends the run.
        checkpoint: a file written after each generation. If it exists, the run continues from it.
        stop: `stop(best individual)` ends the run early; `toolbox.stop` does so on target.

    Raises:
        ValueError: for an argument outside its range, or a checkpoint that is damaged or has other settings.
    """
    if not isinstance(population, list) or not population:
        raise ValueError(f"population must be a list of at least one individual, got {population!r}")
    size = len(population)
    weights = population[0].fitness.weights
    ngen = check_integer("ngen", ngen, 0)
    rates = check_rates(size, cxpb, mutpb, n_elites)
    budget = math.inf if max_evals is None else check_integer("max_evals", max_evals, len(_unevaluated(population)))
    check_optional_function("callback", callback)
    check_optional_function("stop", stop)
    warn_of_selection(getattr(toolbox, "select", tools.selBest), weights)
    logbook = new_logbook(toolbox, stats)
    heats = plan_race(min(size, budget - size)) if is_noisy(toolbox) else []

    objective: Any = unwrap(toolbox.evaluate)
    for individual in population if isinstance(objective, Objective) else ():  # a user's initialiser gives no rules
        objective.with_rules(individual)

    is_ended = False
    if checkpoint is not None:
        checkpoint = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint(checkpoint)
        settings = rates | {
            "population_size": size,
            "weights": list(map(float, weights)),
            "max_evals": max_evals and budget,
            "stats": logbook.header,
            "halloffame": halloffame is not None and [halloffame.maxsize],
        }
        was_ended = checkpoint.resume(settings, ngen, toolbox, population, halloffame, logbook)
        is_ended = was_ended and asks_to_end(callback, population, logbook)

    left = budget - sum(heats) - spent_evaluations(logbook)
    while len(logbook) <= ngen and not is_ended:
        effort = Effort(left)
        if not logbook:
            if not evaluate_all(_unevaluated(population), toolbox, effort):
                raise ValueError(f"max_evals leaves {left} evaluations, too few to evaluate the first population")
        elif left <= 0 or (stop is not None and stop(tools.selBest(population, 1)[0])):
            break
        else:
            _breed(population, toolbox, effort, **rates)
        left = effort.left
        record(logbook, effort, population, stats)
        _honour(population, halloffame, toolbox)
        is_ended = asks_to_end(callback, population, logbook)
        if checkpoint is not None:
            checkpoint.save(toolbox, population, halloffame, logbook, interrupted=is_ended)

    if is_noisy(toolbox):
        population[:] = tools.selBest(population, size)
        if heats:
            effort = Effort(left + sum(heats))
            race(population, heats, toolbox, effort)
            record(logbook, effort, population, stats)
        _honour(population[:1], halloffame, toolbox)
    return population, logbook


@collecting_rarely()  # a generation makes thousands of shapes, and frees as many at its end
def _breed(
    population: list[Hypothesis], toolbox: base.Toolbox, effort: Effort, cxpb: float, mutpb: float, n_elites: int
) -> None:
    """Replace the population with its next generation, unless the operators use up the budget."""
    elites = tools.selBest(population, n_elites)
    n_parents = len(population) - n_elites
    with charged(effort.left) as by_operators:
        parents = list(toolbox.select(population, n_parents))
        if len(parents) != n_parents:
            raise ValueError(f"select must return the {n_parents} individuals asked for, got {len(parents)}")
        offspring = algorithms.varAnd(parents, toolbox, cxpb, mutpb)
    if not effort.add(by_operators):
        return
    n_affordable = min(effort.left, len(population))
    changed = [index for index, child in enumerate(offspring) if not child.fitness.valid]
    for index in changed[n_affordable:]:
        offspring[index] = toolbox.clone(parents[index])
    due = _unevaluated(offspring) + elites[: _N_RESCORED * is_noisy(toolbox)]
    if evaluate_all(due[:n_affordable], toolbox, effort):
        if refines(toolbox) and not is_noisy(toolbox) and effort.left > 1:
            refine_best(offspring, toolbox, effort)
        population[:] = elites + offspring


def _unevaluated(individuals: list[Hypothesis]) -> list[Hypothesis]:
    return [individual for individual in individuals if not individual.fitness.valid]


def _honour(individuals: list[Hypothesis], halloffame: tools.HallOfFame | None, toolbox: base.Toolbox) -> None:
    if halloffame is not None:
        if is_noisy(toolbox):  # it would keep the luckiest score for ever
            halloffame.clear()
        halloffame.update(individuals)


def new_logbook(toolbox: base.Toolbox, stats: Any) -> tools.Logbook:
    logbook = tools.Logbook()
    logbook.header = ["gen", "nevals", "nmoves", *["failures"] * is_noisy(toolbox), *(stats.fields if stats else [])]
    return logbook


def record(logbook: tools.Logbook, effort: Effort, population: list[Hypothesis], stats: Any) -> None:
    counts = {name: count for name, count in vars(effort).items() if name in logbook.header}
    logbook.record(gen=len(logbook), **counts, **(stats.compile(population) if stats else {}))


def asks_to_end(callback: Callback | None, population: list[Hypothesis], logbook: tools.Logbook) -> bool:
    """Call the callback. It has random numbers of its own, so that watching a search does not change it."""
    with seeded_globals(checksum(population[0]), len(logbook)):
        return callback is not None and is_true(callback(len(logbook) - 1, population, logbook))


def check_rates(population_size: int, cxpb: Any, mutpb: Any, n_elites: Any) -> dict[str, Any]:
    return {
        "cxpb": check_number("cxpb", cxpb, 0, 1),
        "mutpb": check_number("mutpb", mutpb, 0, 1),
        "n_elites": check_integer(
            "n_elites", n_elites, 0, population_size - 1, high_name="one less than the population"
        ),
    }


def spent_evaluations(logbook: tools.Logbook) -> int:
    return sum(logbook.select("nevals") + logbook.select("nmoves"))


def is_true(answer: object) -> bool:
    # Not just any true value: `lambda *_: file.write(line)` must not end the run.
    return answer is True or answer is np.True_
