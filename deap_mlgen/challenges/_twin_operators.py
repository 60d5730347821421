"""The operators that match a twin's difficulty, in DEAP's calling convention. All draw from the global `random`.

They move two `genes` that all labels share: the logarithm of the blur, and the smoothness. An evaluation takes seconds,
so a mutation does not step blindly, but by a model of the trials so far.
"""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from ..hypothesis import Hypothesis, checksum
from ._scoring import draws_of
from ._twin_labels import LabelModel

FIRST_TRIALS = ((-0.4, 0.0), (0.0, 0.0), (-0.2, 0.5), (-0.9, 0.25))
_BOUNDS = np.array([(-4.0, -0.3), (3.0, 0.7)])
_LONGEST_STEP = np.array([1.5, 0.5])
_RIDGES = (0.003, 0.017)  # on a step in the blur, and on the smoothness itself
_SIGMAS = (0.25, 0.25)  # of a blind step
_GUIDED_SHARE = 0.3  # the most of that which is added to a guided step
_SMOOTHNESS_WEIGHT = 0.015


def init_blurred(starts: Iterator[tuple[float, float]], *, model: LabelModel) -> Hypothesis:
    """Return a hypothesis near the next of the starts, which take turns so that a few individuals span both genes."""
    return _moved(Hypothesis(), np.array(next(starts)), _GUIDED_SHARE, model)


def mut_blur(individual: Any, *, model: LabelModel, original: tuple[float, ...]) -> tuple[Any]:
    """Move toward the genes at which the individual's `trials` predict the original's scores."""
    trials = np.array(list(getattr(individual, "trials", {}).values()))
    genes = np.array(_genes(individual))
    is_guided = len(trials) > 2
    if is_guided:
        genes = _next_trial(genes, trials[:, :2], trials[:, 2:] - original)
    return (_moved(individual, genes, _GUIDED_SHARE if is_guided else 1, model),)


def restore_labels(individual: Hypothesis, *, model: LabelModel) -> tuple[Any]:
    """The `refine` alias: give a copy the original's frequencies and correlations, and leave what its labels read."""
    copy = individual.copy()
    restored = model.restored(individual)
    copy[:] = restored
    copy.jitter = restored.jitter
    del copy.fitness.values
    return (copy,)


def share_trials(population: list[Any]) -> None:
    """Give each individual the genes and the mean scores of all so far. Its children and a checkpoint keep them."""
    trials = {name: trial for each in population for name, trial in getattr(each, "trials", {}).items()}
    for each in filter(draws_of, population):
        if hasattr(each, "genes"):
            trials[str(checksum(each))] = each.genes + np.mean(draws_of(each), axis=0).tolist()
    for each in population:
        each.trials = trials


def smoothness_cost(individual: Any) -> float:
    """Smooth weights are harder for trees, which have no say here, so they must earn their place."""
    return _SMOOTHNESS_WEIGHT * _genes(individual)[1] ** 2


def _genes(individual: Any) -> Sequence[float]:
    """An individual that another initialiser made has none."""
    return getattr(individual, "genes", FIRST_TRIALS[0])


def _moved(individual: Any, genes: NDArray[np.float64], most_share: float, model: LabelModel) -> Hypothesis:
    share = random.uniform(0, most_share)
    individual.genes = np.clip(genes + [random.gauss(0, share * sigma) for sigma in _SIGMAS], *_BOUNDS).tolist()
    blurred = model.blurred(math.exp(individual.genes[0]), individual.genes[1])
    individual[:] = blurred
    individual.jitter = blurred.jitter
    return individual


def _next_trial(
    start: NDArray[np.float64], trials: NDArray[np.float64], errors: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Step to where a linear model of the errors is least. It is fitted mostly to the trials that came nearest."""
    sizes = np.linalg.norm(errors, axis=1, keepdims=True)
    weights = 1 / (sizes + sizes.min() + 0.005)
    design = np.column_stack([np.ones(len(trials)), trials - start])
    fitted = np.linalg.lstsq(weights * design, weights * errors, rcond=None)[0]
    error = fitted[0]
    slopes = fitted[1:]
    limits = np.clip(_BOUNDS - start, -_LONGEST_STEP, _LONGEST_STEP)
    wanted = np.append(-error, [0, -_RIDGES[1] * start[1]])
    return start + optimize.lsq_linear(np.vstack([slopes.T, np.diag(_RIDGES)]), wanted, limits, "bvls").x
