"""A DEAP toolbox for one search."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike

from .._checks import MAX_LABELS, check_choice, check_flag, check_inputs, check_integer, check_number
from ..hypothesis import Inputs
from ._alias import Alias, unwrap
from ._fitness import GAMMA, RECIPE_PENALTIES, Penalty, check_penalties
from ._objective import Objective
from ._operators import cx_one_point, init_hypothesis, mut_mixed, random_region, sel_roulette
from .parallel._batches import BatchedMap
from .refine._refine import no_refine
from .refine._refine import refine as compiled_refine
from .targets._imbalance import check_correlations, check_frequencies, check_imbalance
from .targets._profile import Profile
from .targets._terms import DEFAULT_TOLERANCE


class _Toolbox(base.Toolbox):
    """DEAP's toolbox, except that a `map` sends batches, whichever loop calls it."""

    def register(self, alias: str, function: Callable[..., Any], *args: Any, **kargs: Any) -> None:
        if alias == "map" and function is not map:
            super().register(alias, BatchedMap(partial(function, *args, **kargs)))
        else:
            super().register(alias, function, *args, **kargs)


def make_toolbox(
    X: Any,
    n_labels: int,
    *,
    cardinality: float | None = None,
    dependency: float | None = None,
    mean_ir: float | None = None,
    frequencies: ArrayLike | None = None,
    correlations: ArrayLike | None = None,
    n_faces: int = 5,
    penalties: Mapping[Penalty, float] | None = None,
    recipe: str = "paper",
    refine: bool | None = None,
    signed: bool = False,
    gamma: float = GAMMA,
    tolerance: tuple[float, float] = DEFAULT_TOLERANCE,
    fitness_class: type[base.Fitness] | None = None,
) -> base.Toolbox:
    """Return a toolbox that searches for a labelling of `X` with the given cardinality and dependency.

    Its aliases are `region`, `individual`, `population`, `evaluate`, `select`, `mate`, `mutate`, `refine`, `clone`,
    `map` and `stop`. Register another function under any of them, and the others use it. For an `evaluate` of your
    own, `labels(individual, split=0)` gives a label matrix, and `targets()` its targets.

    Args:
        X: one input matrix, or a list of them, each of which must meet the targets. The first is the training set.
        mean_ir: a target for the training set's MeanIR.
        frequencies: each label's share of the training rows, in place of `mean_ir`. Their sum is the cardinality.
        correlations: with `frequencies`, the matrix of label correlations to come near, as a twin does. It takes the
            place of `cardinality` and `dependency`.
        n_faces: 1 for half-spaces, more for pyramids.
        penalties: `{function(Y): weight}`; the recipe's own by default.
        recipe: "paper" or "tuned", which decides the loss.
        refine: whether `refine` is the compiled local search; by default only in the tuned recipe.
        signed: whether `dependency` refers to signed correlations.
        gamma: the weight of the dependency in eq. 17, for the paper recipe.
        tolerance: the errors in cardinality and dependency that count as on target.
        fitness_class: the class of the individuals' fitness, for an `evaluate` with several objectives.

    Raises:
        ValueError: for an argument outside its range.
    """
    splits = _check_splits(X)
    n_labels, tolerance = check_integer("n_labels", n_labels, 1, MAX_LABELS), check_tolerance(tolerance)
    if correlations is not None:
        if frequencies is None or (cardinality, dependency) != (None, None):
            raise ValueError(
                "correlations need frequencies, and the two fix cardinality and dependency: leave those out"
            )
        dependency = 0.0
    if frequencies is not None:
        frequencies = check_frequencies(frequencies, n_labels)
        cardinality = min(sum(frequencies), n_labels) if cardinality is None else cardinality
    n_labels, cardinality, dependency = check_targets(n_labels, cardinality, dependency, signed)
    mean_ir, shares = check_imbalance(mean_ir, frequencies, n_labels, cardinality, tolerance[0], len(splits[0]))
    profile = None if mean_ir is None else Profile.for_mean_ir(mean_ir, n_labels, cardinality, len(splits[0]))
    if shares is not None:
        profile = Profile(np.array(shares), correlations=check_correlations(correlations, shares))
        dependency = dependency if correlations is None else profile.dependency(signed)
    n_faces = check_integer("n_faces", n_faces, 1, splits[0].shape[1], high_name="the number of inputs")
    recipe = check_choice("recipe", recipe, RECIPE_PENALTIES)
    objective = Objective(
        splits,
        n_labels,
        cardinality=cardinality,
        dependency=dependency,
        tolerance=tolerance,
        penalties=check_penalties(penalties, recipe),
        recipe=recipe,
        gamma=check_gamma(gamma, recipe),
        signed=bool(signed),
        profile=profile,
    )
    if fitness_class is not None and not (isinstance(fitness_class, type) and issubclass(fitness_class, base.Fitness)):
        raise ValueError(f"fitness_class must be a subclass of deap.base.Fitness or None, got {fitness_class!r}")
    refine = recipe == "tuned" if refine is None else check_flag("refine", refine)
    return build_toolbox(objective, n_faces, refine=refine, fitness_class=fitness_class)


