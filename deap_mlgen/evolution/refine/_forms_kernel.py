"""The depths and the moves of the shapes that are not regions. They are compiled only for a search that has some."""

import math
from typing import NamedTuple

import numpy as np

from ..._common.compile import helper
from ..._common.random_kernel import below, log_uniform, normal, uniform
from ...hypothesis.shapes._geometry_kernel import reads
from ...hypothesis.shapes._kinds import BALL, BOX, OWN
from ..targets._rows_kernel import RowSummary
from ._shape_kernel import Candidate, copy_values

_LEAST_CUT = 0.04  # of an input's range, for a box to count as depending on it
_MARGIN = 0.6  # of an input's range: the farthest that a side of a box strays outside it


class Extras(NamedTuple):
    """What a search needs for other shapes, for labels that read few inputs, or for the terms on whole rows."""

    lows: np.ndarray
    highs: np.ndarray
    n_visible: int  # the inputs among which a label reads few
    # A user's shape is [[its row here], [how much it has grown]]. Row 0 is the label's own, and the others are offers.
    own_depths: np.ndarray
    own_spreads: np.ndarray
    offers: np.ndarray  # two elements: the last that was tried, and the last that there is
    summary: RowSummary


@helper
def same_form(kind: int, other: int) -> bool:
    return kind == other or (kind > 0 and other > 0)


@helper
def measure_form(
    candidate: Candidate,
    extras: Extras,
    rows: np.ndarray,
    centre: np.ndarray,
    deviations: np.ndarray,
    ceilings: np.ndarray,
) -> None:
    """Fill `depths` and `spread`, from the centred `rows`."""
    shape, kind, depths = candidate.shape, candidate.kind[0], candidate.depths
    if kind == OWN:
        given, growth = extras.own_depths[int(shape[0, 0])], np.float32(shape[1, 0])
        for row in range(len(depths)):
            depths[row] = given[row] + growth
        candidate.spread[0] = extras.own_spreads[int(shape[0, 0])]
        return
    variance, n_read = 0.0, 0
    for row in range(len(depths)):
        depths[row] = ceilings[row] if kind == BOX else np.float32(0)
    for feature in range(len(centre)):
        if not reads(shape, kind, feature):
            continue
        variance, n_read = variance + deviations[feature] ** 2, n_read + 1
        x, first = rows[feature], np.float32(shape[0, feature] - centre[feature])
        if kind == BOX:
            second = np.float32(shape[1, feature] - centre[feature])
            for row in range(len(depths)):
                depths[row] = np.minimum(depths[row], np.minimum(x[row] - first, second - x[row]))
        else:
            for row in range(len(depths)):
                depths[row] += (x[row] - first) * (x[row] - first)
    radius = np.float32(shape[2, 0] if kind == BALL else 0)
    for row in range(len(depths) if kind == BALL else 0):
        depths[row] = np.minimum(ceilings[row], radius - np.sqrt(depths[row]))
    candidate.spread[0] = math.sqrt(variance / n_read) / (2 if kind == BOX else 1)


@helper
def form_heading(shape: np.ndarray, kind: int, extras: Extras, centre: np.ndarray, heading: np.ndarray) -> None:
    """Write the way from the middle of the rows to that of a ball or a box."""
    for feature in range(len(centre)):
        middle = shape[0, feature]
        if kind == BOX:
            middle = (max(middle, extras.lows[feature]) + min(shape[1, feature], extras.highs[feature])) / 2
        heading[feature] = middle - centre[feature] if kind != OWN and reads(shape, kind, feature) else 0.0


@helper
def _side_input(rng: np.ndarray, box: np.ndarray) -> int:
    """Return an input that the box reads."""
    feature = below(rng, box.shape[1])
    while not reads(box, BOX, feature):
        feature = (feature + 1) % box.shape[1]
    return feature


