"""A toolbox whose fitness keeps the two errors and the penalties apart."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from deap import base, tools

from .._common.checks import check_flag, check_integer
from .._common.random import draw_seed, stream
from ..hypothesis import Hypothesis, Shape
from ._alias import Alias, unwrap
from ._objective import Objective
from ._operators import DEFAULT_FACES
from ._penalties import Penalty
from ._toolbox import is_finished, make_toolbox
from .refine._climb import with_regions
from .refine._refine import refine as compiled_refine
from .targets._terms import DEFAULT_TOLERANCE

# The share of each error that `refine` aims to keep is drawn from this range and clipped to [0, 1], so that it often
# aims at a target itself, and sometimes holds one measure still while it mends the other.
_KEPT_SHARES = (-0.5, 1.25)


class ParetoLoss(base.Fitness):
    """A DEAP fitness with three values, all minimised: the cardinality's error, the dependency's, and the penalties."""

    weights = (-1.0, -1.0, -1.0)


def make_pareto_toolbox(
    X: Any,
    n_labels: int,
    *,
    cardinality: float,
    dependency: float,
    n_faces: int = DEFAULT_FACES,
    penalties: Mapping[Penalty, float] | None = None,
    recipe: str = "paper",
    refine: bool = True,
    signed: bool = False,
    tolerance: tuple[float, float] = DEFAULT_TOLERANCE,
) -> base.Toolbox:
    """Return a toolbox for DEAP's multi-objective algorithms, with the individual and the aliases of `make_toolbox`.

    `evaluate` gives the absolute error in cardinality, the one in dependency, and the weighted sum of the penalties.
    With several matrices in `X`, each error is the largest among them. `select` is DEAP's `selNSGA2`.

    Args:
        recipe: decides the default penalties and where new regions lie.
        refine: whether `refine` is the compiled local search. DEAP's own loops call it only if it is their `mutate`.
        tolerance: the errors at which `refine` and `stop` are content. The fitness does not depend on it.

    Raises:
        ValueError: for an argument outside its range.
    """
    if cardinality is None or dependency is None:
        raise ValueError("make_pareto_toolbox needs both cardinality and dependency, whose errors are its objectives")
    toolbox = make_toolbox(
        X,
        n_labels,
        cardinality=cardinality,
        dependency=dependency,
        n_faces=n_faces,
        penalties=penalties,
        recipe=recipe,
        refine=False,
        signed=signed,
        tolerance=tolerance,
        fitness_class=ParetoLoss,
    )
    objective = unwrap(toolbox.evaluate)
    toolbox.register("evaluate", evaluate_apart, objective)  # by position, where a checkpoint looks for its settings
    toolbox.register("select", tools.selNSGA2)
    toolbox.register("stop", _is_finished, objective=objective, evaluate=Alias(toolbox, "evaluate"))
    if check_flag("refine", refine):
        toolbox.register("refine", refine_toward_front, objective=objective, new_region=Alias(toolbox, "region"))
    return toolbox


def evaluate_apart(objective: Objective, individual: Sequence[Shape]) -> tuple[float, float, float]:
    """Return the error in cardinality, the error in dependency, and the penalties."""
    from .targets._loss_kernel import guard_penalty, soft_penalty

    totals = objective.tally(individual).totals
    terms = objective.terms
    cardinality, dependency = np.abs(_errors(totals, objective)).max(axis=0).tolist()
    built_in = guard_penalty(totals, terms) + soft_penalty(totals, objective.inputs.n_rows, terms)
    return cardinality, dependency, float(built_in) + objective.added_penalty(individual)


def refine_toward_front(
    individual: Any,
    seed: int | None = None,
    max_moves: int | None = None,
    *,
    objective: Objective,
    new_region: Callable[[], Shape],
    **options: Any,
) -> tuple[Any]:
    """Return a copy, with no fitness yet, refined toward a random point between its own measures and the targets.

    Aimed at targets that cannot be met, every call would end at the same compromise, and the front would have one
    point. The arguments are those of the usual `refine`, such as `effort`.
    """
    seed = draw_seed() if seed is None else check_integer("seed", seed, 0)
    kept = stream(seed, "front").uniform(*_KEPT_SHARES, 2).clip(0, 1)
    offsets = (kept * _errors(objective.tally(individual).totals, objective).mean(axis=0)).tolist()
    terms = objective.terms
    aimed = copy.copy(objective)
    aimed.terms = terms._replace(cardinality=terms.cardinality + offsets[0], dependency=terms.dependency + offsets[1])
    (found,) = compiled_refine(
        Hypothesis(individual), seed, max_moves, objective=aimed, evaluate=aimed, new_region=new_region, **options
    )
    refined = with_regions(individual, found)
    del refined.fitness.values
    refined.n_moves = found.n_moves
    refined.n_evals = found.n_evals
    return (refined,)


def _is_finished(individual: Any, *, objective: Objective, evaluate: Callable[[Any], Any]) -> bool:
    is_own = unwrap(evaluate) is evaluate_apart
    return is_finished(individual, objective=objective, evaluate=objective if is_own else evaluate)


def _errors(totals: np.ndarray, objective: Objective) -> np.ndarray:
    """Return a row for each split: its cardinality and its dependency, each less its target."""
    from .targets._loss_kernel import errors

    n_rows = objective.inputs.n_rows
    return np.array([errors(totals, n_rows, split, objective.terms) for split in range(len(n_rows))])
