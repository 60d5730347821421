"""The dual of one SVM, solved from any feasible start, to LibSVM's stopping rule.

A weight is a row's alpha times its sign. The weights lie between `low` and `high` and sum to 0, so a kernel may be
shifted until its diagonal is 0: see `_gram.py`. A row with `low == high == 0` is held out, and still gets a margin.

Steps on pairs of rows (SMO, with the second-order choice of Fan, Chen and Lin, 2005) find which rows are on the margin.
They converge slowly when C is large, so between runs of them a Newton step solves for all of those rows at once.
"""

import numpy as np

from ..._compile import helper, kernel

TOLERANCE = 1e-3
# A row's number rides in the low bits of a float, so that an arg-max is a plain integer max, which is vectorised.
MAX_ROWS = 1 << 13
_ROW_BITS = MAX_ROWS - 1
_LEAST_CURVATURE = np.float32(1e-12)
_RIDGE = 2e-6  # relative; above the rounding of a float32 kernel, which could make a singular matrix indefinite
_LEAST_RUN = 40
_MOST_RUNS = 20_000


@kernel
def solve(
    gram: np.ndarray, signs: np.ndarray, low: np.ndarray, high: np.ndarray, weights: np.ndarray, outputs: np.ndarray
) -> float:
    """Optimise `weights` in place, keeping `outputs == gram @ weights`. Return the bias, or NaN if it gives up."""
    n_rows = len(signs)
    work = np.empty((3, n_rows), np.float32)
    before, free = weights.copy(), np.empty(n_rows, np.int64)
    effort = 0
    for _ in range(_MOST_RUNS):
        gap, bias, n_free = _inspect(signs, low, high, weights, outputs, free)
        if gap < TOLERANCE:
            return bias
        # Each kind of step gets about the same time, so neither can cost much where the other would have done.
        newton_cost = n_free**3 // (2 * n_rows)
        if n_free > 2 and effort > newton_cost:
            _newton_steps(gram, signs, low, high, weights, outputs, free[:n_free])
            effort = 0
        else:
            for row in range(n_rows):
                work[0, row] = signs[row] - outputs[row] - bias
                work[1, row], work[2, row] = weights[row] < high[row], weights[row] > low[row]
            run = max(_LEAST_RUN, newton_cost // 2)
            _pair_steps(gram, low, high, weights, work[0], work[1], work[2], run)
            effort += run
        track(gram, weights, before, outputs)
    return np.nan


@helper
def track(gram: np.ndarray, weights: np.ndarray, before: np.ndarray, outputs: np.ndarray) -> None:
    """Bring `outputs` and `before` up to `weights`, in double precision, so that no step's rounding builds up."""
    for row in range(len(weights)):
        change = weights[row] - before[row]
        if change != 0:
            before[row] = weights[row]
            values = gram[row]
            for other in range(len(outputs)):
                outputs[other] += change * values[other]


@helper
def _inspect(
    signs: np.ndarray, low: np.ndarray, high: np.ndarray, weights: np.ndarray, outputs: np.ndarray, free: np.ndarray
) -> tuple[float, float, int]:
    """Return the worst violation of optimality, the bias, and how many rows it listed in `free` as off their bounds."""
    most, least, total, n_free = -np.inf, np.inf, 0.0, 0
    for row in range(len(signs)):
        slope = signs[row] - outputs[row]
        may_rise, may_fall = weights[row] < high[row], weights[row] > low[row]
        most, least = max(most, slope if may_rise else -np.inf), min(least, slope if may_fall else np.inf)
        if may_rise and may_fall:
            free[n_free] = row
            total, n_free = total + slope, n_free + 1
    return most - least, total / n_free if n_free else (most + least) / 2, n_free


@helper
def _keyed(value: np.float32, row: int) -> np.int32:
    return np.int32((np.float32(value).view(np.int32) & ~_ROW_BITS) | row)


@helper
def _pair_steps(
    gram: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    may_rise: np.ndarray,
    may_fall: np.ndarray,
    n_steps: int,
) -> None:
    n_rows, zero = len(slopes), np.float32(0)
    first, steepest = 0, -np.inf
    for row in range(n_rows):
        if may_rise[row] and slopes[row] > steepest:
            first, steepest = row, slopes[row]
    for _ in range(n_steps):
        to_first, top = gram[first], slopes[first]
        best, widest = np.int32(0), np.int32(0)
        for row in range(n_rows):
            drop = (top - slopes[row]) * may_fall[row]
            drop = drop if drop > zero else zero
            best = max(best, _keyed(drop * drop / (_LEAST_CURVATURE - to_first[row]), row))
            widest = max(widest, np.float32(drop).view(np.int32))
        if np.int32(widest).view(np.float32) < 0.9 * TOLERANCE:
            return
        second = best & _ROW_BITS
        to_second = gram[second]
        room_above, room_below = high[first] - weights[first], weights[second] - low[second]
        step = min((top - slopes[second]) / (_LEAST_CURVATURE - 2.0 * to_first[second]), room_above, room_below)
        weights[first] = high[first] if step == room_above else weights[first] + step
        weights[second] = low[second] if step == room_below else weights[second] - step
        may_rise[first], may_fall[first] = weights[first] < high[first], weights[first] > low[first]
        may_rise[second], may_fall[second] = weights[second] < high[second], weights[second] > low[second]
        size = np.float32(step)
        floor, best = slopes[second] - size * to_first[second], np.int32(0)
        for row in range(n_rows):
            slope = slopes[row] - size * (to_first[row] - to_second[row])
            slopes[row] = slope
            best = max(best, _keyed((slope - floor) * may_rise[row], row))
        first = int(best & _ROW_BITS if best > _ROW_BITS else second)


@kernel
def _newton_steps(
    gram: np.ndarray,
    signs: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    outputs: np.ndarray,
    free: np.ndarray,
) -> None:
    """Move the free rows toward their joint optimum. One that meets its bound stays there, and the rest go on."""
    size = len(free)
    block, inverse, vectors = np.empty((size, size)), np.empty((size, size)), np.empty((4, size))
    slopes, direction, bend, moving = vectors[0], vectors[1], vectors[2], vectors[3]
    for a in range(size):
        slopes[a], moving[a] = signs[free[a]] - outputs[free[a]], 1
        for b in range(size):
            block[a, b] = gram[free[a], free[b]]
    if not _invert_on_zero_sum(block, inverse, moving, bend):
        return
    for n_moving in range(size, 1, -1):
        _centre(slopes, moving, n_moving)
        _multiply(inverse, slopes, direction)
        _centre(direction, moving, n_moving)
        _multiply(block, direction, bend)
        rise, curvature, step, blocked = 0.0, 0.0, np.inf, -1
        for a in range(size):
            rise, curvature = rise + direction[a] * slopes[a], curvature + direction[a] * bend[a]
            if direction[a] != 0:
                room = ((high[free[a]] if direction[a] > 0 else low[free[a]]) - weights[free[a]]) / direction[a]
                if room < step:
                    step, blocked = room, a
        if not rise > 0:
            return
        if rise < step * curvature:
            step, blocked = rise / curvature, -1
        for a in range(size):
            weights[free[a]] = min(max(weights[free[a]] + step * direction[a], low[free[a]]), high[free[a]])
            slopes[a] -= step * bend[a]
        if blocked < 0:
            return
        weights[free[blocked]] = high[free[blocked]] if direction[blocked] > 0 else low[free[blocked]]
        moving[blocked] = 0
        for a in range(size):
            bend[a] = inverse[blocked, a]
        _constrain(inverse, bend, bend[blocked])


@helper
def _invert_on_zero_sum(block: np.ndarray, inverse: np.ndarray, ones: np.ndarray, spare: np.ndarray) -> bool:
    """Fill `inverse` with the map from slopes to the best move that sums to 0. Return whether there is one."""
    size, scale = len(block), 0.0
    for a in range(size):
        scale = max(scale, -block[0, a])
    # Inner products about the first row, plus a constant: positive definite, and the same on moves that sum to 0.
    for a in range(size):
        for b in range(size):
            inverse[a, b] = block[a, b] - block[0, a] - block[0, b] + scale
        inverse[a, a] += _RIDGE * scale
    for pivot in range(size):  # Gauss-Jordan
        value = inverse[pivot, pivot]
        if not value > 0:
            return False
        inverse[pivot, pivot] = 1
        for b in range(size):
            spare[b] = inverse[pivot, b] / value
        for a in range(size):
            factor = inverse[a, pivot]
            inverse[a, pivot] = 0
            for b in range(size):
                inverse[a, b] -= factor * spare[b]
        for b in range(size):
            inverse[pivot, b] = spare[b]
    _multiply(inverse, ones, spare)
    total = 0.0
    for a in range(size):
        total += spare[a]
    _constrain(inverse, spare, total)
    return True


@helper
def _constrain(inverse: np.ndarray, image: np.ndarray, length: float) -> None:
    """Forbid moves along a vector `v`, given `image = inverse @ v` and `length = v @ image`."""
    for a in range(len(image)):
        factor = image[a] / length
        for b in range(len(image)):
            inverse[a, b] -= factor * image[b]


@helper
def _multiply(symmetric: np.ndarray, vector: np.ndarray, result: np.ndarray) -> None:
    for a in range(len(vector)):
        result[a] = 0
    for a in range(len(vector)):
        factor = vector[a]
        if factor != 0:
            for b in range(len(vector)):
                result[b] += factor * symmetric[a, b]


@helper
def _centre(vector: np.ndarray, moving: np.ndarray, n_moving: int) -> None:
    total = 0.0
    for a in range(len(vector)):
        total += vector[a] * moving[a]
    for a in range(len(vector)):
        vector[a] = (vector[a] - total / n_moving) * moving[a]
