"""The genetic operators of section 4.3, in DEAP's calling convention. All draw from the global `random`."""

import math
import random
from collections.abc import Callable, MutableSequence, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike

from .._common.checks import check_integer, check_number
from .._common.random import draw_seed
from ..hypothesis import Hypothesis, Region, Rules, Shape, draw_regions, form_of, near_replicas
from ._alias import Alias

_Individual = TypeVar("_Individual", bound=MutableSequence[Any])

_ANGLES = (50.0, 80.0)  # of a pyramid's faces, in degrees (4.1)
_SIGMA = 0.01  # of a near replica (4.3)
_MAX_SHARE = 0.25  # of the labels that one mutation changes (4.3)
_MOST_DRAWS = 64
_REPLICA_SHARE = 0.5  # the paper gives none


class _Unstated(int):
    """A default that can be told from the same number given by the caller."""


DEFAULT_FACES = _Unstated(5)


def check_faces(n_faces: Any, n_inputs: int, inputs_name: str) -> int:
    """Return the number of faces. The default gives way where there are fewer inputs."""
    if isinstance(n_faces, _Unstated):
        return min(int(n_faces), n_inputs)
    return check_integer("n_faces", n_faces, 1, n_inputs, high_name=inputs_name)


def random_region(
    n_features: int,
    n_faces: int = DEFAULT_FACES,
    *,
    angles: tuple[float, float] = _ANGLES,
    apex_range: tuple[ArrayLike, ArrayLike] | None = None,
) -> Region:
    """Return a half-space (one face) or a pyramid (eq. 11 to 13).

    Args:
        angles: the range, in degrees, of the angle between the first normal and each other one.
        apex_range: the lowest and the highest corner of the box that holds the apex; the unit cube by default.
    """
    return _random_regions(1, n_features, n_faces, angles, apex_range)[0]


def _random_regions(
    count: int, n_features: int, n_faces: int = DEFAULT_FACES, angles: Any = _ANGLES, apex_range: Any = None
) -> list[Any]:
    n_faces = check_faces(n_faces, check_integer("n_features", n_features, 1), "n_features")
    if not 0 < angles[0] <= angles[1] < 180:
        raise ValueError(f"angles must be (low, high) with 0 < low <= high < 180, got {angles}")
    if apex_range is not None and not np.isfinite(np.hstack(apex_range)).all():
        raise ValueError(f"apex_range must be finite, got {apex_range}")
    return draw_regions(draw_seed(), count, n_features, n_faces, angles, apex_range)


def new_shapes(new_region: Callable[[], Shape], count: int) -> list[Shape]:
    """Return that many shapes from a `region` alias. Those of `random_region` are drawn in one call."""
    alias = new_region.current if isinstance(new_region, Alias) else new_region
    if isinstance(alias, partial) and alias.func is random_region:
        return _random_regions(count, *alias.args, **alias.keywords)
    return [new_region() for _ in range(count)]


def init_hypothesis(
    new_region: Callable[[], Shape],
    n_labels: int,
    fitness_class: type[base.Fitness] | None = None,
    forms: Sequence[type] = (),
    rules: Rules | None = None,
) -> Hypothesis:
    """Return a hypothesis with a new shape for each label. The labels take any classes in `forms` in turn."""
    if not forms:
        return Hypothesis(new_shapes(new_region, n_labels), fitness_class=fitness_class, rules=rules)
    shapes = [_of_form(new_region, forms[label % len(forms)]) for label in range(n_labels)]
    return Hypothesis(shapes, fitness_class=fitness_class, rules=rules)


def sel_roulette(individuals: Sequence[Any], k: int) -> list[Any]:
    """Select `k` individuals, each with a chance in proportion to 1 / loss.

    DEAP's `selRoulette` would prefer the worse ones. Individuals with no loss share the whole wheel, and so do equal
    ones. Where a value is negative or maximised, a slice grows with the lead over the worst individual instead.
    With several objectives the first decides.
    """
    losses = _losses(individuals, "sel_roulette")
    best = min(losses)
    if best == 0 or math.isinf(best) or best == max(losses):
        slices = [float(loss == best) for loss in losses]
    elif best > 0:
        slices = [best / loss for loss in losses]
    else:
        worst = max(0.0, *filter(math.isfinite, losses))
        slices = [max(worst - loss, 0.0) for loss in losses]
    return random.choices(individuals, slices, k=k)


