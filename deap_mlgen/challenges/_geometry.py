"""Changes to one shape that keep the rest of its style. The visible inputs come first, and then the hidden ones."""

import math

import numpy as np
from numpy.typing import NDArray

from ..hypothesis import Ball, Box, CompiledShape, Extent, Region, Shape

_HIDDEN_VARIANCE = 1 / 12  # of a uniform input
_FOURTH_MOMENT = 0.8  # the variance of a centred uniform input's square, over its own variance squared


def on_columns(shape: Shape, width: int, new_width: int) -> Shape:
    """Return the same shape on rows that have further columns, or that lack the last ones, which it does not read."""
    if new_width == width:
        return shape
    if new_width < width and isinstance(shape, CompiledShape):
        return shape.from_matrix(shape.matrix[:, :new_width])
    return shape.placed(np.arange(width), new_width)


def hidden_pull(shape: Shape, visible: Extent, n_hidden: int) -> NDArray[np.float64]:
    """Return the way that the hidden inputs favour the label. Its length is their effect over the visible ones'."""
    n = len(visible.centre)
    if isinstance(shape, Region):
        normal = shape.normals[0]
        return normal[n:] * _HIDDEN_VARIANCE**0.5 / (np.linalg.norm(normal[:n] * visible.deviations) or 1)
    if isinstance(shape, Ball) and shape.inputs[-1] >= n:
        read = shape.inputs_read()[n:]
        way = np.where(read, shape.centre[n:] - 0.5 + 1e-9, 0)
        ratio = _spread(way[read], _HIDDEN_VARIANCE) / (_visible_spread(shape, visible) or 1)
        return way / np.linalg.norm(way) * math.sqrt(ratio)
    if isinstance(shape, Box):
        below, above = np.clip(shape.low[n:], 0, 0.99), np.clip(1 - shape.high[n:], 0, 0.99)
        cut = np.maximum(below, above)
        return np.sign(below - above) * np.sqrt(cut / (1 - cut))
    return np.zeros(n_hidden)


def with_hidden_pull(shape: Shape, pull: NDArray[np.float64], visible: Extent) -> Shape:
    """Return the shape with that `hidden_pull`, as nearly as its form allows, and of any size."""
    n, read = len(visible.centre), pull != 0
    if isinstance(shape, Region):
        normals = shape.normals[:, :n]
        scales = np.linalg.norm(normals * visible.deviations, axis=1, keepdims=True) / _HIDDEN_VARIANCE**0.5
        return Region(np.append(shape.apex[:n], np.full(len(pull), 0.5)), np.hstack([normals, scales * pull]))
    if isinstance(shape, Ball):
        least = _FOURTH_MOMENT * _HIDDEN_VARIANCE**2 * read.sum()
        spread = pull @ pull * _visible_spread(shape, visible)
        offsets = pull / (np.linalg.norm(pull) or 1) * math.sqrt(max(spread - least, 0) / (4 * _HIDDEN_VARIANCE))
        inputs = np.flatnonzero(np.append(shape.inputs_read()[:n], read))
        return Ball(np.append(shape.centre[:n], 0.5 + offsets), shape.radius, inputs)
    if isinstance(shape, Box):
        cut = pull**2 / (1 + pull**2)
        low, high = np.where(pull > 0, cut, -np.inf), np.where(pull < 0, 1 - cut, np.inf)
        return Box(np.append(shape.low[:n], low), np.append(shape.high[:n], high))
    return shape


def more_symmetric(shape: Shape, kept: float, visible: Extent) -> Shape:
    """Move a ball or a box toward the middle of the rows, or even out a region's weights. `kept` is from 0 to 1."""
    n, middle = len(visible.centre), visible.centre
    if isinstance(shape, Region):
        weights = shape.normals[:, :n] * visible.deviations
        even = np.sign(weights) * np.abs(weights) ** kept
        even *= np.linalg.norm(weights, axis=1, keepdims=True) / np.linalg.norm(even, axis=1, keepdims=True)
        return shape.replace(normals=np.hstack([even / visible.deviations, shape.normals[:, n:]]))
    if isinstance(shape, Ball):
        return Ball(np.append(middle + kept * (shape.centre[:n] - middle), shape.centre[n:]), 0, shape.inputs)
    if isinstance(shape, Box):
        low, high = np.maximum(shape.low[:n], visible.lows), np.minimum(shape.high[:n], visible.highs)
        shift, read = (1 - kept) * (middle - (low + high) / 2), shape.inputs_read()[:n]
        low, high = np.where(read, low + shift, -np.inf), np.where(read, high + shift, np.inf)
        return Box(np.append(low, shape.low[n:]), np.append(high, shape.high[n:]))
    return shape


def _visible_spread(ball: Ball, visible: Extent) -> float:
    read = ball.inputs_read()[: len(visible.centre)]
    return _spread((ball.centre[: len(read)] - visible.centre)[read], visible.deviations[read] ** 2)


def _spread(offsets: NDArray[np.float64], variances: NDArray[np.float64] | float) -> float:
    """Return the variance of a uniform row's squared distance from a point that lies this far from the middle."""
    return float(np.sum(variances * (4 * offsets**2 + _FOURTH_MOMENT * variances)))
