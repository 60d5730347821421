"""The uncertainty and the conditional dependency of a problem, and the jitter that gives them.

Both are measured without probabilities: the difference of two draws of a row's labels has twice the covariance of their
residuals. That holds with stages, hidden inputs and redrawn rows alike, and takes only counts of bits.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..hypothesis import MAX_JITTER_CORRELATION, Jitter
from ..measures import LabelBits
from ._problem import Problem, Rows

TOLERANCE = 0.01
JUDGED_ROWS = 100_000  # the standard errors are then about 0.002
_SLOPE_ROWS = 4_096
_MOST_STEPS = 12
_SCALE_STEP, _LONGEST_SCALE_STEP = 0.5, 1.5  # in its logarithm
_FLAT = 0.05  # a slope at which the hidden inputs cause nearly all of the uncertainty
# The conditional dependency is nearly linear in the arcsine of the jitter's correlation.
_MIDDLE_ANGLE, _WIDEST_ANGLE = 0.4, math.asin(MAX_JITTER_CORRELATION)


class Unexplained(NamedTuple):
    """The two measures, as they are reached or as they are wanted. One that is None is left free."""

    uncertainty: float | None
    conditional_dependency: float | None


def measure_unexplained(
    problem: Problem, rng: np.random.Generator, n_rows: int = JUDGED_ROWS, pool: Rows | None = None
) -> Unexplained:
    """Measure on about this many new rows, or on new labels for a `pool` of the user's rows as the shapes read them."""
    hypothesis, parts = problem.hypothesis, []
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
    n_rows, n_labels = step * len(parts), len(hypothesis)
    common = LabelBits(np.hstack(parts), n_rows).common_rows.reshape(2, n_labels, 2, n_labels)
    within = common[0, :, 0] + common[1, :, 1]
    products = within - common[0, :, 1] - common[1, :, 0]
    counts, spreads, weights = within.diagonal(), np.sqrt(np.maximum(products.diagonal(), 1)), np.triu(within, 1)
    uncertainty = products.trace() / max(np.sum(counts * (1 - counts / (2 * n_rows))), 1)
    dependency = np.sum(np.abs(products) / np.outer(spreads, spreads) * weights) / max(weights.sum(), 1)
    return Unexplained(float(uncertainty), float(dependency))


def first_jitter(uncertainty: float, conditional_dependency: float | None, rows: Rows) -> Jitter:
    """Return about what random shapes would need on these inputs."""
    deviation = math.sqrt(rows.var(axis=0).mean()) or 1
    angle = (conditional_dependency or 0) / (0.35 * math.sqrt(uncertainty))
    return Jitter(0.5 * deviation * (uncertainty / (1 - uncertainty)) ** 0.8, _correlation(angle))


def next_jitter(
    problem: Problem, wanted: Unexplained, reached: Unexplained, slack: float, pool: Rows | None = None
) -> Jitter | None:
    """Return the jitter after one step of Newton's method, or None if it is within `slack` or can get no nearer."""
    jitter = problem.hypothesis.jitter
    errors = [0 if aim is None else aim - now for aim, now in zip(wanted, reached, strict=True)]
    if jitter is None or max(map(abs, errors)) <= slack:
        return None

    def measured(log_factor: float, angle: float) -> Unexplained:
        tried = with_jitter(problem, Jitter(np.multiply(jitter.scale, math.exp(log_factor)), _correlation(angle)))
        return measure_unexplained(tried, np.random.default_rng(0), _SLOPE_ROWS, pool)

    middle, log_factor, correlation = measured(0, _MIDDLE_ANGLE), 0.0, jitter.correlation
    if errors[0]:
        slope = (_logit(measured(_SCALE_STEP, _MIDDLE_ANGLE)[0]) - _logit(middle[0])) / _SCALE_STEP
        if slope > _FLAT or errors[0] > 0 or middle[0] > 0.9:
            log_factor = (_logit(wanted[0]) - _logit(reached[0])) / max(slope, _FLAT)
    if errors[1]:
        slope = (measured(0, _WIDEST_ANGLE)[1] - middle[1]) / (_WIDEST_ANGLE - _MIDDLE_ANGLE)
        angle = _MIDDLE_ANGLE if np.ndim(correlation) else math.asin(correlation)
        correlation = _correlation(angle + errors[1] / max(slope, 0.01))
    moves = (log_factor != 0, correlation != jitter.correlation)
    if not any(can_move and abs(error) > slack for can_move, error in zip(moves, errors, strict=True)):
        return None
    factor = math.exp(np.clip(log_factor, -_LONGEST_SCALE_STEP, _LONGEST_SCALE_STEP))
    return Jitter(np.multiply(jitter.scale, factor), correlation)


def solve_jitter(
    problem: Problem,
    uncertainty: float | None,
    conditional_dependency: float | None,
    rng: np.random.Generator,
    pool: Rows | None = None,
    n_rows: int = 2 * JUDGED_ROWS,
) -> Jitter:
    """Return the jitter that brings the problem's shapes, as they are, nearest to these measures."""
    jitter, seed = problem.hypothesis.jitter or Jitter(0.1), rng.integers(2**63)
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
    return MAX_JITTER_CORRELATION if angle >= _WIDEST_ANGLE else math.sin(max(angle, 0))


def _logit(share: float) -> float:
    share = min(max(share, 1e-4), 1 - 1e-4)
    return math.log(share / (1 - share))
