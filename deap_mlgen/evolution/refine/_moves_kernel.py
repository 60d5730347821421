"""The moves that `refine` tries on one label. Each gives a candidate a new direction; a slide then sets its size."""

import math

import numpy as np

from ..._common.bits_kernel import lowest_bit, popcount
from ..._common.compile import helper
from ..._common.random_kernel import below, log_uniform, normal, uniform
from ...hypothesis.shapes._geometry_kernel import BALL, BOX, OWN, dot
from ..targets._tally_kernel import Tally
from ._forms_kernel import find_heading, move_box_by_peer, move_box_to, move_side, same_form, take_offer
from ._gradient_kernel import Gradient, wanted_peer
from ._shape_kernel import Candidate, SearchState, copy_shape, copy_values, keep_read, turn

SLIDE, TURN_AT_RANDOM, TURN_BY_PEER, REPLACE, REPLICATE, TURN_DOWNHILL = range(6)


@helper
def load(state: SearchState, index: int, candidate: Candidate) -> None:
    copy_shape(state.shapes[index], candidate.shape)
    candidate.kind[0] = state.kinds[index]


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
def _turn(state: SearchState, candidate: Candidate, angle: float) -> None:
    """Turn the candidate from the state's `start` to its `toward`."""
    keep_read(candidate, state.toward)
    turn(candidate, state.centre, state.start, state.toward, angle)


@helper
def _turn_at_random(state: SearchState, candidate: Candidate, angle: float) -> None:
    kind = candidate.kind[0]
    if kind == BOX:
        move_side(candidate.shape, state)
        return
    if kind == BALL:
        find_heading(candidate.shape, kind, state, state.start)
    else:
        copy_values(candidate.shape[1 + below(state.rng, kind)], state.start)
    for feature in range(len(state.toward)):
        state.toward[feature] = (uniform(state.rng) - 0.5) * state.deviations[feature]
    _turn(state, candidate, angle)


@helper
def _pick_peer(state: SearchState, tally: Tally, column: np.ndarray) -> int:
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
def _turn_by_peer(state: SearchState, peer: int, candidate: Candidate, angle: float) -> None:
    angle = angle if uniform(state.rng) < 0.5 else -angle
    if candidate.kind[0] != BOX:
        find_heading(candidate.shape, candidate.kind[0], state, state.start)
        find_heading(state.shapes[peer], state.kinds[peer], state, state.toward)
        _turn(state, candidate, angle)
    elif state.kinds[peer] == BOX:
        move_box_by_peer(candidate.shape, state.shapes[peer], angle, state)
    else:
        move_side(candidate.shape, state)


@helper
def _turn_to_row(state: SearchState, gradient: Gradient, tally: Tally, candidate: Candidate) -> None:
    """Point the shape at a row that no other label covers, or in a twin also at a row of a label that it lacks."""
    among, peer, is_twin = state.words, -1, len(tally.wanted.correlations) > 0
    if is_twin and uniform(state.rng) < 0.7:
        peer = wanted_peer(state.rng, gradient, state.free)
    for word in range(len(among)):
        among[word] = state.allowed[word] & (~tally.covered[word] if peer < 0 else tally.bits[word, peer])
    row = _random_row(state.rng, among[: tally.bounds[1]] if is_twin else among)
    if row < 0 and state.room[0] < tally.n_rows[0]:  # a parent covers every row that its child may have
        row = _random_row(state.rng, state.allowed)
    if row < 0:
        return
    if candidate.kind[0] == BOX:
        move_box_to(candidate.shape, row, state)
        return
    start = state.start
    toward = state.toward
    for feature in range(len(toward)):
        toward[feature] = state.rows[feature, row]
    keep_read(candidate, toward)
    find_heading(candidate.shape, candidate.kind[0], state, start)
    along = dot(start, toward)
    _turn(state, candidate, math.atan2(math.sqrt(max(dot(start, start) * dot(toward, toward) - along**2, 0.0)), along))


@helper
def propose(
    move: int, state: SearchState, gradient: Gradient, tally: Tally, current: Candidate, candidate: Candidate
) -> int:
    """Make `candidate` by `move` from `current`. Return the label whose size it should take, or -1 for its own.

    A label keeps its form: it is replaced by, and replicates, only shapes of that form.
    """
    n_labels, rng, kind, model = tally.bits.shape[1], state.rng, current.kind[0], -1
    if kind == OWN:
        take_offer(candidate, current, state)
        return -1
    if move == REPLACE:
        n_spares = len(state.shapes) - n_labels
        first = below(rng, n_spares)
        for step in range(n_spares):
            spare = n_labels + (first + step) % n_spares
            if same_form(kind, state.kinds[spare]):
                load(state, spare, candidate)
                if state.may_turn:
                    _turn_to_row(state, gradient, tally, candidate)
                return -1
    if move == REPLICATE:
        if len(tally.wanted.correlations):
            model = wanted_peer(rng, gradient, state.free)
        else:
            model = state.free[below(rng, len(state.free))]
    if model >= 0 and same_form(kind, state.kinds[model]):
        load(state, model, candidate)
    else:
        copy_shape(current.shape, candidate.shape)
        candidate.kind[0] = kind
    if move == TURN_BY_PEER:
        _turn_by_peer(state, _pick_peer(state, tally, current.column), candidate, log_uniform(rng, 0.02, 0.6))
    elif not state.may_turn:
        for feature in range(len(state.centre)):
            shift = 0.1 * normal(rng) * state.deviations[feature]
            candidate.shape[0, feature] += shift
            candidate.shape[1, feature] += shift * (kind == BOX)
    elif move != TURN_DOWNHILL or kind < 0:
        finest = 0.002 if move != REPLICATE and len(tally.wanted.correlations) else 0.02
        _turn_at_random(state, candidate, log_uniform(rng, finest, 0.6 if move == REPLICATE else 0.5))
    return model if model >= 0 and uniform(rng) < 0.5 else -1
