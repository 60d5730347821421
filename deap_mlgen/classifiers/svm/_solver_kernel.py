"""The dual of one SVM, solved from any feasible start, to LibSVM's stopping rule.

A weight is a row's alpha times its sign. The weights lie between `low` and `high` and sum to 0, so a kernel may be
shifted until its diagonal is 0: see `_gram.py`. A row with `low == high == 0` is held out, and still gets a margin.

Steps on pairs of rows (SMO, with the second-order choice of Fan, Chen and Lin, 2005) find which rows are on the margin.
They converge slowly when C is large, so between runs of them a Newton step solves for all of those rows at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._common.compile import helper
from ..._common.matrices import Floats

Gram = NDArray[np.float32]

TOLERANCE = 1e-3
# A row's number rides in the low bits of a float, so that an arg-max is a plain integer max, which is vectorised.
MAX_ROWS = 1 << 13
_ROW_BITS = MAX_ROWS - 1
_LEAST_CURVATURE = np.float32(1e-12)
_RIDGE = 2e-6  # relative; above the rounding of a float32 kernel, which could make a singular matrix indefinite
_LEAST_RUN = 40
_MOST_RUNS = 20_000
_MOST_FREE = 2_048  # rows in a Newton step, whose two matrices then take 64 MB
_LANES = 4  # rows of whole vectors leave the compiled loops no remainder


class Scratch(NamedTuple):
    """Room to work in, since code that allocates takes much longer to compile. All but `spare` have an entry a row."""

    low: Floats
    high: Floats
    before: Floats
    changes: Floats
    rows: NDArray[np.int64]
    slopes: NDArray[np.float32]
    may_rise: NDArray[np.float32]
    may_fall: NDArray[np.float32]
    spare: Floats


def new_scratch(n_rows: int) -> Scratch:
    spare = np.empty(2 * (min(n_rows, _MOST_FREE) + _LANES) ** 2)
    doubles = np.empty((4, n_rows))
    singles = np.empty((3, n_rows), np.float32)
    return Scratch._make([*doubles, np.empty(n_rows, np.int64), *singles, spare])


@helper
def solve(
    gram: Gram, signs: Floats, low: Floats, high: Floats, weights: Floats, outputs: Floats, scratch: Scratch
) -> float:
    """Optimise `weights` in place, keeping `outputs == gram @ weights`.

    Return the bias, or NaN if it gives up.
    """
    n_rows = len(signs)
    free, slopes, may_rise, may_fall = scratch.rows, scratch.slopes, scratch.may_rise, scratch.may_fall
    for row in range(n_rows):
        scratch.before[row] = weights[row]
    effort = 0
    for _ in range(_MOST_RUNS):
        gap, bias, n_free = _inspect(signs, low, high, weights, outputs, free)
        if gap < TOLERANCE:
            return bias
        # Each kind of step gets about the same time, so neither can cost much where the other would have done.
        newton_cost = n_free**3 // (2 * n_rows)
        if 2 < n_free <= _MOST_FREE and effort > newton_cost:
            _newton_steps(gram, signs, low, high, weights, outputs, free[:n_free], scratch.spare)
            effort = 0
        else:
            for row in range(n_rows):
                slopes[row] = signs[row] - outputs[row] - bias
            for row in range(n_rows):
                may_rise[row] = weights[row] < high[row]
                may_fall[row] = weights[row] > low[row]
            run = max(_LEAST_RUN, newton_cost // 2)
            _pair_steps(gram, low, high, weights, slopes, may_rise, may_fall, run)
            effort += run
        track(gram, weights, outputs, scratch)
    return np.nan


@helper
def track(gram: Gram, weights: Floats, outputs: Floats, scratch: Scratch) -> None:
    """Bring `outputs` and `scratch.before` up to `weights`, in double precision, so that no rounding builds up."""
    before, changes, rows = scratch.before, scratch.changes, scratch.rows
    count = np.uint64(0)
    for row in range(len(weights)):
        change = weights[row] - before[row]
        rows[count], changes[count], before[row] = row, change, weights[row]
        count += np.uint64(change != 0)
    add_rows(gram, rows[:count], changes, outputs)


@helper
def add_rows(matrix: Gram, rows: NDArray[np.integer], factors: Floats, total: Floats) -> None:
    """Add `factors @ matrix[rows]` to `total`, in an order that no processor changes."""
    for i in range(len(rows)):
        _add_scaled(total, matrix[rows[i]], factors[i])


@helper
def _add_scaled(target: Floats, source: NDArray[np.floating], factor: float) -> None:
    for j in range(len(target)):
        target[j] += factor * source[j]


@helper
def _inspect(
    signs: Floats, low: Floats, high: Floats, weights: Floats, outputs: Floats, free: NDArray[np.int64]
) -> tuple[float, float, int]:
    """Return the worst violation of optimality, the bias, and how many rows it listed in `free` as off their bounds."""
    most, least, total, n_free = -np.inf, np.inf, 0.0, 0
    for row in range(len(signs)):
        slope, may_rise, may_fall = signs[row] - outputs[row], weights[row] < high[row], weights[row] > low[row]
        most = max(most, slope if may_rise else -np.inf)
        least = min(least, slope if may_fall else np.inf)
        is_free = may_rise & may_fall
        free[n_free] = row
        n_free += is_free
        total += is_free * slope
    return most - least, total / n_free if n_free else (most + least) / 2, n_free


@helper
def _keyed(value: np.float32, row: int) -> np.int32:
    return np.int32((np.float32(value).view(np.int32) & ~_ROW_BITS) | row)


@helper
def _pair_steps(
    gram: Gram,
    low: Floats,
    high: Floats,
    weights: Floats,
    slopes: NDArray[np.float32],
    may_rise: NDArray[np.float32],
    may_fall: NDArray[np.float32],
    n_steps: int,
) -> None:
    n_rows = len(slopes)
    zero = np.float32(0)
    first = 0
    steepest = np.float32(-np.inf)
    for row in range(n_rows):
        if slopes[row] > steepest and may_rise[row]:
            first = row
            steepest = slopes[row]
    for _ in range(n_steps):
        to_first = gram[first]
        top = slopes[first]
        best = np.int32(0)
        widest = np.int32(0)
        for row in range(n_rows):
            drop = (top - slopes[row]) * may_fall[row]
            drop = drop if drop > zero else zero
            best = max(best, _keyed(drop * drop / (_LEAST_CURVATURE - to_first[row]), row))
            widest = max(widest, np.float32(drop).view(np.int32))
        if np.int32(widest).view(np.float32) < 0.9 * TOLERANCE:
            break
        second = best & _ROW_BITS
        to_second = gram[second]
        room_above = high[first] - weights[first]
        room_below = weights[second] - low[second]
        step = min((top - slopes[second]) / (_LEAST_CURVATURE - 2.0 * to_first[second]), room_above, room_below)
        weights[first] = high[first] if step == room_above else weights[first] + step
        weights[second] = low[second] if step == room_below else weights[second] - step
        may_rise[first] = weights[first] < high[first]
        may_fall[first] = weights[first] > low[first]
        may_rise[second] = weights[second] < high[second]
        may_fall[second] = weights[second] > low[second]
        size = np.float32(step)
        floor = slopes[second] - size * to_first[second]
        best = np.int32(0)
        for row in range(n_rows):
            slope = slopes[row] - size * (to_first[row] - to_second[row])
            slopes[row] = slope
            best = max(best, _keyed((slope - floor) * may_rise[row], row))
        first = int(best & _ROW_BITS if best > _ROW_BITS else second)


@helper
def _newton_steps(
    gram: Gram,
    signs: Floats,
    low: Floats,
    high: Floats,
    weights: Floats,
    outputs: Floats,
    free: NDArray[np.int64],
    spare: Floats,
) -> None:
    """Move the free rows toward their joint optimum. One that meets its bound stays there, and the rest go on."""
    size = len(free)
    height = 2 * size + 4
    width = size + -size % _LANES
    for cell in range(height * width):
        spare[cell] = 0  # the columns past `size` stay so
    work = spare[: height * width].reshape(height, width)
    block = work[:size]
    inverse = work[size : 2 * size]
    slopes, direction, bend, moving = work[-1], work[-2], work[-3], work[-4]
    for a in range(size):
        slopes[a] = signs[free[a]] - outputs[free[a]]
        moving[a] = 1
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
            rise += direction[a] * slopes[a]
            curvature += direction[a] * bend[a]
            if direction[a] != 0:
                room = ((high[free[a]] if direction[a] > 0 else low[free[a]]) - weights[free[a]]) / direction[a]
                if room < step:
                    step = room
                    blocked = a
        if not rise > 0:
            return
        if rise < step * curvature:
            step = rise / curvature
            blocked = -1
        for a in range(size):
            weights[free[a]] = min(max(weights[free[a]] + step * direction[a], low[free[a]]), high[free[a]])
        _add_scaled(slopes, bend, -step)
        if blocked < 0:
            return
        weights[free[blocked]] = high[free[blocked]] if direction[blocked] > 0 else low[free[blocked]]
        moving[blocked] = 0
        for a in range(size):
            bend[a] = inverse[blocked, a]
        _constrain(inverse, bend, bend[blocked])


@helper
def _invert_on_zero_sum(block: Floats, inverse: Floats, ones: Floats, spare: Floats) -> bool:
    """Fill `inverse` with the map from slopes to the best move that sums to 0. Return whether there is one."""
    size = len(block)
    scale = 0.0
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
            _add_scaled(inverse[a], spare, -factor)
            inverse[a, pivot] = -factor * spare[pivot]
        for b in range(size):
            inverse[pivot, b] = spare[b]
    _multiply(inverse, ones, spare)
    total = 0.0
    for a in range(size):
        total += spare[a]
    _constrain(inverse, spare, total)
    return True


@helper
def _constrain(inverse: Floats, image: Floats, length: float) -> None:
    """Forbid moves along a vector `v`, given `image = inverse @ v` and `length = v @ image`."""
    for a in range(len(inverse)):
        _add_scaled(inverse[a], image, -image[a] / length)


@helper
def _multiply(symmetric: Floats, vector: Floats, result: Floats) -> None:
    for a in range(len(vector)):
        result[a] = 0
    for a in range(len(symmetric)):
        if vector[a] != 0:
            _add_scaled(result, symmetric[a], vector[a])


@helper
def _centre(vector: Floats, moving: Floats, n_moving: int) -> None:
    total = 0.0
    for a in range(len(vector)):
        total += vector[a] * moving[a]
    for a in range(len(vector)):
        vector[a] = (vector[a] - total / n_moving) * moving[a]
