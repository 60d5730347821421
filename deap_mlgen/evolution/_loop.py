"""The generational loop that the recipes share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap import algorithms, base, tools

from .._common.checks import check_integer, check_number, check_optional_function
from .._common.collector import collecting_rarely
from .._common.files import PathLike
from .._common.random import draw_seed, seeded_globals
from ._budget import charged
from ._toolbox import warn_of_selection
from .checkpoint._checkpoint import Checkpoint
from .checkpoint._description import describe_toolbox
from .parallel._tasks import evaluate_all, refine_best, refines

Callback = Callable[[int, list[Any], tools.Logbook], object]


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
    ngen, rates = check_integer("ngen", ngen, 0), check_rates(len(population), cxpb, mutpb, n_elites)
    if max_evals is not None:
        max_evals = check_integer("max_evals", max_evals, sum(not each.fitness.valid for each in population))
    check_optional_function("callback", callback)
    check_optional_function("stop", stop)
    warn_of_selection(getattr(toolbox, "select", tools.selBest), population[0].fitness.weights)
    logbook = tools.Logbook()
    logbook.header = ["gen", "nevals", "nmoves", *(stats.fields if stats else [])]

    aliases = dict(vars(toolbox))

    def interrupted() -> bool:
        with seeded_globals(draw_seed()):  # with or without a callback, so that watching a search does not change it
            return callback is not None and is_true(callback(len(logbook) - 1, population, logbook))

    if checkpoint is not None:
        checkpoint = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint(checkpoint)
        settings = {
            **dict(zip(("cxpb", "mutpb", "n_elites"), rates, strict=True)),
            "population_size": len(population),
            "weights": list(map(float, population[0].fitness.weights)),
            "max_evals": max_evals,
            "stats": logbook.header,
            "halloffame": halloffame is not None and [halloffame.maxsize],
            **describe_toolbox(toolbox),
        }
        if checkpoint.resume(settings, ngen, population, halloffame, logbook, toolbox.evaluate, interrupted):
            return population, logbook

    spent = spent_evaluations(logbook)
    for generation in range(len(logbook), ngen + 1):
        budget = None if max_evals is None else max_evals - spent
        if not generation:
            (nevals, is_evaluated), nmoves = evaluate_all(population, toolbox, budget), 0
            if not is_evaluated:
                raise ValueError(f"max_evals leaves {budget} evaluations, too few to evaluate the first population")
        elif budget == 0 or (stop is not None and stop(tools.selBest(population, 1)[0])):
            break
        else:
            nevals, nmoves = _breed(population, toolbox, *rates, budget)
        spent += nevals + nmoves
        if halloffame is not None:
            halloffame.update(population)
        logbook.record(gen=generation, nevals=nevals, nmoves=nmoves, **(stats.compile(population) if stats else {}))
        ended = interrupted()
        if checkpoint is not None:
            if vars(toolbox) != aliases:
                raise ValueError(
                    "a search with a checkpoint cannot change its toolbox, which a rerun could not restore"
                )
            checkpoint.save(population, halloffame, logbook, interrupted=ended)
        if ended:
            break
    return population, logbook


@collecting_rarely()  # a generation makes thousands of shapes, and frees as many at its end
def _breed(
    population: list[Any], toolbox: base.Toolbox, cxpb: float, mutpb: float, n_elites: int, budget: int | None
) -> tuple[int, int]:
    """Replace the population with its next generation. Return the evaluations and the moves that it took."""
    elites, n_parents = tools.selBest(population, n_elites), len(population) - n_elites
    with charged(budget) as inside:  # what the operators evaluate by themselves
        parents = list(toolbox.select(population, n_parents))
        if len(parents) != n_parents:
            raise ValueError(f"select must return the {n_parents} individuals asked for, got {len(parents)}")
        offspring = algorithms.varAnd(parents, toolbox, cxpb, mutpb)
    if inside.ended:
        return inside.n_evals, inside.n_moves
    budget = None if budget is None else budget - inside.n_evals - inside.n_moves
    if budget is not None:
        changed = [index for index, child in enumerate(offspring) if not child.fitness.valid]
        for index in changed[budget:]:  # no evaluation is left for these, so their parents stay
            offspring[index] = toolbox.clone(parents[index])
    (nevals, is_evaluated), nmoves = evaluate_all(offspring, toolbox, budget), 0
    if not is_evaluated:
        return nevals + inside.n_evals, inside.n_moves
    if refines(toolbox) and (budget is None or budget - nevals > 1):
        more_evals, nmoves = refine_best(offspring, toolbox, None if budget is None else budget - nevals)
        nevals += more_evals
    population[:] = elites + offspring
    return nevals + inside.n_evals, nmoves + inside.n_moves


def check_rates(population_size: int, cxpb: Any, mutpb: Any, n_elites: Any) -> tuple[float, float, int]:
    return (
        check_number("cxpb", cxpb, 0, 1),
        check_number("mutpb", mutpb, 0, 1),
        check_integer("n_elites", n_elites, 0, population_size - 1, high_name="one less than the population"),
    )


def spent_evaluations(logbook: tools.Logbook) -> int:
    return sum(record["nevals"] + record["nmoves"] for record in logbook)


def is_true(answer: object) -> bool:
    # Not just any true value: `lambda *_: file.write(line)` must not end the run.
    return isinstance(answer, bool | np.bool_) and bool(answer)
