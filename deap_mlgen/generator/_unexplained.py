"""The uncertainty and the conditional dependency of a problem, and the jitter that gives them.

Both are measured without probabilities: the difference of two draws of a row's labels has twice the covariance of their
residuals. That holds with stages, hidden inputs and redrawn rows alike, and takes only counts of bits.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..hypothesis import MAX_JITTER_CORRELATION, Jitter, Region, Shape
from ..measures import LabelBits
from ._problem import Problem, Rows

TOLERANCE = 0.01
JUDGED_ROWS = 100_000  # the standard errors are then about 0.002
_FLOOR_ROWS = 16_384
_MOST_STEPS = 15
_LONGEST_STEP = 4  # the factor by which the scale may change at once
_NEGLIGIBLE = 0.05  # the jitter's share of the variance of a depth, beside that of hidden inputs
_MOST_SHARE = 0.6  # of what is wanted, that may have other causes; the rest lets the jitter steer
_WEAKENING = 0.6
# The conditional dependency is nearly the arcsine of the correlation, times a slope, times the root of the uncertainty.
_SLOPES = (0.1, 0.6)
_USUAL_SLOPE = 0.35


class Unexplained(NamedTuple):
    """The two measures, as they are reached or as they are wanted. One that is wanted may be None, to leave it free."""

    uncertainty: Any
    conditional_dependency: Any

    def less(self, reached: "Unexplained") -> "Unexplained":
        return Unexplained(*(0 if aim is None else aim - now for aim, now in zip(self, reached, strict=True)))


def measure_unexplained(
    problem: Problem, rng: np.random.Generator, n_rows: int = JUDGED_ROWS, pool: Rows | None = None
) -> Unexplained:
    """Measure on about this many new rows, or on new labels for a `pool` of the user's rows as the shapes read them."""
    hypothesis = problem.hypothesis
    parts = []
    step = 64 * min(-(-n_rows // 64), 128)
    for _ in range(-(-n_rows // step)):
        if pool is None:
            inputs = problem.inputs.draw(rng, step)
            problem.redraw(inputs, rng)
            inputs = problem.padded(inputs)
        else:
            inputs = hypothesis.with_unseen(pool[rng.integers(len(pool), size=step)], rng)
        again = hypothesis.with_unseen(inputs[:, : inputs.shape[1] - hypothesis.n_unseen], rng)
        parts.append(np.vstack([hypothesis.label_bits(inputs), hypothesis.label_bits(again)]))
    n_rows = step * len(parts)
    n_labels = len(hypothesis)
    common = LabelBits(np.hstack(parts), n_rows).common_rows.reshape(2, n_labels, 2, n_labels)
    within = common[0, :, 0] + common[1, :, 1]
    products = within - common[0, :, 1] - common[1, :, 0]
    counts, spreads, weights = within.diagonal(), np.sqrt(np.maximum(products.diagonal(), 1)), np.triu(within, 1)
    uncertainty = products.trace() / max(np.sum(counts * (1 - counts / (2 * n_rows))), 1)
    dependency = np.sum(np.abs(products) / np.outer(spreads, spreads) * weights) / max(weights.sum(), 1)
    return Unexplained(float(uncertainty), float(dependency))


def first_jitter(uncertainty: float, conditional_dependency: float | None, rows: Rows) -> Jitter:
    """Return about what the shapes that a search finds will need on these inputs."""
    scale = 0.65 * math.sqrt(_variance_ratio(uncertainty) * (rows.var(axis=0).mean() or 1))
    return Jitter(scale, _correlation((conditional_dependency or 0) / (_USUAL_SLOPE * math.sqrt(uncertainty))))


def next_jitter(
    problem: Problem, wanted: Unexplained, reached: Unexplained, slack: float, pool: Rows | None = None
) -> Jitter | None:
    """Return a jitter that is nearer to what is wanted, or None if this one is within `slack` or can get no nearer."""
    jitter = problem.hypothesis.jitter
    uncertainty_error, dependency_error = wanted.less(reached)
    if jitter is None or max(abs(uncertainty_error), abs(dependency_error)) <= slack:
        return None
    factor = _scale_factor(problem, wanted.uncertainty, reached.uncertainty, pool) if uncertainty_error else 1
    correlation = jitter.correlation
    if dependency_error:
        angle = 0 if np.ndim(correlation) else math.asin(correlation)
        root = math.sqrt(max(reached.uncertainty, 1e-4))
        slope = np.clip(reached.conditional_dependency / root / max(angle, 1e-9), *_SLOPES)
        if problem.labeled_only:  # redrawing sets the labels against each other, which hides a part of the slope
            slope = _SLOPES[1]
        correlation = _correlation(angle + dependency_error / (slope * root))
    moves_scale = abs(uncertainty_error) > slack and factor != 1
    moves_correlation = abs(dependency_error) > slack and correlation != jitter.correlation
    return Jitter(np.multiply(jitter.scale, factor), correlation) if moves_scale or moves_correlation else None


def _scale_factor(problem: Problem, wanted: float, reached: float, pool: Rows | None) -> float:
    """The variances of the jitter and of the hidden inputs add up, so the second is measured and set aside."""
    floor = _hidden_variance(problem, pool)
    now, needed, least = _variance_ratio(reached) - floor, _variance_ratio(wanted) - floor, _NEGLIGIBLE * floor
    if now < least and wanted < reached:
        return 1
    return np.clip(max(needed, least / 2) / max(now, least), _LONGEST_STEP**-2, _LONGEST_STEP**2) ** 0.5


def _hidden_variance(problem: Problem, pool: Rows | None) -> float:
    return _variance_ratio(_floor(problem, Jitter(1e-20), pool).uncertainty) if problem.hypothesis.n_hidden else 0


def _floor(problem: Problem, jitter: Jitter, pool: Rows | None) -> Unexplained:
    return measure_unexplained(with_jitter(problem, jitter), np.random.default_rng(0), _FLOOR_ROWS, pool)


def crowds_out_jitter(problem: Problem, wanted: Unexplained, pool: Rows | None) -> bool:
    """Return whether hidden inputs or earlier labels weigh so much that no jitter could give what is wanted."""
    hypothesis = problem.hypothesis
    if not (hypothesis.jitter and wanted.uncertainty and (hypothesis.n_hidden or len(hypothesis.stages) > 1)):
        return False
    if _hidden_variance(problem, pool) > _MOST_SHARE * _variance_ratio(wanted.uncertainty):
        return True
    if wanted.conditional_dependency is None:
        return False
    least = _floor(problem, Jitter(hypothesis.jitter.scale), pool).conditional_dependency
    return least > max(_MOST_SHARE * wanted.conditional_dependency, TOLERANCE)


def weakened(shape: Shape, n_visible: int, n_hidden: int) -> Shape:
    """Return a region that gives less weight to hidden inputs and earlier labels. Other shapes have no weights."""
    if not isinstance(shape, Region):
        return shape
    columns = np.arange(shape.n_features)
    factors = np.where(columns < n_visible, 1, _WEAKENING)
    usual = np.where(columns < n_visible + n_hidden, 0.5, 0)
    return Region(shape.apex + (shape.apex - usual) * (1 / factors - 1), shape.normals * factors)


def solve_jitter(
    problem: Problem,
    uncertainty: float | None,
    conditional_dependency: float | None,
    rng: np.random.Generator,
    pool: Rows | None = None,
    n_rows: int = 2 * JUDGED_ROWS,
) -> Jitter:
    """Return the jitter that brings the problem's shapes, as they are, nearest to these measures."""
    jitter = problem.hypothesis.jitter or Jitter(0.1)
    seed = rng.integers(2**63)
    for _ in range(_MOST_STEPS):
        problem = with_jitter(problem, jitter)
        reached = measure_unexplained(problem, np.random.default_rng(seed), n_rows, pool)
        nearer = next_jitter(problem, Unexplained(uncertainty, conditional_dependency), reached, n_rows**-0.5 / 3, pool)
        if nearer is None:
            break
        jitter = nearer
    return jitter


def with_jitter(problem: Problem, jitter: Jitter) -> Problem:
    hypothesis = problem.hypothesis.copy()
    hypothesis.jitter = jitter
    inputs = problem.distribution and problem.distribution._replace(has_key=True)
    return replace(problem, hypothesis=hypothesis, distribution=inputs)


def _correlation(angle: float) -> float:
    return min(math.sin(np.clip(angle, 0, math.pi / 2)), MAX_JITTER_CORRELATION)


def _variance_ratio(uncertainty: float) -> float:
    """Return about the variance of a depth's unseen part over that of its visible part, but for a constant factor."""
    share = min(max(uncertainty, 1e-4), 1 - 1e-4)
    return share**2 / (1 - share)
