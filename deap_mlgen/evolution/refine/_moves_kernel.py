"""The moves that `refine` tries on one label. Each gives a candidate a new direction; a slide then sets its size.

Where `gradient` or `extras` is None, numba leaves out the code that needs it, which shortens the first compilation.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._common.bits_kernel import lowest_bit, popcount
from ..._common.compile import helper
from ..._common.random_kernel import below, log_uniform, normal, uniform
from ...hypothesis.shapes._geometry_kernel import dot
from ...hypothesis.shapes._kinds import BALL, BOX, OWN
from ..targets._tally_kernel import Tally
from ._forms_kernel import Extras, form_heading, move_box_by_peer, move_box_to, move_side, same_form, take_offer
from ._gradient_kernel import Gradient, wanted_peer
from ._shape_kernel import Candidate, copy_shape, copy_values, keep_read, turn

SLIDE, TURN_AT_RANDOM, TURN_BY_PEER, REPLACE, REPLICATE, TURN_DOWNHILL = range(6)


class State(NamedTuple):
    """The inputs, the regions, and scratch space."""

    rows: np.ndarray  # less their centre, in single precision
    ceilings: np.ndarray
    real_rows: np.ndarray
    centre: np.ndarray
    deviations: np.ndarray
    shapes: np.ndarray  # one for each label, then the spare regions that replace them
    kinds: np.ndarray
    free: np.ndarray  # the labels that may move: not an earlier stage's, nor constant labels, nor repeats
    leaders: np.ndarray  # for each label, the one that it repeats, or else itself
    may_turn: bool
    rng: np.ndarray  # of the random generator
    heights: np.ndarray
    parts: np.ndarray  # three of the shape of the totals
    vectors: np.ndarray  # two of them
    words: np.ndarray  # a bitset


@helper
def load(state: State, index: int, candidate: Candidate) -> None:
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
def _heading(shape: np.ndarray, kind: int, state: State, extras: Extras | None, heading: np.ndarray) -> None:
    """Write the way that a shape lies from the middle of the rows. A region opens along the sum of its normals."""
    if extras is not None and kind <= 0:
        form_heading(shape, kind, extras, state.centre, heading)
        return
    copy_values(shape[1], heading)
    for face in range(2, kind + 1):
        for feature in range(len(heading)):
            heading[feature] += shape[face, feature]


@helper
def _turn(state: State, extras: Extras | None, candidate: Candidate, angle: float) -> None:
    """Turn the candidate from the first of the state's vectors toward the second."""
    if extras is not None:
        keep_read(candidate, state.vectors[1])
    turn(candidate, state.centre, state.vectors[0], state.vectors[1], angle)


@helper
def _turn_at_random(state: State, extras: Extras | None, candidate: Candidate, angle: float) -> None:
    start, toward, kind = state.vectors[0], state.vectors[1], candidate.kind[0]
    if extras is not None and kind == BOX:
        move_side(state.rng, candidate.shape, extras, state.deviations)
        return
    if extras is not None and kind == BALL:
        form_heading(candidate.shape, kind, extras, state.centre, start)
    else:
        copy_values(candidate.shape[1 + below(state.rng, kind)], start)
    for feature in range(len(toward)):
        toward[feature] = (uniform(state.rng) - 0.5) * state.deviations[feature]
    _turn(state, extras, candidate, angle)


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
def _turn_by_peer(
    state: State, extras: Extras | None, tally: Tally, current: Candidate, candidate: Candidate, angle: float
) -> None:
    peer = _pick_peer(state, tally, current.column)
    angle = angle if uniform(state.rng) < 0.5 else -angle
    if extras is not None and candidate.kind[0] == BOX:
        if state.kinds[peer] == BOX:
            move_box_by_peer(state.rng, candidate.shape, state.shapes[peer], angle, extras)
        else:
            move_side(state.rng, candidate.shape, extras, state.deviations)
        return
    _heading(candidate.shape, candidate.kind[0], state, extras, state.vectors[0])
    _heading(state.shapes[peer], state.kinds[peer], state, extras, state.vectors[1])
    _turn(state, extras, candidate, angle)


@helper
def _turn_to_row(
    state: State, gradient: Gradient | None, extras: Extras | None, tally: Tally, candidate: Candidate
) -> None:
    """Point the shape at a row that no other label covers, or in a twin also at a row of a label that it lacks."""
    among, peer = state.words, -1
    if gradient is not None and len(tally.wanted.correlations) and uniform(state.rng) < 0.7:
        peer = wanted_peer(state.rng, gradient, state.free)
    for word in range(len(among)):
        among[word] = state.real_rows[word] & ~tally.covered[word] if peer < 0 else tally.bits[word, peer]
    row = _random_row(state.rng, among[: tally.bounds[1]] if len(tally.wanted.correlations) else among)
    if row < 0:
        return
    start, toward = state.vectors[0], state.vectors[1]
    for feature in range(len(toward)):
        toward[feature] = state.rows[feature, row]
    if extras is not None:
        if candidate.kind[0] == BOX:
            for feature in range(len(toward)):
                toward[feature] += state.centre[feature]
            move_box_to(state.rng, candidate.shape, toward, extras)
            return
        keep_read(candidate, toward)
    _heading(candidate.shape, candidate.kind[0], state, extras, start)
    along = dot(start, toward)
    angle = math.atan2(math.sqrt(max(dot(start, start) * dot(toward, toward) - along**2, 0.0)), along)
    turn(candidate, state.centre, start, toward, angle)


@helper
def propose(
    move: int,
    state: State,
    gradient: Gradient | None,
    extras: Extras | None,
    tally: Tally,
    current: Candidate,
    candidate: Candidate,
) -> int:
    """Make `candidate` by `move` from `current`. Return the label whose size it should take, or -1 for its own.

    A label keeps its form: it is replaced by, and replicates, only shapes of that form.
    """
    n_labels, rng, kind, model = tally.bits.shape[1], state.rng, current.kind[0], -1
    if extras is not None and kind == OWN:
        take_offer(candidate, current, extras)
        return -1
    if move == REPLACE:
        n_spares = len(state.shapes) - n_labels
        first = below(rng, n_spares)
        for step in range(n_spares):
            spare = n_labels + (first + step) % n_spares
            if same_form(kind, state.kinds[spare]):
                load(state, spare, candidate)
                if state.may_turn:
                    _turn_to_row(state, gradient, extras, tally, candidate)
                return -1
    if move == REPLICATE:
        if gradient is not None and len(tally.wanted.correlations):
            model = wanted_peer(rng, gradient, state.free)
        else:
            model = state.free[below(rng, len(state.free))]
    if model >= 0 and same_form(kind, state.kinds[model]):
        load(state, model, candidate)
    else:
        copy_shape(current.shape, candidate.shape)
        candidate.kind[0] = kind
    if move == TURN_BY_PEER:
        _turn_by_peer(state, extras, tally, current, candidate, log_uniform(rng, 0.02, 0.6))
    elif not state.may_turn:
        for feature in range(len(state.centre)):
            shift = 0.1 * normal(rng) * state.deviations[feature]
            candidate.shape[0, feature] += shift
            candidate.shape[1, feature] += shift * (kind == BOX)
    elif move != TURN_DOWNHILL or kind < 0:
        finest = 0.002 if move != REPLICATE and len(tally.wanted.correlations) else 0.02
        _turn_at_random(state, extras, candidate, log_uniform(rng, finest, 0.6 if move == REPLICATE else 0.5))
    return model if model >= 0 and uniform(rng) < 0.5 else -1
