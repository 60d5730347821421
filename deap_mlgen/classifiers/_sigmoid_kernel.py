"""Platt's sigmoid, which turns margins into probabilities."""

import math

import numpy as np
from numpy.typing import NDArray

from .._common.compile import helper, threaded_kernel

_MOST_STEPS = 100
_LEAST_SLOPE = 1e-6


@threaded_kernel
def fit_sigmoid(margins: NDArray[np.float64], labels: NDArray[np.int32], intercept: bool) -> tuple[float, float]:
    """Return `slope` and `offset` for P(label) = 1 / (1 + exp(-(slope * margin + offset))).

    The slope is never negative: on few positive rows luck can reverse the held-out margins, and then the label's
    frequency is the better answer. Without an intercept it is positive, so that a margin of 0 is the border.
    """
    n_rows = len(labels)
    n_positive = centre = spread = share = 0.0
    for row in range(n_rows):
        n_positive += labels[row]
        centre += intercept * margins[row] / n_rows
    targets = 1 / (n_rows - n_positive + 2), (n_positive + 1) / (n_positive + 2)  # Platt's, for 0 and for 1
    for row in range(n_rows):
        share += targets[labels[row]] / n_rows
        spread = max(spread, abs(margins[row] - centre))
    prior = intercept * math.log(share / (1 - share))
    spread = spread or 1.0
    slope, offset = _minimise_loss(margins, labels, centre, 1 / spread, targets, prior, intercept)
    if not intercept:
        return max(slope, _LEAST_SLOPE) / spread, 0.0
    if slope <= 0:
        return 0.0, prior
    return slope / spread, offset - slope * centre / spread


@helper
def _minimise_loss(
    margins: NDArray[np.float64],
    labels: NDArray[np.int32],
    centre: float,
    scale: float,
    targets: tuple[float, float],
    offset: float,
    intercept: bool,
) -> tuple[float, float]:
    """Run Newton's method with backtracking, as Lin, Lin and Weng (2007) advise, on the centred and scaled margins."""
    slope = slope_step = offset_step = 0.0
    best = np.inf
    for _ in range(_MOST_STEPS):
        loss = d_slope = d_offset = d_both = 0.0
        d_slope2 = d_offset2 = 1e-12
        product = 1.0
        for row in range(len(margins)):
            margin = (margins[row] - centre) * scale
            target = targets[1] if labels[row] else targets[0]
            logit = (slope + slope_step) * margin + offset + offset_step
            small = math.exp(-abs(logit))
            probability = (1.0 if logit > 0 else small) / (1 + small)
            loss += ((logit > 0) - target) * logit
            product *= 1 + small  # one logarithm serves hundreds of rows
            if product > 1e300:
                loss += math.log(product)
                product = 1.0
            error = probability - target
            weight = probability * (1 - probability)
            d_slope += error * margin
            d_slope2 += weight * margin * margin
            if intercept:
                d_offset += error
                d_offset2 += weight
                d_both += weight * margin
        loss += math.log(product)
        if not loss <= best:
            slope_step /= 2
            offset_step /= 2
            continue
        best = loss
        slope += slope_step
        offset += offset_step
        determinant = d_slope2 * d_offset2 - d_both * d_both
        slope_step = (d_both * d_offset - d_offset2 * d_slope) / determinant
        offset_step = (d_both * d_slope - d_slope2 * d_offset) / determinant
        if slope_step * d_slope + offset_step * d_offset > -1e-6:
            return slope + slope_step, offset + offset_step
    return slope, offset
