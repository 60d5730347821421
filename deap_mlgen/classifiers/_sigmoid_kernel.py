"""Platt's sigmoid, which turns margins into probabilities."""

import math

import numpy as np

from .._common.compile import helper, threaded_kernel

_MOST_STEPS = 100
_LEAST_SLOPE = 1e-6
_LN2_HIGH, _LN2_LOW = (
    0.693145751953125,
    1.4286068203094173e-06,
)  # ln 2, in a part whose multiples are exact, and the rest
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@threaded_kernel
def fit_sigmoid(margins: np.ndarray, labels: np.ndarray, intercept: bool) -> tuple[float, float]:
    """Return `slope` and `offset` for P(label) = 1 / (1 + exp(-(slope * margin + offset))).

    Newton's method on Platt's softened targets, as Lin, Lin and Weng (2007) advise. The slope is never negative: on few
    positive rows luck can reverse the held-out margins, and then the label's frequency is the better answer.
    Without an intercept the slope is positive, so that the probability passes 0.5 where the margin passes 0.
    """
    n_rows, n_positive = len(labels), 0
    centre = 0.0
    for row in range(n_rows):
        n_positive += labels[row]
        centre += margins[row] / n_rows if intercept else 0.0
    spread = 0.0
    for row in range(n_rows):
        spread = max(spread, abs(margins[row] - centre))
    targets = (1 / (n_rows - n_positive + 2), (n_positive + 1) / (n_positive + 2))
    share = (n_positive * targets[1] + (n_rows - n_positive) * targets[0]) / n_rows
    prior = math.log(share / (1 - share)) if intercept else 0.0
    if not spread > 0:
        return (0.0 if intercept else 1.0), prior
    work = np.empty((3, n_rows))
    for row in range(n_rows):
        work[0, row] = (margins[row] - centre) / spread
    slope, offset, step_slope, step_offset, best = 0.0, prior, 0.0, 0.0, np.inf
    for _ in range(_MOST_STEPS):
        loss, d_slope, d_offset, d_slope2, d_both, d_offset2 = _loss_and_derivatives(
            work[0], labels, targets, slope + step_slope, offset + step_offset, work[1], work[2]
        )
        if not loss <= best:
            step_slope, step_offset = step_slope / 2, step_offset / 2
            continue
        slope, offset, best = slope + step_slope, offset + step_offset, loss
        if not intercept:
            d_offset, d_both = 0.0, 0.0
        determinant = d_slope2 * d_offset2 - d_both * d_both
        step_slope = (d_both * d_offset - d_offset2 * d_slope) / determinant
        step_offset = (d_both * d_slope - d_slope2 * d_offset) / determinant
        if -(step_slope * d_slope + step_offset * d_offset) < 1e-6:
            slope, offset = slope + step_slope, offset + step_offset
            break
    if not intercept:
        return max(slope, _LEAST_SLOPE) / spread, 0.0
    return (slope / spread, offset - slope * centre / spread) if slope > 0 else (0.0, prior)


@helper
def exp_of_minus(x: float) -> float:
    """Return exp(-x) to the last digit or two, for x >= 0. Unlike the library's, it can be vectorised."""
    x, is_tiny = x if x < 700 else 700.0, x > 700
    halvings = np.int32(x * (1 / _LN2_HIGH) + 0.5)
    rest = halvings * _LN2_HIGH - x + halvings * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return 0.0 if is_tiny else series * np.int64((1023 - halvings) << 52).view(np.float64)


@helper
def _loss_and_derivatives(
    margins: np.ndarray,
    labels: np.ndarray,
    targets: tuple[float, float],
    slope: float,
    offset: float,
    divisors: np.ndarray,
    probabilities: np.ndarray,
) -> tuple[float, float, float, float, float, float]:
    loss, d_slope, d_offset, d_slope2, d_both, d_offset2 = 0.0, 0.0, 0.0, 1e-12, 0.0, 1e-12
    product = 1.0
    for row in range(len(labels)):
        logit = slope * margins[row] + offset
        small = exp_of_minus(abs(logit))
        divisors[row], probabilities[row] = 1 + small, (1.0 if logit > 0 else small) / (1 + small)
    for row in range(len(labels)):
        x, target, probability = margins[row], targets[1] if labels[row] else targets[0], probabilities[row]
        logit = slope * x + offset
        loss += (logit if logit > 0 else 0.0) - target * logit
        product *= divisors[row]  # one logarithm serves hundreds of rows
        if product > 1e300:
            loss, product = loss + math.log(product), 1.0
        error, weight = probability - target, probability * (1 - probability)
        d_slope, d_offset = d_slope + error * x, d_offset + error
        d_slope2, d_both, d_offset2 = d_slope2 + weight * x * x, d_both + weight * x, d_offset2 + weight
    return loss + math.log(product), d_slope, d_offset, d_slope2, d_both, d_offset2
