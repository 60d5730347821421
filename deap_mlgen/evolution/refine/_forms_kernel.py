"""The moves of the shapes that are not regions."""

import math

import numpy as np

from ..._common.compile import helper
from ..._common.random_kernel import below, log_uniform, normal, uniform
from ...hypothesis.shapes._geometry_kernel import BOX, OWN, add_scaled, reads
from ._shape_kernel import Candidate, SearchState, copy_values, fill

_LEAST_CUT = 0.04  # of an input's range, for a box to count as depending on it
_MARGIN = 0.6  # of an input's range: the farthest that a side of a box strays outside it


@helper
def same_form(kind: int, other: int) -> bool:
    return kind == other or (kind > 0 and other > 0)


@helper
def find_heading(shape: np.ndarray, kind: int, state: SearchState, heading: np.ndarray) -> None:
    """Write the way that a shape lies from the middle of the rows. A region opens along the sum of its normals."""
    fill(heading, 0.0)
    for face in range(kind):
        add_scaled(heading, 1.0, shape[face + 1])
    for feature in range(len(heading) if kind < 0 else 0):
        if reads(shape, kind, feature):
            low, high = _sides(shape, feature, state, 0.0)
            heading[feature] = ((low + high) / 2 if kind == BOX else shape[0, feature]) - state.centre[feature]


@helper
def _side_input(rng: np.ndarray, box: np.ndarray) -> int:
    """Return an input that the box reads."""
    feature = below(rng, box.shape[1])
    while not reads(box, BOX, feature):
        feature = (feature + 1) % box.shape[1]
    return feature


@helper
def _set_sides(box: np.ndarray, feature: int, low: float, high: float, state: SearchState) -> None:
    """An open side stays open, and the others stay near enough to the rows to matter again."""
    margin = _MARGIN * (state.highs[feature] - state.lows[feature])
    if low < high:
        if box[0, feature] > -math.inf:
            box[0, feature] = max(low, state.lows[feature] - margin)
        if box[1, feature] < math.inf:
            box[1, feature] = min(high, state.highs[feature] + margin)


@helper
def _sides(box: np.ndarray, feature: int, state: SearchState, reach: float) -> tuple[float, float]:
    """Return the box's sides in one input, brought within `reach` times the rows' range of the rows."""
    low = state.lows[feature]
    high = state.highs[feature]
    return max(box[0, feature], low - reach * (high - low)), min(box[1, feature], high + reach * (high - low))


@helper
def move_side(box: np.ndarray, state: SearchState) -> None:
    """Move one side of a box, or two opposite ones together."""
    rng = state.rng
    feature = _side_input(rng, box)
    choice = uniform(rng)
    step = normal(rng) * state.deviations[feature] * log_uniform(rng, 0.05, 1.5)
    low, high = _sides(box, feature, state, 0.0)
    low = low + step if choice < 0.7 else box[0, feature]
    high = high + step if choice > 0.3 else box[1, feature]
    _set_sides(box, feature, low, high, state)


@helper
def move_box_by_peer(box: np.ndarray, peer: np.ndarray, share: float, state: SearchState) -> None:
    """Move a box's sides a `share` of the way to another's, or in one input three times as far."""
    only = _side_input(state.rng, box) if uniform(state.rng) < 0.5 else -1
    step = share if only < 0 else min(3 * share, 1.0)
    for feature in range(box.shape[1]):
        if only < 0 or only == feature:
            low, high = _sides(box, feature, state, 1.0)
            peer_low, peer_high = _sides(peer, feature, state, 1.0)
            _set_sides(box, feature, low + step * (peer_low - low), high + step * (peer_high - high), state)


@helper
def move_box_to(box: np.ndarray, row: int, state: SearchState) -> None:
    """Shift a box, in each input that leaves the row out, until the row is well inside."""
    for feature in range(box.shape[1]):
        low, high = _sides(box, feature, state, 0.0)
        least, most, point = state.lows[feature], state.highs[feature], state.rows[feature, row] + state.centre[feature]
        if not low <= point <= high and low < high:
            start = point - (0.25 + 0.5 * uniform(state.rng)) * (high - low)
            start = max(min(start, most - (high - low)), least)
            end = start + high - low
            margin = _MARGIN * uniform(state.rng) * (most - least)
            at_low = start <= least
            at_high = end >= most - 1e-9 * margin
            _set_sides(box, feature, start - margin * at_low, end + margin * at_high, state)


@helper
def n_idle_inputs(candidate: Candidate, level: float, state: SearchState) -> int:
    """Return how many of a box's few inputs would make no difference to it after a slide to `level`."""
    box, n_idle, n_read = candidate.shape, 0, 0
    for feature in range(state.n_visible if candidate.kind[0] == BOX else 0):
        if reads(box, BOX, feature):
            low = state.lows[feature]
            high = state.highs[feature]
            cut = max(box[0, feature] + level - low, high - box[1, feature] + level)
            n_idle += cut < _LEAST_CUT * (high - low)
            n_read += 1
    return n_idle if n_read < state.n_visible else 0


@helper
def take_offer(candidate: Candidate, current: Candidate, state: SearchState) -> None:
    """Make `candidate` the next shape that Python has prepared, or else the current one again."""
    copy_values(current.shape[0], candidate.shape[0])
    candidate.kind[0] = OWN
    candidate.shape[1, 0] = current.shape[1, 0]
    if state.offers[0] < state.offers[1]:
        state.offers[0] += 1
        candidate.shape[0, 0] = state.offers[0]
        candidate.shape[1, 0] = 0.0
