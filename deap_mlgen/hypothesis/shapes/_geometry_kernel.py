"""Draw a region, and find the rows inside a shape.

A region's matrix has the apex and then the normals; a box's, the lows and the highs; and a ball's, the centre, a 1 for
each input that is read, and the radius.
"""

import math

import numpy as np

from ..._common.bits_kernel import lowest_bit
from ..._common.compile import bare_kernel, helper
from ..._common.random_kernel import normal, uniform
from ._kinds import BALL, BOX, OWN  # noqa: F401 (the search's kernels take all three from here)

_BITS = np.uint32(1) << np.arange(32, dtype=np.uint32)
_TINY = 1e-9  # keeps the bound on rounding clear of underflow


@helper
def dot(first: np.ndarray, second: np.ndarray) -> float:
    # Not BLAS, whose order of summation depends on the processor.
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@bare_kernel
def draw_matrices(rng: np.ndarray, min_angle: float, max_angle: float, shapes: np.ndarray) -> None:
    """Write half-spaces or pyramids with their apexes in the unit cube (eq. 12 and 13); angles are in degrees."""
    for shape in shapes:
        n_faces, features, face = len(shape) - 1, range(shape.shape[1]), 1
        for feature in features:
            shape[0, feature] = uniform(rng)
        while face <= n_faces:
            for feature in features:
                shape[face, feature] = 2 * uniform(rng) - 1
            for earlier in range(1, face):  # Gram-Schmidt
                add_scaled(shape[face], -dot(shape[face], shape[earlier]), shape[earlier])
            length = math.sqrt(dot(shape[face], shape[face]))
            if length > 1e-4:  # or else the rank fell short, and this vector is drawn again
                for feature in features:
                    shape[face, feature] /= length if n_faces > 1 else 1
                face += 1
        for face in range(2, n_faces + 1):
            angle = math.radians(min_angle + (max_angle - min_angle) * uniform(rng))
            add_scaled(shape[face], 1 / math.tan(angle), shape[1])  # the factor is the lambda of eq. 13


@helper
def add_scaled(vector: np.ndarray, factor: float, other: np.ndarray) -> None:
    for index in range(len(vector)):
        vector[index] += factor * other[index]


@helper
def reads(shape: np.ndarray, kind: int, feature: int) -> bool:
    if kind == BOX:
        return shape[0, feature] > -math.inf or shape[1, feature] < math.inf
    row = 1
    while row < kind and not shape[row, feature]:
        row += 1
    return shape[row, feature] != 0


@bare_kernel
def add_noise(rng: np.ndarray, shapes: np.ndarray, kinds: np.ndarray, sigma: float) -> None:
    """Turn the matrices, which lie one below the other, into those of near replicas that read the same inputs."""
    for kind in kinds:
        for feature in range(shapes.shape[1]):
            if reads(shapes, kind, feature):
                for row in range(1 if kind == BALL else abs(kind) + 1):
                    shapes[row, feature] += sigma * normal(rng)
        if kind == BALL:
            shapes[2, 0] += sigma * normal(rng)
        shapes = shapes[abs(kind) + 1 :]


@helper
def cut(depths: np.ndarray, word: int, level: np.float32) -> np.uint64:
    """Return a bit for each of that word's 64 rows, which is set if its depth reaches `level`."""
    block, low, high = depths[64 * word :], np.uint32(0), np.uint32(0)
    for row in range(32):  # in halves, so that twice as many fit in a register
        low = np.uint32(low | _BITS[row] * (block[row] >= level))
        high = np.uint32(high | _BITS[row] * (block[row + 32] >= level))
    return np.uint64(high) << np.uint64(32) | np.uint64(low)


