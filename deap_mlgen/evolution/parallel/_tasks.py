"""The work that the loop sends through `toolbox.map`."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from deap import base

from ..._common.random import draw_seed, seeded_globals
from ...hypothesis import checksum
from .._alias import unwrap
from .._budget import Budget, charged
from .._objective import Objective, set_fitness
from ..refine._refine import makes_trials, no_refine
from ._batches import Batches, Map


def evaluate_all(individuals: list[Any], toolbox: base.Toolbox, budget: int | None) -> tuple[int, bool]:
    """Give a fitness to those that lack one. Return the evaluations that it took, and whether the budget held."""
    invalid = [individual for individual in individuals if not individual.fitness.valid]
    evaluate, own, seed = toolbox.evaluate, unwrap(toolbox.evaluate), draw_seed()
    if not isinstance(own, Objective) or not own.is_compiled:
        evaluate = partial(evaluate_seeded, evaluate, seed)
    # A user's `evaluate` may call ours many times.
    with nullcontext(Budget(0)) if isinstance(own, Objective) else charged(budget) as spent:
        for individual, values in zip(invalid, _map(toolbox.map, evaluate, invalid, "evaluate"), strict=True):
            set_fitness(individual, values)
    return (spent.n_evals, False) if spent.ended else (max(spent.n_evals, len(invalid)), True)


def evaluate_seeded(evaluate: Callable[[Any], Any], seed: int, individual: Any) -> Any:
    # A user's function may draw random numbers, which must not depend on the worker that runs it.
    with seeded_globals(seed, checksum(individual)):
        return evaluate(individual)


def refines(toolbox: base.Toolbox) -> bool:
    return unwrap(getattr(toolbox, "refine", no_refine)) is not no_refine


def refine_best(individuals: list[Any], toolbox: base.Toolbox, budget: int | None) -> tuple[int, int]:
    """Refine the best individual, and keep the result unless it is worse. Return the evaluations and the moves."""
    best = max(range(len(individuals)), key=lambda index: individuals[index].fitness)
    refine, ordered_map = toolbox.refine, toolbox.map
    if makes_trials(refine):  # as one task, they would keep one worker busy and the others idle
        refine, ordered_map = partial(refine, map=ordered_map), map
    task = partial(_refine_task, refine, draw_seed(), None if budget is None else budget - 1)
    results = []
    with charged(None if budget is None else budget - 1) as spent:
        results = _map(ordered_map, task, [toolbox.clone(individuals[best])], "refine")
    if not results:
        return spent.n_evals, spent.n_moves
    ((refined, n_evals, n_moves),) = results
    n_evals, n_moves = max(n_evals, spent.n_evals), max(n_moves, spent.n_moves)
    del refined.fitness.values
    more_evals, is_evaluated = evaluate_all([refined], toolbox, None if budget is None else budget - n_evals - n_moves)
    if is_evaluated and refined.fitness >= individuals[best].fitness:
        individuals[best] = refined
    return n_evals + more_evals, n_moves


def _refine_task(refine: Callable[..., Any], seed: int, max_moves: int | None, individual: Any) -> tuple[Any, int, int]:
    refined = call_refine(refine, individual, seed, max_moves)
    n_evals, n_moves = (vars(refined).pop(name, 0) for name in ("n_evals", "n_moves"))
    if max_moves is not None and n_evals + n_moves > max_moves:
        raise ValueError(f"refine made {n_moves} moves with {max_moves} left in max_evals: it must obey max_moves=")
    return refined, n_evals, n_moves


def call_refine(refine: Callable[..., Any], individual: Any, seed: int, max_moves: int | None = None) -> Any:
    # Any mutation may serve as `refine`, so a second parameter is given the seed only if it is named so or needs one.
    signature = inspect.signature(refine)
    offered = {"seed": seed} if max_moves is None else {"seed": seed, "max_moves": max_moves}
    keywords = {name: value for name, value in offered.items() if _binds(signature.bind_partial, **{name: value})}
    needs_seed = "seed" not in keywords and not _binds(signature.bind, individual, **keywords)
    arguments = (individual, seed) if needs_seed else (individual,)
    with seeded_globals(seed):
        result = refine(*arguments, **keywords)
    if not (isinstance(result, tuple) and len(result) == 1):
        raise ValueError(f"refine must return a tuple of one individual, as a mutation does, got {result!r}")
    return result[0]


def _binds(bind: Callable[..., Any], *args: Any, **keywords: Any) -> bool:
    try:
        bind(*args, **keywords)
    except TypeError:
        return False
    return True


def _map(ordered_map: Map, function: Callable[[Any], Any], items: list[Any], name: str) -> list[Any]:
    # A map may run other tasks in this process, and what they draw must not change the search.
    with seeded_globals(draw_seed()):
        return Batches(ordered_map, function, name)(items)
