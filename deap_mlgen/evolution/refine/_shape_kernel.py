"""Measure, slide and turn one shape. The motions are rigid, so a pyramid keeps its angles."""

import math
from typing import NamedTuple

import numpy as np

from ..._common.compile import helper
from ..._common.reference_kernel import by_reference
from ...hypothesis.shapes._geometry_kernel import BALL, BOX, OWN, add_offsets, add_scaled, dot, measure_depths, reads


@by_reference
class SearchState(NamedTuple):
    """The inputs, the shapes, and scratch space."""

    rows: np.ndarray  # less their centre, in single precision
    real_rows: np.ndarray
    padding: np.ndarray  # the places of the other rows
    offsets: np.ndarray  # a line for each label that is searched for, which its jitter adds to its depths; or none
    centre: np.ndarray
    deviations: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    n_visible: int  # the inputs among which a label reads few
    shapes: np.ndarray  # one for each label, then the spare shapes that replace them
    kinds: np.ndarray
    free: np.ndarray  # the labels that may move: not an earlier stage's, nor constant labels, nor repeats
    allowed: np.ndarray  # the rows that the rules leave the label being visited
    room: np.ndarray  # how many those are: in the training split, and in all
    barrier: np.ndarray  # added to its depths, it shuts out the other rows
    may_turn: bool
    # A user's shape is [[its row here], [how much it has grown]]. Row 0 is the label's own, and the others are offers.
    own_depths: np.ndarray
    own_spreads: np.ndarray
    offers: np.ndarray  # two elements: the last that was tried, and the last that there is
    rng: np.ndarray  # of the random generator
    heights: np.ndarray
    parts: np.ndarray  # three of the shape of the totals
    start: np.ndarray  # of a turn
    toward: np.ndarray
    words: np.ndarray  # a bitset


@by_reference
class Candidate(NamedTuple):
    """A shape being worked on, with what is known of it on the inputs."""

    shape: np.ndarray  # its matrix, and any unused rows
    kind: np.ndarray  # one element: a region's number of faces, or the code of another shape
    spread: np.ndarray  # one element: about the standard deviation of a row's depth, or 0 if it cannot slide
    axis: np.ndarray  # the way to slide so that every face advances equally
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
def fill(values: np.ndarray, value: float) -> None:
    for index in range(len(values)):
        values[index] = value


@helper
def _find_axis(candidate: Candidate) -> bool:
    """Fill `axis` and `faces`, by solving `unit normals @ axis = 1` in their span. Return whether there is an axis."""
    n_faces, faces, gram, axis = candidate.kind[0], candidate.faces, candidate.gram, candidate.axis
    for face in range(n_faces):
        normal = candidate.shape[face + 1]
        fill(faces[face], 0.0)
        add_scaled(faces[face], 1 / math.sqrt(dot(normal, normal)), normal)
        for other in range(face + 1):
            gram[face, other] = gram[other, face] = dot(faces[face], faces[other])
        gram[face, face] += 1e-6  # keeps the system solvable where a user's normals are dependent
        gram[face, n_faces] = 1.0
    for pivot in range(n_faces):
        for face in range(n_faces):
            if face != pivot:
                add_scaled(gram[face, : n_faces + 1], -gram[face, pivot] / gram[pivot, pivot], gram[pivot])
    fill(axis, 0.0)
    for face in range(n_faces):
        add_scaled(axis, gram[face, n_faces] / gram[face, face], faces[face])
    slides = True
    for face in range(n_faces):
        speed = dot(faces[face], axis)
        slides &= speed > 0.1  # not so where faces are opposite
        for feature in range(len(axis)):
            faces[face, feature] /= max(speed, 0.1)
    return slides


