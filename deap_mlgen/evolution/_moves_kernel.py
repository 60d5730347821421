"""The moves that `refine` tries on one label. Each gives a draft a new direction; a slide then sets its size."""

import math
from typing import NamedTuple

import numpy as np

from .._compile import helper
from .._random_kernel import below, log_uniform, normal, uniform
from ..hypothesis._geometry_kernel import dot
from ._guide_kernel import Guide, wanted_peer
from ._shape_kernel import Draft, copy_shape, copy_values, turn
from ._tally_kernel import Tally, lowest_bit, popcount

SLIDE, TURN_AT_RANDOM, TURN_BY_PEER, REPLACE, REPLICATE, TURN_DOWNHILL = range(6)


class Scene(NamedTuple):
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
    state: np.ndarray  # of the random generator
    heights: np.ndarray
    parts: np.ndarray  # three of the shape of the totals
    vectors: np.ndarray  # two of them
    words: np.ndarray  # a bitset
    guide: Guide


@helper
def load(scene: Scene, index: int, draft: Draft) -> None:
    copy_shape(scene.shapes[index], draft.shape)
    draft.n_faces[0] = scene.n_faces[index]


@helper
def _random_row(state: np.ndarray, among: np.ndarray) -> int:
    """Return a row whose bit is set in `among`, or -1."""
    start = below(state, len(among))
    for step in range(len(among)):
        index = (start + step) % len(among)
        word = among[index]
        if word:
            for _ in range(below(state, popcount(word))):
                word &= word - np.uint64(1)
            return 64 * index + lowest_bit(word)
    return -1


@helper
def _turn_at_random(scene: Scene, draft: Draft, angle: float) -> None:
    start, toward = scene.vectors[0], scene.vectors[1]
    copy_values(draft.shape[1 + below(scene.state, draft.n_faces[0])], start)
    for feature in range(len(toward)):
        toward[feature] = (uniform(scene.state) - 0.5) * scene.deviations[feature]
    turn(draft, scene.centre, start, toward, angle)


@helper
def _heading(shape: np.ndarray, n_faces: int, heading: np.ndarray) -> None:
    """Write the way that a region opens: the sum of its normals."""
    copy_values(shape[1], heading)
    for face in range(2, n_faces + 1):
        for feature in range(len(heading)):
            heading[feature] += shape[face, feature]


@helper
def _pick_peer(scene: Scene, tally: Tally, column: np.ndarray) -> int:
    """Return a label that shares a row with `column`, since only such pairs weigh in eq. 8; failing that, any."""
    n_labels = tally.bits.shape[1]
    peer = below(scene.state, n_labels)
    row = _random_row(scene.state, column)
    if row >= 0:
        n_seen = 0
        for label in range(n_labels):
            if (tally.bits[row // 64, label] >> np.uint64(row % 64)) & np.uint64(1):
                n_seen += 1
                if below(scene.state, n_seen) == 0:
                    peer = label
    return peer


@helper
def _turn_by_peer(scene: Scene, tally: Tally, current: Draft, draft: Draft, angle: float) -> None:
    peer = _pick_peer(scene, tally, current.column)
    start, toward = scene.vectors[0], scene.vectors[1]
    _heading(draft.shape, draft.n_faces[0], start)
    _heading(scene.shapes[peer], scene.n_faces[peer], toward)
    turn(draft, scene.centre, start, toward, angle if uniform(scene.state) < 0.5 else -angle)


@helper
def _turn_to_row(scene: Scene, tally: Tally, draft: Draft) -> None:
    """Point the region at a row that no other label covers, or in a twin also at a row of a label that it lacks."""
    among, peer = scene.words, -1
    if len(tally.wanted.correlations) and uniform(scene.state) < 0.7:
        peer = wanted_peer(scene.state, scene.guide, scene.free)
    for word in range(len(among)):
        among[word] = scene.real_rows[word] & ~tally.covered[word] if peer < 0 else tally.bits[word, peer]
    row = _random_row(scene.state, among[: tally.bounds[1]] if len(tally.wanted.correlations) else among)
    if row < 0:
        return
    start, toward = scene.vectors[0], scene.vectors[1]
    _heading(draft.shape, draft.n_faces[0], start)
    for feature in range(len(toward)):
        toward[feature] = scene.rows[feature, row]
    along = dot(start, toward)
    angle = math.atan2(math.sqrt(max(dot(start, start) * dot(toward, toward) - along**2, 0.0)), along)
    turn(draft, scene.centre, start, toward, angle)


@helper
def propose(move: int, scene: Scene, tally: Tally, current: Draft, draft: Draft) -> int:
    """Make `draft` the result of `move` on `current`. Return the label whose size it should take, or -1 for its own."""
    n_labels, state = tally.bits.shape[1], scene.state
    if move == REPLACE:
        load(scene, n_labels + below(state, len(scene.shapes) - n_labels), draft)
        if scene.may_turn:
            _turn_to_row(scene, tally, draft)
        return -1
    if move == REPLICATE:
        if len(tally.wanted.correlations):
            original = wanted_peer(state, scene.guide, scene.free)
        else:
            original = scene.free[below(state, len(scene.free))]
        load(scene, original, draft)
        if scene.may_turn:
            _turn_at_random(scene, draft, log_uniform(state, 0.02, 0.6))
        else:
            for feature in range(len(scene.centre)):
                draft.shape[0, feature] += 0.1 * normal(state) * scene.deviations[feature]
        return original if uniform(state) < 0.5 else -1
    copy_shape(current.shape, draft.shape)
    draft.n_faces[0] = current.n_faces[0]
    if move == TURN_BY_PEER:
        _turn_by_peer(scene, tally, current, draft, log_uniform(state, 0.02, 0.6))
    elif move == TURN_AT_RANDOM:
        _turn_at_random(scene, draft, log_uniform(state, 0.002 if len(tally.wanted.correlations) else 0.02, 0.5))
    return -1
