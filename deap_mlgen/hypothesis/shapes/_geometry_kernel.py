"""Draw a region, and find the rows inside a shape.

A region's matrix has the apex and then the normals; a box's, the lows and the highs; and a ball's, the centre, a 1 for
each input that is read, and the radius.
"""

import math

import numpy as np

from ..._common.compile import helper, kernel
from ..._common.random_kernel import fill_normal, uniform
from ._kinds import BALL, BOX
from ._screen_kernel import MOST_INPUTS, round_rows, screen

_TILE_WORDS = 8  # 512 rows stay in the processor's nearest cache while every region visits them
_MOST_FACES = 64  # that are screened


@helper
def dot(first: np.ndarray, second: np.ndarray) -> float:
    # Not BLAS, whose order of summation depends on the processor.
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


def draw_shape(seed, min_angle, max_angle, shape):
    draw_matrices(seed, min_angle, max_angle, shape[None])


@kernel
def draw_matrices(seed: int, min_angle: float, max_angle: float, shapes: np.ndarray) -> None:
    state = np.full(1, seed, np.uint64)
    for index in range(len(shapes)):
        _draw_region(state, min_angle, max_angle, shapes[index])


@helper
def _draw_region(state: np.ndarray, min_angle: float, max_angle: float, shape: np.ndarray) -> None:
    """Write a half-space or a pyramid with its apex in the unit cube (eq. 12 and 13); angles are in degrees."""
    n_faces, n_features = len(shape) - 1, shape.shape[1]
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


@helper
def reads(shape: np.ndarray, kind: int, feature: int) -> bool:
    if kind == BOX:
        return shape[0, feature] > -math.inf or shape[1, feature] < math.inf
    row = 1
    while row < kind and not shape[row, feature]:
        row += 1
    return shape[row, feature] != 0


@kernel
def add_noise(seed: int, values: bytes, kind: int, sigma: float, noisy: np.ndarray) -> None:
    """Write the flat matrix of a near replica, which reads the same inputs."""
    shape = np.frombuffer(values, np.float64).reshape(abs(kind) + 1, -1)
    fill_normal(np.full(1, seed, np.uint64), noisy, np.empty(len(noisy)))
    for feature in range(shape.shape[1]):
        is_read = reads(shape, kind, feature)
        for row in range(len(shape)):
            moves, cell = (
                (row == 2 and feature == 0) if kind == BALL and row else is_read,
                row * shape.shape[1] + feature,
            )
            noisy[cell] = shape[row, feature] + sigma * noisy[cell] if moves else shape[row, feature]


@helper
def cut(heights: np.ndarray, level: float | np.float32, column: np.ndarray) -> None:
    """Set a bit of `column` for each height that reaches `level`. There are 64 for each word."""
    for index in range(len(column)):
        word, block = np.uint64(0), heights[64 * index :]
        for row in range(64):
            word |= np.uint64(block[row] >= level) << np.uint64(row)
        column[index] = word


@helper
def _measure_heights(rows: np.ndarray, start: int, apex: np.ndarray, face: np.ndarray, heights: np.ndarray) -> None:
    """Write `face @ (x - apex)` for the rows from `start` on, summing the inputs in their order."""
    for row in range(len(heights)):
        heights[row] = 0.0
    for j in range(0, len(apex) - 4, 5):  # five inputs at a time, since storing `heights` is the bottleneck
        v, w, x, y, z = (
            rows[j, start:],
            rows[j + 1, start:],
            rows[j + 2, start:],
            rows[j + 3, start:],
            rows[j + 4, start:],
        )
        a, b, c, d, e = face[j], face[j + 1], face[j + 2], face[j + 3], face[j + 4]
        v0, w0, x0, y0, z0 = apex[j], apex[j + 1], apex[j + 2], apex[j + 3], apex[j + 4]
        for row in range(len(heights) if a or b or c or d or e else 0):
            height = heights[row] + a * (v[row] - v0) + b * (w[row] - w0) + c * (x[row] - x0)
            heights[row] = height + d * (y[row] - y0) + e * (z[row] - z0)
    for j in range(len(apex) - len(apex) % 5, len(apex)):
        x, x_weight, x_origin = rows[j, start:], face[j], apex[j]
        for row in range(len(heights)):
            heights[row] += x_weight * (x[row] - x_origin)


@helper
def _measure_round_or_square(rows: np.ndarray, start: int, shape: np.ndarray, kind: int, heights: np.ndarray) -> None:
    """Write the depths in a ball or a box of the rows from `start` on."""
    for row in range(len(heights)):
        heights[row] = math.inf if kind == BOX else 0.0
    for feature in range(len(rows)):
        x, first, second = rows[feature, start:], shape[0, feature], shape[1, feature]
        if kind == BOX:
            for row in range(len(heights)):
                heights[row] = np.minimum(heights[row], np.minimum(x[row] - first, second - x[row]))
        elif second:
            for row in range(len(heights)):
                heights[row] += (x[row] - first) * (x[row] - first)
    for row in range(len(heights) if kind == BALL else 0):
        heights[row] = shape[2, 0] - math.sqrt(heights[row])


@kernel
def label_columns(rows: np.ndarray, real_rows: np.ndarray, shapes: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Return each shape's column as a bitset (eq. 11). `shapes` has their matrices, one below the other."""
    columns = np.empty((len(kinds), len(real_rows)), np.uint64)
    heights, inside = np.empty(64 * _TILE_WORDS), np.empty(_TILE_WORDS, np.uint64)
    screens = len(rows) <= MOST_INPUTS
    width = len(rows) + 1 if screens else 0
    blocks, planes = np.empty((_TILE_WORDS, width, 64), np.float32), np.empty((_MOST_FACES, width), np.float32)
    for first in range(0, len(real_rows), _TILE_WORDS):
        n_words, top = min(_TILE_WORDS, len(real_rows) - first), 0
        reach = round_rows(rows, 64 * first, blocks[:n_words]) if screens else 0.0
        for label in range(len(kinds)):
            kind, column = kinds[label], columns[label, first : first + n_words]
            shape, top = shapes[top : top + abs(kind) + 1], top + abs(kind) + 1
            for word in range(n_words):
                column[word] = real_rows[first + word]
            if screens and 0 < kind <= _MOST_FACES and screen(blocks, reach, shape, planes[:kind], column):
                continue
            for face in range(1, max(kind, 1) + 1):
                if kind > 0:
                    _measure_heights(rows, 64 * first, shape[0], shape[face], heights[: 64 * n_words])
                else:
                    _measure_round_or_square(rows, 64 * first, shape, kind, heights[: 64 * n_words])
                cut(heights, 0.0, inside[:n_words])
                for word in range(n_words):
                    column[word] &= inside[word]
    return columns
