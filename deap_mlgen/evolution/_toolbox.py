"""A DEAP toolbox for one search."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike, NDArray

from .._common.checks import MAX_LABELS, check_flag, check_inputs, check_integer, check_number
from .._common.hierarchy import default_names
from .._common.random import draw_seed, seeded_globals
from ..hypothesis import Inputs, Loss, form_of
from ._alias import Alias, rebound, unwrap
from ._budget import CountedEvaluate
from ._new_shapes import ShapeSource, Style, check_shape, check_style, random_shape
from ._objective import Objective
from ._operators import DEFAULT_FACES, cx_one_point, init_hypothesis, mut_mixed, random_region
from ._penalties import GAMMA, Penalty, check_penalties
from ._recipes import Recipe, check_gamma, find_recipe
from ._vectors import Coding
from .parallel._batches import BatchedMap
from .refine._refine import no_refine
from .refine._refine import refine as compiled_refine
from .targets import (
    DEFAULT_TOLERANCE,
    Original,
    Target,
    check_frequencies,
    check_further_targets,
    check_measures,
    check_tolerance,
    is_depth,
    list_targets,
    make_rules,
    random_tree,
    refuse_forbidden,
)


class _Toolbox(base.Toolbox):
    """DEAP's toolbox, except that `evaluate` is counted, a `map` sends batches, and a copy has its own aliases."""

    def register(self, alias: str, function: Callable[..., Any], *args: Any, **kargs: Any) -> None:
        if alias == "map" and function is not map:
            super().register(alias, BatchedMap(partial(function, *args, **kargs)))
        else:
            super().register(alias, function, *args, **kargs)
        if alias == "select" and hasattr(self, "individual") and unwrap(self.individual) is init_hypothesis:
            warn_of_selection(self.select, (self.individual.keywords.get("fitness_class") or Loss).weights)

    def __setattr__(self, alias: str, function: Any) -> None:
        if alias == "evaluate" and not isinstance(function, CountedEvaluate):
            plain = function if isinstance(function, partial) else partial(function)
            function = CountedEvaluate(plain.func, *plain.args, **plain.keywords)
            vars(function).update(vars(plain))
        super().__setattr__(alias, function)

    def __setstate__(self, aliases: dict[str, Any]) -> None:
        self.__dict__.update({name: rebound(function, aliases, self) for name, function in aliases.items()})


def warn_of_selection(select: Callable[..., Any], weights: tuple[float, ...]) -> None:
    if weights[0] < 0 and (function := unwrap(select)) in (tools.selRoulette, tools.selStochasticUniversalSampling):
        warnings.warn(
            f"DEAP's {function.__name__} favours the worse individuals when the fitness is minimised, as this one is; "
            "use deap_mlgen.operators.sel_roulette",
            stacklevel=1,
        )


