"""The work that the loop sends through `toolbox.map`."""

import inspect
import random
from collections.abc import Callable
from functools import partial
from typing import Any

from deap import base

from .._random import draw_seed, seeded_globals
from ._alias import unwrap
from ._objective import set_fitness
from ._refine import no_refine


def evaluate_all(individuals: list[Any], toolbox: base.Toolbox) -> int:
    """Give a fitness to those that lack one, and return how many they were."""
    invalid = [individual for individual in individuals if not individual.fitness.valid]
    for individual, values in zip(invalid, _map(toolbox, toolbox.evaluate, invalid), strict=True):
        set_fitness(individual, values)
    return len(invalid)


def refines(toolbox: base.Toolbox) -> bool:
    return unwrap(getattr(toolbox, "refine", no_refine)) is not no_refine


def refine_best(individuals: list[Any], toolbox: base.Toolbox, max_moves: int | None) -> int:
    """Refine the best individual, and keep the result unless `evaluate` finds it worse. Return the moves made."""
    best = max(range(len(individuals)), key=lambda index: individuals[index].fitness)
    task = (toolbox.clone(individuals[best]), draw_seed(), max_moves)
    ((refined, n_moves),) = _map(toolbox, partial(_refine_task, toolbox.refine), [task])
    del refined.fitness.values
    evaluate_all([refined], toolbox)
    if refined.fitness >= individuals[best].fitness:
        individuals[best] = refined
    return n_moves


def _refine_task(refine: Callable[..., Any], task: tuple[Any, int, int | None]) -> tuple[Any, int]:
    individual, seed, max_moves = task
    with seeded_globals(seed):  # so that a user's `refine` is as repeatable on a worker as ours
        if max_moves is not None and _accepts(refine, individual, seed, max_moves=max_moves):
            result = refine(individual, seed, max_moves=max_moves)
        else:
            result = refine(individual, seed) if _accepts(refine, individual, seed) else refine(individual)
    if not (isinstance(result, tuple) and len(result) == 1):
        raise ValueError(f"refine must return a tuple of one individual, as a mutation does, got {result!r}")
    n_moves = result[0].__dict__.pop("n_moves", 0)
    if max_moves is not None and n_moves > max_moves:
        raise ValueError(f"refine made {n_moves} moves with {max_moves} left in max_evals: it must obey max_moves=")
    return result[0], n_moves


def _accepts(function: Callable[..., Any], *args: Any, **kwargs: Any) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _map(toolbox: base.Toolbox, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    # A map may run tasks in this process, which draw from `random`. What follows must not depend on how many did.
    seed = draw_seed()
    results = list(toolbox.map(function, items)) if items else []
    random.seed(seed)
    if len(results) != len(items):
        raise ValueError(f"map must return one result for each of {len(items)} items, in order, got {len(results)}")
    return results
