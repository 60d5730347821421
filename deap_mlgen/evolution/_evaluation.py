"""The work that the loop sends through `toolbox.map`: evaluating, refining, and scoring a noisy fitness again."""

import inspect
import math
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from .._common.random import draw_seed, seeded_globals
from ..hypothesis import Hypothesis, checksum
from ._alias import Alias, unwrap
from ._budget import Budget, charged, check_values, counting
from ._objective import Objective, set_fitness
from .parallel._batches import Batches, Map
from .refine._refine import makes_trials, no_refine

HEATS = (8, 4, 2)  # how many run in each heat of a race
_SCORING = threading.RLock()  # a map's workers may be threads, which share the global `random`


@dataclass
class Effort:
    """What one generation has spent, of the `limit` that is left to it."""

    limit: float
    nevals: int = 0
    nmoves: int = 0
    failures: int = 0  # scorings of a noisy fitness that were infinite

    @property
    def left(self) -> Any:
        return self.limit - self.nevals - self.nmoves

    def add(self, spent: Budget, least_evals: int = 0, least_moves: int = 0) -> bool:
        """Count a step, and return whether it was finished. A toolbox that is not ours counts nothing by itself."""
        self.nevals += spent.n_evals if spent.ended else max(spent.n_evals, least_evals)
        self.nmoves += max(spent.n_moves, least_moves)
        return not spent.ended


def is_noisy(toolbox: base.Toolbox) -> bool:
    return getattr(toolbox, "noisy", False)


def refines(toolbox: base.Toolbox) -> bool:
    return unwrap(getattr(toolbox, "refine", no_refine)) is not no_refine


def evaluate_all(individuals: list[Hypothesis], toolbox: base.Toolbox, effort: Effort) -> bool:
    """Evaluate each of them, for the first time or again. Return whether the budget held."""
    evaluate = toolbox.evaluate
    own: Any = unwrap(evaluate)
    is_ours = isinstance(own, Objective)
    if is_noisy(toolbox):
        evaluate = partial(_scored, evaluate, getattr(toolbox, "refine", no_refine), draw_seed())
    elif not (is_ours and own.is_compiled):
        evaluate = partial(evaluate_seeded, evaluate, draw_seed())
    # A user's `evaluate` may call ours many times.
    with nullcontext(Budget(0)) if is_ours else charged(effort.left) as spent:
        for individual, result in zip(individuals, _map(toolbox.map, evaluate, individuals, "evaluate"), strict=True):
            if is_noisy(toolbox):
                individual[:] = result
                vars(individual).update(vars(result))
                effort.failures += math.isinf(result.scorings[-1][0])
            else:
                set_fitness(individual, result)
    return effort.add(spent, len(individuals))


def evaluate_seeded(
    evaluate: Callable[[Hypothesis], tuple[float, ...]], seed: int, individual: Hypothesis
) -> tuple[float, ...]:
    # A user's function may draw random numbers, which must not depend on the worker that runs it.
    with seeded_globals(seed, checksum(individual)):
        return evaluate(individual)


def _scored(
    evaluate: Callable[[Hypothesis], tuple[float, ...]],
    refine: Callable[..., tuple[Hypothesis]],
    seed: int,
    individual: Hypothesis,
) -> Hypothesis:
    """Return a copy with one more scoring. All that are scored together share the seed, and so the luck of the rows."""
    with _SCORING, seeded_globals(seed):
        earlier = getattr(individual, "scorings", []) if individual.fitness.valid else []
        scored: Any = individual.copy() if individual.fitness.valid else refined(individual, refine)
        scored.is_refined = True
        values = check_values(evaluate(scored), len(scored.fitness.weights))
    del scored.is_refined
    set_scorings(scored, [*earlier, values])
    return scored


def set_scorings(individual: Any, scorings: list[Any]) -> None:
    individual.scorings = np.array(scorings, float).tolist()
    set_fitness(individual, np.mean(scorings, axis=0))


def refined(individual: Hypothesis, refine: Callable[..., tuple[Hypothesis]]) -> Hypothesis:
    """Return what a noisy fitness scores: a refined copy, which is always the same one. It costs no budget."""
    if hasattr(individual, "is_refined"):  # the loop is scoring it, and has done this
        return individual
    with counting(None):
        return call_refine(
            refine.current if isinstance(refine, Alias) else refine, individual.copy(), checksum(individual)
        )


def plan_race(n_entrants: float) -> list[int]:
    """Return the heats that are worth running. Together they take no more scorings than there are entrants."""
    return [size for size in HEATS if 2 * (size - 1) <= n_entrants]


def race(ranked: list[Hypothesis], heats: list[int], toolbox: base.Toolbox, effort: Effort) -> None:
    """Score the first few again, and then the better half of those, so that no lucky score stays in front."""
    for size in heats:
        if evaluate_all(ranked[:size], toolbox, effort):
            ranked[:size] = tools.selBest(ranked[:size], size)


def refine_best(individuals: list[Hypothesis], toolbox: base.Toolbox, effort: Effort) -> None:
    """Refine the best individual, and keep the result unless it is worse."""
    best = max(range(len(individuals)), key=lambda index: individuals[index].fitness)
    refine = toolbox.refine
    ordered_map = toolbox.map
    if makes_trials(refine):  # as one task, they would keep one worker busy and the others idle
        refine = partial(refine, map=ordered_map)
        ordered_map = map
    max_moves = effort.left - 1  # the result has yet to be evaluated
    task = partial(call_refine, refine, seed=draw_seed(), max_moves=max_moves)
    with charged(max_moves) as spent:
        (result,) = _map(ordered_map, task, [toolbox.clone(individuals[best])], "refine")
    stated = [] if spent.ended else [vars(result).pop(name, 0) for name in ("n_evals", "n_moves")]
    if sum(stated) > max_moves:
        raise ValueError(f"refine made {stated[1]} moves with {max_moves} left in max_evals: it must obey max_moves=")
    is_evaluated = effort.add(spent, *stated) and evaluate_all([result], toolbox, effort)
    if is_evaluated and result.fitness >= individuals[best].fitness:
        individuals[best] = result


def call_refine(
    refine: Callable[..., tuple[Hypothesis]], individual: Hypothesis, seed: int, max_moves: float = math.inf
) -> Hypothesis:
    """Any mutation may serve as `refine`, so it is given only the keywords that it accepts."""
    offered = {"seed": seed} if max_moves == math.inf else {"seed": seed, "max_moves": max_moves}
    keywords = {name: value for name, value in offered.items() if _accepts(refine, name)}
    with seeded_globals(seed):
        result = refine(individual, **keywords)
    if not (isinstance(result, tuple) and len(result) == 1):
        raise ValueError(f"refine must return a tuple of one individual, as a mutation does, got {result!r}")
    return result[0]


def _accepts(function: Callable[..., Any], keyword: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{keyword: None})
    except TypeError:
        return False
    return True


def _map(ordered_map: Map, function: Callable[[Any], Any], items: list[Any], name: str) -> list[Any]:
    # A map may run other tasks in this process, and what they draw must not change the search.
    with seeded_globals(draw_seed()):
        return Batches(ordered_map, function, name)(items)