def make_toolbox(
    X: Any,
    n_labels: int,
    *,
    cardinality: float | None = None,
    dependency: float | None = None,
    mean_ir: float | None = None,
    frequencies: ArrayLike | None = None,
    correlations: ArrayLike | None = None,
    n_faces: int = DEFAULT_FACES,
    penalties: Mapping[Penalty, float] | None = None,
    recipe: str = "paper",
    refine: bool | None = None,
    signed: bool = False,
    gamma: float = GAMMA,
    tolerance: tuple[float, float] = DEFAULT_TOLERANCE,
    fitness_class: type[base.Fitness] | None = None,
    targets: Iterable[Target] = (),
    max_correlation: float | None = None,
    shape: ShapeSource | Sequence[ShapeSource] = "pyramid",
    inputs_per_label: int | None = None,
    hierarchy: Mapping[Any, Any] | int | None = None,
    exclusive: Iterable[Iterable[int | str]] = (),
) -> base.Toolbox:
    """Return a toolbox that searches for a labelling of `X` with the given cardinality and dependency.

    Its aliases are `region`, `individual`, `population`, `evaluate`, `select`, `mate`, `mutate`, `refine`, `clone`,
    `map` and `stop`. Register another function under any of them, and the others use it. For an `evaluate` of your
    own, `labels(individual, split=0)` gives a label matrix, `targets()` its targets, and `inputs(split=0)` its rows.
    `encode(individual)`, `decode(vector)` and `bounds()` serve algorithms that work on vectors.

    Args:
        X: one input matrix, or a list of them, each of which must meet the targets. The first is the training set.
        cardinality, dependency: one that is None is left free.
        mean_ir: a target for the training set's MeanIR.
        frequencies: each label's share of the training rows, in place of `mean_ir`. Their sum is the cardinality.
        correlations: with `frequencies`, the matrix of label correlations to come near, as a twin does. It takes the
            place of `cardinality` and `dependency`.
        n_faces: 1 for half-spaces, more for pyramids.
        penalties: `{function(Y): weight}`; the recipe's own by default.
        recipe: "paper", "paper-long" or "tuned", which decides the loss.
        refine: whether `refine` is the compiled local search; by default only in the tuned recipe.
        signed: whether `dependency` refers to signed correlations.
        gamma: the weight of the dependency in eq. 17, for the paper recipe.
        tolerance: the errors in cardinality and dependency that count as on target.
        fitness_class: the class of the individuals' fitness, for an `evaluate` with several objectives.
        targets: further `Target`s, on the training set.
        max_correlation, shape, inputs_per_label, hierarchy, exclusive: as in `generate`. A random tree is drawn from
            `random`. Each individual has the rules as `individual.rules`.

    Raises:
        ValueError: for an argument outside its range.
    """
    splits, chosen, signed = _check_splits(X), find_recipe(recipe), check_flag("signed", signed)
    n_labels = check_integer("n_labels", n_labels, 1, MAX_LABELS)
    original = None
    cardinality, dependency = check_measures(n_labels, cardinality, dependency, signed)
    shares = None if frequencies is None else check_frequencies("frequencies", frequencies)
    if correlations is not None:
        if shares is None or (cardinality, dependency) != (None, None):
            raise ValueError(
                "correlations need frequencies, and the two fix cardinality and dependency: leave those out"
            )
        original = Original.given(shares, correlations)
        dependency = original.dependency(signed)
    if shares is not None and cardinality is None:
        cardinality = float(min(sum(shares), n_labels))
    listed = list_targets(
        [n_labels],
        len(splits[0]),
        splits[0].shape[1],
        check_tolerance("tolerance", tolerance),
        cardinality=cardinality,
        dependency=dependency,
        signed=signed,
        mean_ir=None if mean_ir is None else check_number("mean_ir", mean_ir, 1),
        frequencies=shares,
        original=original,
        max_correlation=None if max_correlation is None else check_number("max_correlation", max_correlation, 0, 1),
        targets=check_further_targets("targets", targets),
    )
    if not listed:
        raise ValueError("a toolbox needs a target: give cardinality, dependency or targets")
    names = default_names(n_labels)
    if is_depth(hierarchy):
        hierarchy = random_tree(hierarchy, names, exclusive, shares or (), np.random.default_rng(draw_seed()))
    rules = make_rules(names, hierarchy, exclusive, shares or (), original)
    refuse_forbidden(rules, listed, shares or ())
    style = check_style(
        check_shape("shape", shape), n_faces, inputs_per_label, splits[0].shape[1], 0, "the number of inputs"
    )
    weights = chosen.penalties if penalties is None else check_penalties("penalties", penalties)
    gamma = check_gamma(gamma, chosen)
    objective = Objective(
        splits, n_labels, listed, penalties=weights, recipe=chosen, gamma=gamma, signed=signed, rules=rules
    )
    if fitness_class is not None and not (isinstance(fitness_class, type) and issubclass(fitness_class, base.Fitness)):
        raise ValueError(f"fitness_class must be a subclass of deap.base.Fitness or None, got {fitness_class!r}")
    refine = chosen.defaults["refine"] if refine is None else check_flag("refine", refine)
    return build_toolbox(objective, style, refine=refine, fitness_class=fitness_class)