def sel_rank_roulette(individuals: Sequence[Any], k: int) -> list[Any]:
    """Select `k` individuals, each with a chance in proportion to 1 / sqrt(rank), where the best has rank 1.

    Unlike `sel_roulette`, it selects as strongly when the losses are close together as when they are far apart.
    """
    _losses(individuals, "sel_rank_roulette")
    ranked = tools.selBest(individuals, len(individuals))
    return random.choices(ranked, [1 / math.sqrt(rank + 1) for rank in range(len(ranked))], k=k)


def _losses(individuals: Sequence[Any], caller: str) -> list[float]:
    losses = [-each.fitness.wvalues[0] if each.fitness.valid else math.nan for each in individuals]
    if any(map(math.isnan, losses)):
        raise ValueError(f"{caller} needs a valid fitness on every individual, and no NaN: evaluate them first")
    return losses


def cx_one_point(first: _Individual, second: _Individual) -> tuple[_Individual, _Individual]:
    """Exchange the regions past a random label. A single region has no such point, and stays as it is."""
    return tools.cxOnePoint(first, second) if min(len(first), len(second)) > 1 else (first, second)


def mut_replace(
    hypothesis: _Individual, new_region: Callable[[], Shape], max_share: float = _MAX_SHARE
) -> tuple[_Individual]:
    """Give between one label and `max_share` of the labels a new random region."""
    return mut_mixed(hypothesis, new_region, replica_share=0, max_share=max_share)


def mut_near_replica(
    hypothesis: _Individual, sigma: float = _SIGMA, max_share: float = _MAX_SHARE
) -> tuple[_Individual]:
    """Give between one label and `max_share` of the labels another label's region, with Gaussian noise added."""
    return mut_mixed(hypothesis, Shape, replica_share=1, sigma=sigma, max_share=max_share)  # it draws no new shape


def mut_mixed(
    hypothesis: _Individual,
    new_region: Callable[[], Shape],
    replica_share: float = _REPLICA_SHARE,
    sigma: float = _SIGMA,
    max_share: float = _MAX_SHARE,
) -> tuple[_Individual]:
    """Apply the paper's mutation: each label picked becomes a near replica with chance `replica_share`, or else new.

    In a mixture of shapes, each label keeps its form.
    """
    replica_share = check_number("replica_share", replica_share, 0, 1)
    sigma = check_number("sigma", sigma, 0)
    most = max(1, int(len(hypothesis) * check_number("max_share", max_share, 0, 1)))
    replicated: list[int] = []
    renewed: list[int] = []
    for label in random.sample(range(len(hypothesis)), random.randint(1, most)):
        (replicated if random.random() < replica_share else renewed).append(label)
    replicas = near_replicas([_model(hypothesis, label) for label in replicated], sigma, draw_seed())
    for label, shape in zip(replicated + renewed, replicas + new_shapes(new_region, len(renewed)), strict=True):
        form = form_of(hypothesis[label])
        hypothesis[label] = shape if form_of(shape) is form else _of_form(new_region, form)
    return (hypothesis,)


def _of_form(new_region: Callable[[], Shape], form: type) -> Shape:
    """Return a new shape of that class, unless `new_region` seems to make none."""
    for _ in range(_MOST_DRAWS):
        shape = new_region()
        if form_of(shape) is form:
            break
    return shape


def _model(hypothesis: Sequence[Shape], label: int) -> Shape:
    """Return the shape of another label, of the same form."""
    n_labels = len(hypothesis)
    form = form_of(hypothesis[label])
    other = (label + 1 + random.randrange(n_labels - 1 or 1)) % n_labels  # a lone label copies itself
    while form_of(hypothesis[other]) is not form:
        other = (other + 1) % n_labels
    return hypothesis[other]
