"""The moves that `refine` tries on one label. Each gives a candidate a new direction; a slide then sets its size."""

import math
from typing import NamedTuple

import numpy as np

from ..._compile import helper
from ..._random_kernel import below, log_uniform, normal, uniform
from ...hypothesis.shapes._geometry_kernel import dot
from ..targets._tally_kernel import Tally, lowest_bit, popcount
from ._gradient_kernel import Gradient, wanted_peer
from ._shape_kernel import Candidate, copy_shape, copy_values, turn

SLIDE, TURN_AT_RANDOM, TURN_BY_PEER, REPLACE, REPLICATE, TURN_DOWNHILL = range(6)


class State(NamedTuple):
    """The inputs, the regions, and scratch space."""

    rows: np.ndarray  # less their centre, in single precision
    ceilings: np.ndarray
    real_rows: np.ndarray
    centre: np.ndarray
    deviations: np.ndarray
    shapes: np.ndarray  # one for each label, then the spare regions that replace them
    n_faces: np.ndarray
    n_fixed: int  # the labels of an earlier stage, which come first and have no shape here
    free: np.ndarray  # the labels that may move: not those, nor constant labels, nor repeats
    leaders: np.ndarray  # for each label, the one that it repeats, or else itself
    may_turn: bool
    rng: np.ndarray  # of the random generator
    heights: np.ndarray
    parts: np.ndarray  # three of the shape of the totals
    vectors: np.ndarray  # two of them
    words: np.ndarray  # a bitset
    gradient: Gradient


@helper
def load(state: State, index: int, candidate: Candidate) -> None:
    copy_shape(state.shapes[index], candidate.shape)
    candidate.n_faces[0] = state.n_faces[index]


@helper
def _random_row(rng: np.ndarray, among: np.ndarray) -> int:
    """Return a row whose bit is set in `among`, or -1."""
    start = below(rng, len(among))
    for step in range(len(among)):
        index = (start + step) % len(among)
        word = among[index]
        if word:
            for _ in range(below(rng, popcount(word))):
                word &= word - np.uint64(1)
            return 64 * index + lowest_bit(word)
    return -1


@helper
def _turn_at_random(state: State, candidate: Candidate, angle: float) -> None:
    start, toward = state.vectors[0], state.vectors[1]
    copy_values(candidate.shape[1 + below(state.rng, candidate.n_faces[0])], start)
    for feature in range(len(toward)):
        toward[feature] = (uniform(state.rng) - 0.5) * state.deviations[feature]
    turn(candidate, state.centre, start, toward, angle)


@helper
def _heading(shape: np.ndarray, n_faces: int, heading: np.ndarray) -> None:
    """Write the way that a region opens: the sum of its normals."""
    copy_values(shape[1], heading)
    for face in range(2, n_faces + 1):
        for feature in range(len(heading)):
            heading[feature] += shape[face, feature]


@helper
def _pick_peer(state: State, tally: Tally, column: np.ndarray) -> int:
    """Return a label that shares a row with `column`, since only such pairs weigh in eq. 8; failing that, any."""
    n_labels = tally.bits.shape[1]
    peer = below(state.rng, n_labels)
    row = _random_row(state.rng, column)
    if row >= 0:
        n_seen = 0
        for label in range(n_labels):
            if (tally.bits[row // 64, label] >> np.uint64(row % 64)) & np.uint64(1):
                n_seen += 1
                if below(state.rng, n_seen) == 0:
                    peer = label
    return peer


@helper
def _turn_by_peer(state: State, tally: Tally, current: Candidate, candidate: Candidate, angle: float) -> None:
    peer = _pick_peer(state, tally, current.column)
    start, toward = state.vectors[0], state.vectors[1]
    _heading(candidate.shape, candidate.n_faces[0], start)
    _heading(state.shapes[peer], state.n_faces[peer], toward)
    turn(candidate, state.centre, start, toward, angle if uniform(state.rng) < 0.5 else -angle)


@helper
def _turn_to_row(state: State, tally: Tally, candidate: Candidate) -> None:
    """Point the region at a row that no other label covers, or in a twin also at a row of a label that it lacks."""
    among, peer = state.words, -1
    if len(tally.wanted.correlations) and uniform(state.rng) < 0.7:
        peer = wanted_peer(state.rng, state.gradient, state.free)
    for word in range(len(among)):
        among[word] = state.real_rows[word] & ~tally.covered[word] if peer < 0 else tally.bits[word, peer]
    row = _random_row(state.rng, among[: tally.bounds[1]] if len(tally.wanted.correlations) else among)
    if row < 0:
        return
    start, toward = state.vectors[0], state.vectors[1]
    _heading(candidate.shape, candidate.n_faces[0], start)
    for feature in range(len(toward)):
        toward[feature] = state.rows[feature, row]
    along = dot(start, toward)
    angle = math.atan2(math.sqrt(max(dot(start, start) * dot(toward, toward) - along**2, 0.0)), along)
    turn(candidate, state.centre, start, toward, angle)


@helper
def propose(move: int, state: State, tally: Tally, current: Candidate, candidate: Candidate) -> int:
    """Make `candidate` by `move` from `current`. Return the label whose size it should take, or -1 for its own."""
    n_labels, rng = tally.bits.shape[1], state.rng
    if move == REPLACE:
        load(state, n_labels + below(rng, len(state.shapes) - n_labels), candidate)
        if state.may_turn:
            _turn_to_row(state, tally, candidate)
        return -1
    if move == REPLICATE:
        if len(tally.wanted.correlations):
            original = wanted_peer(rng, state.gradient, state.free)
        else:
            original = state.free[below(rng, len(state.free))]
        load(state, original, candidate)
        if state.may_turn:
            _turn_at_random(state, candidate, log_uniform(rng, 0.02, 0.6))
        else:
            for feature in range(len(state.centre)):
                candidate.shape[0, feature] += 0.1 * normal(rng) * state.deviations[feature]
        return original if uniform(rng) < 0.5 else -1
    copy_shape(current.shape, candidate.shape)
    candidate.n_faces[0] = current.n_faces[0]
    if move == TURN_BY_PEER:
        _turn_by_peer(state, tally, current, candidate, log_uniform(rng, 0.02, 0.6))
    elif move == TURN_AT_RANDOM:
        _turn_at_random(state, candidate, log_uniform(rng, 0.002 if len(tally.wanted.correlations) else 0.02, 0.5))
    return -1
