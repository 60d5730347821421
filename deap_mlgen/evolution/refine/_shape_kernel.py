"""Measure, slide and turn one shape. The motions are rigid, so a pyramid keeps its angles."""

import math
from typing import NamedTuple

import numpy as np

from ..._common.compile import helper
from ...hypothesis.shapes._geometry_kernel import dot, reads
from ...hypothesis.shapes._kinds import BALL, BOX, OWN


class Candidate(NamedTuple):
    """A shape being worked on, with what is known of it on the inputs."""

    shape: np.ndarray  # its matrix, and any unused rows
    kind: np.ndarray  # one element: a region's number of faces, or the code of another shape
    spread: np.ndarray  # one element: about the standard deviation of a row's depth, or 0 if it cannot slide
    axis: np.ndarray  # the way to slide so that every face advances equally; zeros where there is none
    faces: np.ndarray  # the normals, scaled so that a step along the axis is a step of 1 in depth
    gram: np.ndarray  # scratch
    depths: np.ndarray  # for each row, how far the apex can slide before the row falls out; negative outside
    column: np.ndarray


@helper
def copy_values(source: np.ndarray, target: np.ndarray) -> None:
    # Slice assignment takes numba seconds to compile, and is slower.
    for index in range(len(source)):
        target[index] = source[index]