def build_toolbox(
    objective: Objective, n_faces: int, *, refine: bool, fitness_class: type[base.Fitness] | None = None
) -> base.Toolbox:
    toolbox = _Toolbox()
    region, evaluate = Alias(toolbox, "region"), Alias(toolbox, "evaluate")
    apex_range = _apex_range(objective.inputs, objective.recipe)
    toolbox.register(
        "region", random_region, n_features=objective.inputs.n_features, n_faces=n_faces, apex_range=apex_range
    )
    toolbox.register("individual", init_hypothesis, region, objective.n_labels, fitness_class=fitness_class)
    toolbox.register("population", tools.initRepeat, list, Alias(toolbox, "individual"))
    toolbox.register("evaluate", objective)
    toolbox.register("select", sel_roulette)
    toolbox.register("mate", cx_one_point)
    toolbox.register("mutate", mut_mixed, new_region=region)
    if refine:
        toolbox.register("refine", compiled_refine, objective=objective, evaluate=evaluate, new_region=region)
    else:
        toolbox.register("refine", no_refine)
    toolbox.register("labels", objective.labels)
    toolbox.register("targets", objective.targets)
    toolbox.register("stop", is_finished, objective=objective, evaluate=evaluate)
    return toolbox


def is_finished(individual: Any, *, objective: Objective, evaluate: Callable[[Any], Any]) -> bool:
    """Return whether the individual is on target with no added penalty, or has no loss under a swapped `evaluate`."""
    if unwrap(evaluate) is objective:
        return objective.is_satisfied(individual)
    fitness = individual.fitness
    return fitness.valid and max(fitness.weights) < 0 and not any(fitness.values)


def check_targets(n_labels: Any, cardinality: Any, dependency: Any, signed: Any) -> tuple[int, float, float]:
    n_labels = check_integer("n_labels", n_labels, 1, MAX_LABELS)
    return (
        n_labels,
        check_number("cardinality", cardinality, 0, n_labels, high_name="n_labels"),
        check_number("dependency", dependency, -1 if check_flag("signed", signed) else 0, 1),
    )


def check_gamma(gamma: Any, recipe: str) -> float:
    gamma = check_number("gamma", gamma, 0, 1)
    if recipe != "paper" and gamma != GAMMA:
        raise ValueError(
            f"gamma must be left at {GAMMA} outside the paper recipe, which alone uses eq. 17, got {gamma}"
        )
    return gamma


def check_tolerance(tolerance: Any) -> tuple[float, float]:
    try:
        cardinality, dependency = tolerance
    except (TypeError, ValueError):
        raise ValueError(f"tolerance must be a pair (cardinality, dependency), got {tolerance!r}") from None
    return (
        check_number("the cardinality's tolerance", cardinality, 0),
        check_number("the dependency's tolerance", dependency, 0),
    )


def _check_splits(X: Any) -> list[np.ndarray]:
    several = isinstance(X, list | tuple) and len(X) > 0 and np.ndim(X[0]) == 2
    splits = (
        [check_inputs(f"X[{index}]", split) for index, split in enumerate(X)] if several else [check_inputs("X", X)]
    )
    if not splits[0].size:
        raise ValueError(f"X must have at least one training row and one column, got the shape {splits[0].shape}")
    if len({split.shape[1] for split in splits}) > 1:
        raise ValueError(
            f"the matrices in X must have as many columns each, got {[split.shape[1] for split in splits]}"
        )
    return [split for split in splits if len(split)]


def _apex_range(inputs: Inputs, recipe: str) -> tuple[np.ndarray, np.ndarray] | None:
    if recipe == "tuned":
        # Near the middle, so that every face of a pyramid cuts through the rows and the label stays nonlinear.
        centre, deviations = inputs.moments
        return centre - deviations / 2, centre + deviations / 2
    if inputs.rows.min() >= 0 and inputs.rows.max() <= 1:
        return None  # the unit cube of eq. 12
    return np.min([split.min(axis=1) for split in inputs.splits], 0), np.max(
        [split.max(axis=1) for split in inputs.splits], 0
    )