@helper
def survey(candidate: Candidate, state: SearchState) -> None:
    """Fill all that follows from the candidate's shape, but its column."""
    shape, kind, depths, tile = candidate.shape, candidate.kind[0], candidate.depths, state.heights.shape[1]
    if kind == OWN:
        given = state.own_depths[int(shape[0, 0])]
        growth = np.float32(shape[1, 0])
        for row in range(len(depths)):
            depths[row] = given[row] + growth
        candidate.spread[0] = state.own_spreads[int(shape[0, 0])]
        return
    slides = _find_axis(candidate)
    for start in range(0, len(depths), tile):
        part = depths[start : start + tile]
        measure_depths(shape, kind, candidate.faces, state.rows, state.centre, start, part, state.heights)
    for row in state.padding:
        depths[row] = -math.inf
    variance = 0.0
    n_read = 0
    for feature, deviation in enumerate(state.deviations):
        if reads(shape, kind, feature):
            variance += (deviation * (candidate.faces[0, feature] if kind > 0 else 1)) ** 2
            n_read += 4 if kind == BOX else 1
    candidate.spread[0] = slides * math.sqrt(variance if kind > 0 else variance / n_read)


@helper
def add_jitter(candidate: Candidate, state: SearchState, label: int, n_labels: int) -> None:
    if len(state.offsets):
        add_offsets(candidate.depths, state.offsets[label - n_labels])  # earlier stages' labels have no line


@helper
def _count_from(depths: np.ndarray, level: np.float32) -> int:
    count = np.int32(0)
    for row in range(len(depths)):
        count = np.int32(count + (depths[row] >= level))  # 32 bits, so that twice as many fit in a register
    return np.int64(count)  # type: ignore[return-value]


@helper
def level_for(depths: np.ndarray, wanted: int, slack: int, step: float, finest: float) -> float:
    """Return a depth that `wanted` rows reach, give or take `slack`. Counting vectorises; selection does not.

    Rows within `finest` of each other are tied. The level keeps clear of them, or rounding would decide their side.
    """
    low, high, level, n_low, n_high = -math.inf, math.inf, 0.0, len(depths), 0
    for _ in range(128):
        count = _count_from(depths, np.float32(level))
        if abs(count - wanted) <= slack:
            break
        if count > wanted:
            low = level
            n_low = count
        else:
            high = level
            n_high = count
        if high - low < finest:
            return low - finest if n_low - wanted < wanted - n_high or not n_high else high + finest
        if high - low == math.inf:
            level += step if count > wanted else -step
            step *= 3
        else:
            # By the counts, but never at a round share, which could land on a row of gridded inputs.
            level = low + (0.1987 + 0.6 * (n_low - wanted) / (n_low - n_high)) * (high - low)
    return level


@helper
def level_at(depths: np.ndarray, wanted: int, step: float, place: float) -> float:
    """Return a depth that exactly `wanted` rows reach, or as near as ties allow, `place` of the way through its gap."""
    level, inside, outside = level_for(depths, wanted, 0, step, step * 1e-5), math.inf, -math.inf
    for depth in depths:
        inside = min(inside, depth if depth >= np.float32(level) else math.inf)
        outside = max(outside, -math.inf if depth >= np.float32(level) else depth)
    return outside + place * (inside - outside) if inside - outside < math.inf else level


@helper
def slide(candidate: Candidate, level: float) -> None:
    """Shrink the shape until its boundary is at the depth `level`. A region's apex moves along the axis."""
    shape = candidate.shape
    kind = candidate.kind[0]
    if kind > 0:
        add_scaled(shape[0], level, candidate.axis)
    elif kind == BOX:
        for feature in range(shape.shape[1]):
            shape[0, feature] += level
            shape[1, feature] -= level
    else:  # a ball's radius, or the growth of a user's shape
        shape[2 if kind == BALL else 1, 0] -= level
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
    start_length = math.sqrt(dot(start, start))
    before = dot(toward, toward)
    if start_length == 0:
        return
    add_scaled(toward, -dot(toward, start) / start_length**2, start)
    if dot(toward, toward) <= 1e-10 * before:  # parallel vectors span no plane
        return
    toward_length = math.sqrt(dot(toward, toward))
    sine = math.sin(angle)
    cosine = math.cos(angle)
    for row in range(max(candidate.kind[0], 0) + 1):  # of a ball, only the centre turns
        vector = candidate.shape[row]
        along = (dot(vector, start) - (0.0 if row else dot(centre, start))) / start_length
        across = (dot(vector, toward) - (0.0 if row else dot(centre, toward))) / toward_length
        add_scaled(vector, (along * (cosine - 1) - across * sine) / start_length, start)
        add_scaled(vector, (across * (cosine - 1) + along * sine) / toward_length, toward)