def build_toolbox(
    objective: Objective, style: Style, *, refine: bool, fitness_class: type[base.Fitness] | None = None
) -> base.Toolbox:
    toolbox = _Toolbox()
    region = Alias(toolbox, "region")
    evaluate = Alias(toolbox, "evaluate")
    apex_range = _apex_range(objective.inputs, objective.recipe)
    mixture: dict[str, Any] = {}
    if style == Style(style.n_faces):  # the paper's pyramids, whose alias takes the keywords of `random_region`
        sizes = {"n_features": objective.inputs.n_features, "n_faces": style.n_faces}
        toolbox.register("region", random_region, **sizes, apex_range=apex_range)
    else:
        place = objective.inputs.extent, objective.n_visible, apex_range
        toolbox.register("region", random_shape, style, *place)
    if len(style.shapes) > 1:
        with seeded_globals(0):
            mixture["forms"] = [form_of(random_shape(style._replace(shapes=(each,)), *place)) for each in style.shapes]
    if objective.rules and objective.n_labels == objective.rules.n_labels:
        mixture["rules"] = objective.rules
    toolbox.register("individual", init_hypothesis, region, objective.n_labels, fitness_class=fitness_class, **mixture)
    toolbox.register("population", tools.initRepeat, list, Alias(toolbox, "individual"))
    toolbox.register("evaluate", objective)
    toolbox.register("select", objective.recipe.select)
    toolbox.register("mate", cx_one_point)
    toolbox.register("mutate", mut_mixed, new_region=region)
    if refine:
        toolbox.register("refine", compiled_refine, objective=objective, evaluate=evaluate, new_region=region)
    else:
        toolbox.register("refine", no_refine)
    toolbox.register("labels", objective.labels)
    toolbox.register("targets", objective.targets)
    toolbox.register("inputs", objective.rows)
    coding = Coding(Alias(toolbox, "individual"), objective.inputs.extent, objective.n_visible, style.inputs_per_label)
    for method in (coding.encode, coding.decode, coding.bounds):
        toolbox.register(method.__name__, method)
    toolbox.register("stop", is_finished, objective=objective, evaluate=evaluate)
    return toolbox


def is_finished(individual: Any, *, objective: Objective, evaluate: Callable[[Any], Any]) -> bool:
    """Return whether the individual is on target with no added penalty, or has no loss under a swapped `evaluate`."""
    if unwrap(evaluate) is objective:
        return objective.is_satisfied(individual)
    fitness = individual.fitness
    return fitness.valid and max(fitness.weights) < 0 and not any(fitness.values)


def _check_splits(X: Any) -> list[NDArray[np.float64]]:
    several = isinstance(X, list | tuple) and len(X) > 0 and np.ndim(X[0]) == 2
    splits = [check_inputs(f"X[{index}]", part) for index, part in enumerate(X)] if several else [check_inputs("X", X)]
    if not splits[0].size:
        raise ValueError(f"X must have at least one training row and one column, got the shape {splits[0].shape}")
    if len({split.shape[1] for split in splits}) > 1:
        raise ValueError(
            f"the matrices in X must have as many columns each, got {[split.shape[1] for split in splits]}"
        )
    return [split for split in splits if len(split)]


def _apex_range(inputs: Inputs, recipe: Recipe) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    if recipe.central_apexes:
        centre = inputs.centre
        deviations = inputs.extent.deviations
        return centre - deviations / 2, centre + deviations / 2
    lows = inputs.extent.lows
    highs = inputs.extent.highs
    return None if lows.min() >= 0 and highs.max() <= 1 else (lows, highs)  # None is the unit cube of eq. 12
