"""Draw a region, and find the rows inside it.

A shape is a matrix whose first row is the apex and whose other rows are the normals.
"""

import math

import numpy as np

from ..._compile import helper, kernel
from ..._random_kernel import normal, uniform

_TILE_WORDS = 8  # 512 rows stay in the processor's nearest cache while every region visits them


@helper
def dot(first: np.ndarray, second: np.ndarray) -> float:
    # Not BLAS, whose order of summation depends on the processor.
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@kernel
def draw_shape(seed: int, n_features: int, n_faces: int, min_angle: float, max_angle: float) -> np.ndarray:
    """Return a half-space or a pyramid with its apex in the unit cube (eq. 12 and 13); angles are in degrees."""
    state = np.full(1, seed, np.uint64)
    shape = np.empty((n_faces + 1, n_features))
    for feature in range(n_features):
        shape[0, feature] = uniform(state)
    face = 1
    while face <= n_faces:
        for feature in range(n_features):
            shape[face, feature] = 2 * uniform(state) - 1
        for earlier in range(1, face):  # Gram-Schmidt
            overlap = dot(shape[face], shape[earlier])
            for feature in range(n_features):
                shape[face, feature] -= overlap * shape[earlier, feature]
        length = math.sqrt(dot(shape[face], shape[face]))
        if length < 1e-4:  # the rank fell short, so this vector is drawn again
            continue
        if n_faces > 1:
            for feature in range(n_features):
                shape[face, feature] /= length
        face += 1
    for face in range(2, n_faces + 1):
        lean = 1 / math.tan(math.radians(min_angle + (max_angle - min_angle) * uniform(state)))  # lambda of eq. 13
        for feature in range(n_features):
            shape[face, feature] += lean * shape[1, feature]
    return shape


@kernel
def add_noise(seed: int, values: np.ndarray, sigma: float) -> np.ndarray:
    state = np.full(1, seed, np.uint64)
    noisy = np.empty(len(values))
    for index in range(len(values)):
        noisy[index] = values[index] + sigma * normal(state)
    return noisy


@helper
def cut(heights: np.ndarray, level: float | np.float32, column: np.ndarray) -> None:
    """Set a bit of `column` for each height that reaches `level`."""
    for index in range(len(column)):
        word, block = np.uint64(0), heights[64 * index : 64 * index + 64]
        for row in range(len(block)):
            word |= np.uint64(block[row] >= level) << np.uint64(row)
        column[index] = word


@helper
def _measure_heights(rows: np.ndarray, start: int, apex: np.ndarray, face: np.ndarray, heights: np.ndarray) -> None:
    """Write `face @ (x - apex)` for the rows from `start` on, summing the inputs in their order."""
    for row in range(len(heights)):
        heights[row] = 0.0
    for j in range(0, len(apex) - 1, 2):  # two inputs at a time, since storing `heights` is the bottleneck
        x, y, x_weight, y_weight = rows[j, start:], rows[j + 1, start:], face[j], face[j + 1]
        x_origin, y_origin = apex[j], apex[j + 1]
        for row in range(len(heights)):
            heights[row] = heights[row] + x_weight * (x[row] - x_origin) + y_weight * (y[row] - y_origin)
    if len(apex) % 2:
        x, x_weight, x_origin = rows[-1, start:], face[-1], apex[-1]
        for row in range(len(heights)):
            heights[row] += x_weight * (x[row] - x_origin)


@kernel
def label_columns(rows: np.ndarray, real_rows: np.ndarray, shapes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return each region's column as a bitset (eq. 11). Region `i` is `shapes[starts[i]:starts[i + 1]]`."""
    columns = np.empty((len(starts) - 1, len(real_rows)), np.uint64)
    heights, inside = np.empty(64 * _TILE_WORDS), np.empty(_TILE_WORDS, np.uint64)
    for first in range(0, len(real_rows), _TILE_WORDS):
        n_words = min(_TILE_WORDS, len(real_rows) - first)
        for region in range(len(starts) - 1):
            for word in range(first, first + n_words):
                columns[region, word] = real_rows[word]
            for face in range(starts[region] + 1, starts[region + 1]):
                _measure_heights(rows, 64 * first, shapes[starts[region]], shapes[face], heights[: 64 * n_words])
                cut(heights, 0.0, inside[:n_words])
                for word in range(n_words):
                    columns[region, first + word] &= inside[word]
    return columns