@helper
def copy_shape(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(len(source)):
        copy_values(source[row], target[row])


@helper
def find_axis(candidate: Candidate) -> None:
    """Fill `axis` and `faces`, by solving `unit normals @ axis = 1` in the span of the normals."""
    n_faces, faces, gram, axis = candidate.kind[0], candidate.faces, candidate.gram, candidate.axis
    for face in range(n_faces):
        length = math.sqrt(dot(candidate.shape[face + 1], candidate.shape[face + 1]))
        for feature in range(len(axis)):
            faces[face, feature] = candidate.shape[face + 1, feature] / length
        for other in range(face + 1):
            gram[face, other] = gram[other, face] = dot(faces[face], faces[other])
        gram[face, face] += 1e-6  # keeps the system solvable where a user's normals are dependent
        gram[face, n_faces] = 1.0
    for pivot in range(n_faces):
        for face in range(n_faces):
            if face != pivot:
                factor = gram[face, pivot] / gram[pivot, pivot]
                for entry in range(pivot, n_faces + 1):
                    gram[face, entry] -= factor * gram[pivot, entry]
    for feature in range(len(axis)):
        axis[feature] = 0.0
    for face in range(n_faces):
        weight = gram[face, n_faces] / gram[face, face]
        for feature in range(len(axis)):
            axis[feature] += weight * faces[face, feature]
    slides = True
    for face in range(n_faces):
        speed = dot(faces[face], axis)
        slides &= speed > 0.1
        for feature in range(len(axis)):
            faces[face, feature] /= max(speed, 0.1)
    if not slides:  # opposite faces, say
        for feature in range(len(axis)):
            axis[feature] = 0.0


@helper
def measure_depths(
    candidate: Candidate, rows: np.ndarray, centre: np.ndarray, ceilings: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill `depths` from the centred `rows`. `ceilings` is infinity on a real row and minus infinity on padding."""
    n_features, n_faces = len(centre), candidate.kind[0]
    for start in range(0, len(ceilings), scratch.shape[1]):
        depths, limits = candidate.depths[start : start + scratch.shape[1]], ceilings[start:]
        for row in range(len(depths)):
            depths[row] = limits[row]
        for first in range(0, n_faces, len(scratch)):  # faces together, so that wide inputs leave memory only once
            faces = range(first, min(first + len(scratch), n_faces))
            for face in faces:
                normal, heights = candidate.faces[face], scratch[face - first]
                offset = np.float32(dot(normal, centre) - dot(normal, candidate.shape[0]))
                for row in range(len(depths)):
                    heights[row] = offset
            for j in range(0, n_features - 4, 5):  # five inputs at a time, since storing is the bottleneck
                v, w, x = rows[j, start:], rows[j + 1, start:], rows[j + 2, start:]
                y, z = rows[j + 3, start:], rows[j + 4, start:]
                for face in faces:
                    normal, heights = candidate.faces[face], scratch[face - first]
                    a, b, c = np.float32(normal[j]), np.float32(normal[j + 1]), np.float32(normal[j + 2])
                    d, e = np.float32(normal[j + 3]), np.float32(normal[j + 4])
                    for row in range(len(depths) if a or b or c or d or e else 0):
                        heights[row] += (a * v[row] + b * w[row]) + (c * x[row] + d * y[row]) + e * z[row]
            for face in faces:
                heights = scratch[face - first]
                for j in range(n_features - n_features % 5, n_features):
                    a, v = np.float32(candidate.faces[face, j]), rows[j, start:]
                    for row in range(len(depths)):
                        heights[row] += a * v[row]
                for row in range(len(depths)):
                    depths[row] = np.minimum(depths[row], heights[row])  # `min` compiles to a slow masked store


@helper
def _count_from(depths: np.ndarray, level: np.float32) -> np.int32:
    count = np.int32(0)
    for row in range(len(depths)):
        count = np.int32(count + (depths[row] >= level))  # 32 bits, so that twice as many fit in a register
    return count


@helper
def level_for(depths: np.ndarray, wanted: int, slack: int, step: float) -> float:
    """Return a depth that `wanted` rows reach, give or take `slack`. Counting vectorises; selection does not."""
    low, high, level, finest = -math.inf, math.inf, 0.0, step / 1000
    for _ in range(32):
        count = _count_from(depths, np.float32(level))
        if abs(count - wanted) <= slack:
            break
        if count > wanted:
            low = level
        else:
            high = level
        if high - low < finest:  # tied rows: keep clear of them, or rounding would decide their side
            return low - finest if count > wanted else high + finest
        if high == math.inf or low == -math.inf:
            level += step if count > wanted else -step
            step *= 3
        else:
            level = low + 0.4987 * (high - low)  # not a half, which could land on a row of gridded inputs
    return level


@helper
def level_at(depths: np.ndarray, wanted: int, step: float, place: float) -> float:
    """Return a depth that exactly `wanted` rows reach, or as near as ties allow, `place` of the way through its gap."""
    low, high, level, finest = -math.inf, math.inf, 0.0, step * 1e-5
    n_low, n_high = len(depths), 0
    for _ in range(64):
        count = int(_count_from(depths, np.float32(level)))
        if count == wanted:
            break
        if count > wanted:
            low, n_low = level, count
        else:
            high, n_high = level, count
        if high - low < finest:
            level = low - finest if n_low - wanted < wanted - n_high or not n_high else high + finest
            break
        if high == math.inf or low == -math.inf:
            level += step if count > wanted else -step
            step *= 3
        else:
            level = (low + high) / 2
    inside, outside = math.inf, -math.inf
    for depth in depths:
        inside = min(inside, depth if depth >= np.float32(level) else math.inf)
        outside = max(outside, -math.inf if depth >= np.float32(level) else depth)
    return outside + place * (inside - outside) if inside - outside < math.inf else level


@helper
def spread(candidate: Candidate, deviations: np.ndarray) -> float:
    """Return about the standard deviation of a row's depth."""
    variance = 0.0
    for feature in range(len(deviations)):
        variance += (candidate.faces[0, feature] * deviations[feature]) ** 2
    return math.sqrt(variance)


@helper
def slide(candidate: Candidate, level: float) -> None:
    """Shrink the shape until its boundary is at the depth `level`. A region's apex moves along the axis."""
    shape, kind = candidate.shape, candidate.kind[0]
    for feature in range(len(candidate.axis)):
        if kind > 0:
            shape[0, feature] += level * candidate.axis[feature]
        elif kind == BOX:
            shape[0, feature] += level
            shape[1, feature] -= level
    if kind == BALL:
        shape[2, 0] -= level
    elif kind == OWN:
        shape[1, 0] -= level
    depths = candidate.depths
    for row in range(len(depths)):
        depths[row] -= np.float32(level)


@helper
def keep_read(candidate: Candidate, vector: np.ndarray) -> None:
    """Clear the inputs that the shape does not read, so that a turn toward `vector` leaves them unread."""
    for feature in range(len(vector)):
        vector[feature] *= reads(candidate.shape, candidate.kind[0], feature)


@helper
def turn(candidate: Candidate, centre: np.ndarray, start: np.ndarray, toward: np.ndarray, angle: float) -> None:
    """Rotate about `centre`, in the plane of two vectors, so that `start` leans toward `toward`, which is spoilt."""
    start_length, before = math.sqrt(dot(start, start)), dot(toward, toward)
    if start_length == 0:
        return
    overlap = dot(toward, start) / start_length**2
    for feature in range(len(centre)):
        toward[feature] -= overlap * start[feature]
    if dot(toward, toward) <= 1e-10 * before:  # parallel vectors span no plane
        return
    toward_length = math.sqrt(dot(toward, toward))
    sine, cosine = math.sin(angle), math.cos(angle)
    for row in range(max(candidate.kind[0], 0) + 1):  # of a ball, only the centre turns
        vector = candidate.shape[row]
        along = (dot(vector, start) - (0.0 if row else dot(centre, start))) / start_length
        across = (dot(vector, toward) - (0.0 if row else dot(centre, toward))) / toward_length
        add_start = (along * (cosine - 1) - across * sine) / start_length
        add_toward = (across * (cosine - 1) + along * sine) / toward_length
        for feature in range(len(centre)):
            vector[feature] += add_start * start[feature] + add_toward * toward[feature]