@helper
def _set_sides(box: np.ndarray, feature: int, low: float, high: float, extras: Extras) -> None:
    """An open side stays open, and the others stay near enough to the rows to matter again."""
    margin = _MARGIN * (extras.highs[feature] - extras.lows[feature])
    if low < high:
        if box[0, feature] > -math.inf:
            box[0, feature] = max(low, extras.lows[feature] - margin)
        if box[1, feature] < math.inf:
            box[1, feature] = min(high, extras.highs[feature] + margin)


@helper
def _sides(box: np.ndarray, feature: int, extras: Extras) -> tuple[float, float]:
    return max(box[0, feature], extras.lows[feature]), min(box[1, feature], extras.highs[feature])


@helper
def move_side(rng: np.ndarray, box: np.ndarray, extras: Extras, deviations: np.ndarray) -> None:
    """Move one side of a box, or two opposite ones together."""
    feature, choice = _side_input(rng, box), uniform(rng)
    step, (low, high) = normal(rng) * deviations[feature] * log_uniform(rng, 0.05, 1.5), _sides(box, feature, extras)
    low, high = (low + step if choice < 0.7 else box[0, feature]), (high + step if choice > 0.3 else box[1, feature])
    _set_sides(box, feature, low, high, extras)


@helper
def move_box_by_peer(rng: np.ndarray, box: np.ndarray, peer: np.ndarray, share: float, extras: Extras) -> None:
    """Move a box's sides a `share` of the way to another's, or in one input three times as far."""
    only = _side_input(rng, box) if uniform(rng) < 0.5 else -1
    for feature in range(box.shape[1]):
        if only in (-1, feature):
            step, margin = share if only < 0 else min(3 * share, 1.0), extras.highs[feature] - extras.lows[feature]
            low, high = (
                max(box[0, feature], extras.lows[feature] - margin),
                min(box[1, feature], extras.highs[feature] + margin),
            )
            low += step * (max(peer[0, feature], extras.lows[feature] - margin) - low)
            high += step * (min(peer[1, feature], extras.highs[feature] + margin) - high)
            _set_sides(box, feature, low, high, extras)


@helper
def move_box_to(rng: np.ndarray, box: np.ndarray, point: np.ndarray, extras: Extras) -> None:
    """Shift a box, in each input that leaves the point out, until the point is well inside."""
    for feature in range(len(point)):
        low, high = _sides(box, feature, extras)
        if not low <= point[feature] <= high and low < high:
            start = point[feature] - (0.25 + 0.5 * uniform(rng)) * (high - low)
            start = max(min(start, extras.highs[feature] - (high - low)), extras.lows[feature])
            end, margin = start + high - low, _MARGIN * uniform(rng) * (extras.highs[feature] - extras.lows[feature])
            at_low, at_high = start <= extras.lows[feature], end >= extras.highs[feature] - 1e-9 * margin
            _set_sides(box, feature, start - margin * at_low, end + margin * at_high, extras)


@helper
def n_idle_inputs(candidate: Candidate, level: float, extras: Extras) -> int:
    """Return how many of a box's few inputs would make no difference to it after a slide to `level`."""
    box, n_idle, n_read = candidate.shape, 0, 0
    for feature in range(extras.n_visible if candidate.kind[0] == BOX else 0):
        if reads(box, BOX, feature):
            low, high = extras.lows[feature], extras.highs[feature]
            cut = max(box[0, feature] + level - low, high - box[1, feature] + level)
            n_idle, n_read = n_idle + (cut < _LEAST_CUT * (high - low)), n_read + 1
    return n_idle if n_read < extras.n_visible else 0


@helper
def take_offer(candidate: Candidate, current: Candidate, extras: Extras) -> None:
    """Make `candidate` the next shape that Python has prepared, or else the current one again."""
    copy_values(current.shape[0], candidate.shape[0])
    candidate.kind[0], candidate.shape[1, 0] = OWN, current.shape[1, 0]
    if extras.offers[0] < extras.offers[1]:
        extras.offers[0] += 1
        candidate.shape[0, 0], candidate.shape[1, 0] = extras.offers[0], 0.0
