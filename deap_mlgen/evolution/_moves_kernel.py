"""The moves that `refine` tries on one label. Each gives a draft a new direction; a slide then sets its size."""

import math
from typing import NamedTuple

import numpy as np

from .._compile import helper
from .._random_kernel import below, log_uniform, normal, uniform
from ._shape_kernel import Draft, copy_shape, copy_values, turn
from ._tally_kernel import Tally, popcount

SLIDE, TURN_AT_RANDOM, TURN_BY_PEER, TURN_TO_UNLABELED, REPLACE, REPLICATE = range(6)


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
    may_turn: bool
    state: np.ndarray  # of the random generator
    heights: np.ndarray
    parts: np.ndarray  # three of the shape of the totals
    vectors: np.ndarray  # (2 + the most faces, features)
    face_sums: np.ndarray  # (the most faces, 2 * features + 2)


@helper
def load(scene: Scene, index: int, draft: Draft) -> None:
    copy_shape(scene.shapes[index], draft.shape)
    draft.n_faces[0] = scene.n_faces[index]


@helper
def _random_row(state: np.ndarray, among: np.ndarray, unless: np.ndarray, use_unless: bool) -> int:
    """Return a row whose bit is set in `among` (and clear in `unless`), or -1."""
    start = below(state, len(among))
    for step in range(len(among)):
        index = (start + step) % len(among)
        word = among[index] & ~unless[index] if use_unless else among[index]
        if word:
            for _ in range(below(state, popcount(word))):
                word &= word - np.uint64(1)
            return 64 * index + popcount(~word & (word - np.uint64(1)))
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
    row = _random_row(scene.state, column, column, np.bool_(False))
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
def _turn_to_unlabeled(scene: Scene, tally: Tally, current: Draft, draft: Draft, band: float, angle: float) -> None:
    """Lean each face toward the nearby rows that no other label covers: a gradient step on the rows labelled."""
    n_faces, n_features, sums = current.n_faces[0], len(scene.centre), scene.face_sums
    point, faces, depths = scene.vectors[0], current.faces, current.depths
    for face in range(n_faces):
        for index in range(sums.shape[1]):
            sums[face, index] = 0.0
    for block in range(len(scene.real_rows)):
        near = np.uint64(0)
        block_depths = depths[64 * block : 64 * block + 64]
        for row in range(len(block_depths)):
            near |= np.uint64(abs(block_depths[row]) < np.float32(band)) << np.uint64(row)
        while near:
            bit = popcount(~near & (near - np.uint64(1)))
            row = 64 * block + bit
            near &= near - np.uint64(1)
            nearest, least = 0, math.inf
            if n_faces > 1:
                for feature in range(n_features):
                    point[feature] = scene.rows[feature, row] + scene.centre[feature] - current.shape[0, feature]
                for face in range(n_faces):
                    height = 0.0
                    for feature in range(n_features):
                        height += faces[face, feature] * point[feature]
                    if height < least:
                        nearest, least = face, height
            covered = np.int64((tally.covered[block] >> np.uint64(bit)) & np.uint64(1))
            sums[nearest, 2 * n_features + covered] += 1
            for feature in range(n_features):
                sums[nearest, covered * n_features + feature] += scene.rows[feature, row]
    n_bare, n_near = 0.0, 0.0
    for face in range(n_faces):
        n_bare += sums[face, -2]
        n_near += sums[face, -2] + sums[face, -1]
    # The slide that follows keeps the label's size, so a row counts by how much more it is worth than the mean.
    mean_worth, total = min(n_bare / max(n_near, 1.0), 0.7), 0.0
    for face in range(n_faces):
        for feature in range(n_features):
            pull = (1 - mean_worth) * sums[face, feature] - max(mean_worth, 1e-3) * sums[face, n_features + feature]
            scene.vectors[2 + face, feature] = pull
            total += pull * pull
    for face in range(n_faces):
        pull_vector, share = scene.vectors[2 + face], 0.0
        for feature in range(n_features):
            share += pull_vector[feature] ** 2
        if share:
            turn(draft, scene.centre, faces[face], pull_vector, angle * math.sqrt(share / total))


@helper
def _aim_at_unlabeled(scene: Scene, tally: Tally, draft: Draft) -> None:
    row = _random_row(scene.state, scene.real_rows, tally.covered, np.bool_(True))
    if row < 0:
        return
    start, toward = scene.vectors[0], scene.vectors[1]
    _heading(draft.shape, draft.n_faces[0], start)
    along, start_square, toward_square = 0.0, 0.0, 0.0
    for feature in range(len(toward)):
        toward[feature] = scene.rows[feature, row]
        along += start[feature] * toward[feature]
        start_square += start[feature] ** 2
        toward_square += toward[feature] ** 2
    angle = math.atan2(math.sqrt(max(start_square * toward_square - along**2, 0.0)), along)
    turn(draft, scene.centre, start, toward, angle)


@helper
def propose(move: int, scene: Scene, tally: Tally, current: Draft, draft: Draft, spread: float) -> int:
    """Make `draft` the result of `move` on `current`. Return the label whose size it should take, or -1 for its own."""
    n_labels, state = tally.bits.shape[1], scene.state
    if move == REPLACE:
        load(scene, n_labels + below(state, len(scene.shapes) - n_labels), draft)
        if scene.may_turn:
            _aim_at_unlabeled(scene, tally, draft)
        return -1
    if move == REPLICATE:
        original = scene.n_fixed + below(state, n_labels - scene.n_fixed)
        load(scene, original, draft)
        if scene.may_turn:
            _turn_at_random(scene, draft, log_uniform(state, 0.02, 0.6))
        else:
            for feature in range(len(scene.centre)):
                draft.shape[0, feature] += 0.1 * normal(state) * scene.deviations[feature]
        return original if uniform(state) < 0.5 else -1
    copy_shape(current.shape, draft.shape)
    draft.n_faces[0] = current.n_faces[0]
    if move == TURN_AT_RANDOM:
        _turn_at_random(scene, draft, log_uniform(state, 0.02, 0.5))
    elif move == TURN_BY_PEER:
        _turn_by_peer(scene, tally, current, draft, log_uniform(state, 0.02, 0.6))
    else:
        band = spread * log_uniform(state, 0.1, 0.5)
        _turn_to_unlabeled(scene, tally, current, draft, band, log_uniform(state, 0.02, 0.4))
    return -1