@helper
def measure_depths(
    shape: np.ndarray,
    kind: int,
    normals: np.ndarray,
    rows: np.ndarray,
    centre: np.ndarray,
    start: int,
    depths: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Write the depths of the centred `rows` from `start` on, in single precision. A region's are along `normals`.

    `heights` has a line of zeros for each face, and is left so. The indices are unsigned, or no loop would vectorise.
    """
    n_features, tile, first = len(centre), range(np.uint64(len(depths))), np.uint64(start)
    for row in tile:
        depths[row] = math.inf
    for j in range(n_features if kind < 0 else 0):
        low = np.float32(shape[0, j] - centre[j])
        high = np.float32(shape[1, j] - centre[j])
        if kind == BOX:
            for row in tile:
                depths[row] = _least(depths[row], _least(rows[j, first + row] - low, high - rows[j, first + row]))
        elif shape[1, j]:
            for row in tile:
                heights[0, row] += (rows[j, first + row] - low) ** 2
    if kind == BALL:
        radius = np.float32(shape[2, 0])
        for row in tile:
            depths[row] = radius - np.sqrt(heights[0, row])
            heights[0, row] = 0
    # Five inputs at a time, since storing is the bottleneck, and all faces together, so that each is fetched once.
    for j in range(0, n_features - 4, 5):
        for face in range(kind):
            a, b, c = np.float32(normals[face, j]), np.float32(normals[face, j + 1]), np.float32(normals[face, j + 2])
            d = np.float32(normals[face, j + 3])
            e = np.float32(normals[face, j + 4])
            if a or b or c or d or e:
                for row in tile:
                    at = first + row
                    height = a * rows[j, at] + b * rows[j + 1, at] + c * rows[j + 2, at]
                    heights[face, row] += height + (d * rows[j + 3, at] + e * rows[j + 4, at])
    for face in range(kind):
        for j in range(n_features - n_features % 5, n_features):
            a = np.float32(normals[face, j])
            for row in tile:
                heights[face, row] += a * rows[j, first + row]
        offset = np.float32(dot(normals[face], centre) - dot(normals[face], shape[0]))
        for row in tile:
            depths[row] = _least(depths[row], heights[face, row] + offset)
            heights[face, row] = 0


@helper
def add_offsets(depths: np.ndarray, offsets: np.ndarray) -> None:
    for row in range(len(depths)):
        depths[row] += offsets[row]


@helper
def _least(first: np.float32, second: np.float32) -> np.float32:
    return (first if first < second else second) + np.float32(0)  # without the sum, it becomes a slow masked store


@helper
def _rounding_error(shape: np.ndarray, kind: int, centre: np.ndarray, reach: float) -> float:
    """Return twice the most by which `measure_depths` can be off, on rows within `reach` of the centre."""
    heaviest = 3 * math.sqrt(len(centre)) if kind < 0 else _TINY
    farthest = _TINY
    for face in range(kind):
        weight = 0.0
        for entry in shape[face + 1]:
            weight += abs(entry)
        heaviest = max(heaviest, weight)
    for j in range(len(centre) if kind != BOX else 0):
        farthest = max(farthest, abs(shape[0, j] - centre[j]) + 1e-7 * abs(centre[j]))
    return (len(centre) / 5 + 10) * 2.0**-23 * heaviest * (reach + farthest)


@helper
def _holds(shape: np.ndarray, kind: int, rows: np.ndarray, row: int, offset: float) -> bool:
    """Return whether the row is inside the shape grown by `offset`, in double precision (eq. 11)."""
    inside = True
    for face in range(1, max(kind, 1) + 1):
        total = 0.0
        for j in range(len(rows)):
            step = rows[j, row] - shape[0, j]
            total += shape[face, j] * step * (step if kind == BALL else 1)
            inside &= kind != BOX or shape[0, j] - offset <= rows[j, row] <= shape[1, j] + offset
        inside &= kind == BOX or (shape[2, 0] - math.sqrt(total) if kind == BALL else total) + offset >= 0
    return inside


@bare_kernel
def label_columns(
    rows: np.ndarray,
    centred: np.ndarray,
    centre: np.ndarray,
    reach: float,
    shapes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    scratch: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Clear the bits of the rows outside each shape. `shapes` has their matrices, one below the other.

    Single precision decides all rows but those so near a boundary that rounding could have changed the answer.
    `scratch` has zeros: a line for the depths of as many rows as are taken at a time, and one for each face.
    `offsets` has a line to add to each shape's depths, or no lines.
    """
    for start in range(0, rows.shape[1], scratch.shape[1]):
        depths = scratch[0, : rows.shape[1] - start]
        top = 0
        for label in range(len(kinds)):
            kind = kinds[label]
            shape = shapes[top : top + abs(kind) + 1]
            top += len(shape)
            measure_depths(shape, kind, shape[1:], centred, centre, start, depths, scratch[1:])
            if len(offsets):
                add_offsets(depths, offsets[label, start:])
            slack = np.float32(_rounding_error(shape, kind, centre, reach))
            for word in range(len(depths) // 64):
                column = columns[label, start // 64 + word]
                doubtful = column
                if slack < 1:  # which rules out an overflow
                    column &= cut(depths, word, -slack)
                    doubtful = column & ~cut(depths, word, slack)
                while doubtful:
                    bit = lowest_bit(doubtful)
                    doubtful &= doubtful - np.uint64(1)
                    row = start + 64 * word + bit
                    offset = offsets[label, row] if len(offsets) else 0.0
                    column ^= np.uint64(not _holds(shape, kind, rows, row, offset)) << np.uint64(bit)
                columns[label, start // 64 + word] = column
