"""The move that follows the loss downhill: rows near a region's faces pull them out or push them in."""

import math
from typing import NamedTuple

import numpy as np

from ..._common.bits_kernel import lowest_bit
from ..._common.compile import helper
from ..._common.random_kernel import log_uniform, uniform
from ..._common.reference_kernel import by_reference
from ...hypothesis.shapes._geometry_kernel import add_scaled, cut, dot
from ..targets._loss_kernel import labelsets_cost, n_pairs, sizes_weight, split_weight
from ..targets._rows_kernel import RowSummary, added_labelsets, counted_rows, size_gap
from ..targets._tally_kernel import POSITIVES, Tally, label_scale
from ..targets._terms import Terms
from ._shape_kernel import Candidate, SearchState, fill, keep_read, level_for, turn

# Each is the range of a log-uniform draw, before the schedule's stride scales it.
_ROWS_IN_BLUR, _LABEL_SHARE_IN_BLUR = (20, 150), (0.05, 0.6)  # the two are added
_STEPS = (0.07, 2.0)  # in widths of the blur
_SHIFT_WEIGHT = 2.0  # against turning


@by_reference
class Gradient(NamedTuple):
    """What the label being visited would gain from other rows."""

    shortfalls: np.ndarray  # for each other label, how much more it should correlate with this one
    pulls: np.ndarray  # (splits, labels): the gain from one more row in common with each other label
    size_pulls: np.ndarray  # for each split, the gain from one more row of any kind
    rows: np.ndarray  # scratch: the rows near the faces
    gains: np.ndarray  # scratch: one for each row
    nearness: np.ndarray  # scratch: one for each row
    slopes: np.ndarray  # scratch: for each face, of the gain along each input, and then along its offset
    pivot: np.ndarray  # scratch


@helper
def note_pulls(gradient: Gradient, tally: Tally, label: int, part: np.ndarray, held_out: float) -> None:
    """Differentiate a twin's squared errors, for the column whose contribution was the last to be computed."""
    frequency = tally.wanted.frequencies[label]
    wanted = tally.wanted.correlations[label]
    for split in range(len(tally.n_rows)):
        n_rows = float(tally.n_rows[split])
        count = part[split, POSITIVES]
        weight = split_weight(tally.n_rows, split, held_out)
        scale = label_scale(count, n_rows)
        for other in range(len(wanted)):
            scales = scale * tally.scales[split, other]
            shortfall = (
                wanted[other] - (n_rows * tally.common[split, other] - count * tally.counts[split, other]) * scales
            )
            gradient.pulls[split, other] = weight * shortfall * n_rows * scales
            if split == 0:
                gradient.shortfalls[other] = shortfall if tally.scales[0, other] else 0.0
        gradient.size_pulls[split] = weight * (frequency - count / n_rows) / (n_rows * frequency * (1 - frequency))


@helper
def wanted_peer(rng: np.ndarray, gradient: Gradient, labels: np.ndarray) -> int:
    """Return one of `labels`, most likely one that should share many more rows with the label being visited."""
    peer = labels[0]
    total = 0.0
    for label in labels:
        weight = max(gradient.shortfalls[label], 1e-3) ** 2
        total += weight
        if uniform(rng) * total < weight:
            peer = label
    return peer


@helper
def _add_row_gains(gains: np.ndarray, rows: np.ndarray, summary: RowSummary, terms: Terms) -> None:
    """Add the gains of a twin's numbers of labels on a row, and of its labelsets, in the units of `note_pulls`."""
    block, n_counted = counted_rows(len(summary.sizes), terms)
    per_block = block / max(n_counted, 1)
    size_pull = n_pairs(terms) * sizes_weight(terms) / len(summary.sizes)
    n_labelsets = summary.sums[0] * per_block
    pull = n_pairs(terms) * (labelsets_cost(n_labelsets, terms) - labelsets_cost(n_labelsets + per_block, terms)) / 2
    for row in rows:
        gains[row] += size_pull * size_gap(summary, terms, summary.sizes[row])
        if row < n_counted:
            gains[row] += pull * added_labelsets(summary, row)


@helper
def _weigh_rows(
    gradient: Gradient, summary: RowSummary, tally: Tally, terms: Terms, depths: np.ndarray, width: float
) -> int:
    """List the rows within `width` of the boundary, each with its gain from being inside. Return their number."""
    gains, nearness, n_listed = gradient.gains, gradient.nearness, 0
    n_training, training_mass, size_gain, bare_gain = 0, 0.0, 0.0, 1.0 if terms.label_every_row else 0.0
    for split in range(len(tally.n_rows)):
        first, pulls, mass, total = n_listed, gradient.pulls[split], 0.0, 0.0
        for word in range(tally.bounds[split], tally.bounds[split + 1]):
            near = cut(depths, word, np.float32(-width)) & ~cut(depths, word, np.float32(width))
            left = near
            while left:
                bit = lowest_bit(left)
                left &= left - np.uint64(1)
                row = gradient.rows[n_listed] = 64 * word + bit
                gains[row] = 0.0 if (tally.covered[word] >> np.uint64(bit)) & np.uint64(1) else bare_gain
                nearness[row] = 1 - abs(depths[row]) / width
                n_listed += 1
            if near and terms.twin:
                others = tally.bits[word]
                for other in range(len(others)):
                    left = others[other] & near
                    while left:
                        gains[64 * word + lowest_bit(left)] += pulls[other]
                        left &= left - np.uint64(1)
        if len(summary.surplus) and split == 0:
            _add_row_gains(gains, gradient.rows[:n_listed], summary, terms)
        for row in gradient.rows[first:n_listed]:
            mass += nearness[row]
            total += nearness[row] * gains[row]
        # A slide will restore the label's size, so only a row's lead over its neighbours counts.
        size_pull = gradient.size_pulls[split] if split else 0.0
        for row in gradient.rows[first:n_listed]:
            gains[row] += size_pull - total / max(mass, 1e-9)
        size_gain += size_pull * mass
        if split == 0:
            n_training = n_listed
            training_mass = mass
    for row in gradient.rows[:n_training]:
        gains[row] -= size_gain / max(training_mass, 1e-9)
    return n_listed


@helper
def _find_slopes(gradient: Gradient, n_listed: int, rows: np.ndarray, centre: np.ndarray, current: Candidate) -> None:
    """Credit each listed row to the face that it is least deep behind. The pivot is the middle of those rows."""
    slopes, pivot, n_features, n_faces = gradient.slopes, gradient.pivot, len(centre), current.kind[0]
    offsets = current.gram[:, 0]
    mass = 1e-9
    for face in range(n_faces):
        offsets[face] = dot(current.faces[face], centre) - dot(current.faces[face], current.shape[0])
        fill(slopes[face], 0.0)
    fill(pivot, 0.0)
    for row in gradient.rows[:n_listed]:
        nearest = 0
        least = math.inf
        for face in range(n_faces if n_faces > 1 else 0):
            height = offsets[face]
            for feature in range(n_features):
                height += current.faces[face, feature] * rows[feature, row]
            if height < least:
                nearest = face
                least = height
        nearness = gradient.nearness[row]
        force = nearness * gradient.gains[row]
        for feature in range(n_features):
            slopes[nearest, feature] += force * rows[feature, row]
            pivot[feature] += nearness * rows[feature, row]
        slopes[nearest, n_features] += force
        mass += nearness
    for feature in range(n_features):
        for face in range(n_faces):
            slopes[face, feature] -= slopes[face, n_features] * pivot[feature] / mass
        pivot[feature] = centre[feature] + pivot[feature] / mass


@helper
def turn_downhill(
    state: SearchState,
    gradient: Gradient,
    summary: RowSummary,
    tally: Tally,
    terms: Terms,
    count: float,
    stride: float,
    current: Candidate,
    candidate: Candidate,
) -> None:
    """Turn and shift `candidate`, a copy of `current`, along the gradient of the loss with the boundary blurred.

    The blur and the step are drawn anew each time: a wide one moves the label as a whole, a narrow one trades two rows.
    """
    rng, rows, centre, deviations = state.rng, state.rows, state.centre, state.deviations
    n_features, n_faces, slopes = len(centre), current.kind[0], gradient.slopes
    minority = min(count, state.room[1] - count)
    fewest = stride * _ROWS_IN_BLUR[0]
    most = stride * _ROWS_IN_BLUR[1]
    n_near = log_uniform(rng, fewest + _LABEL_SHARE_IN_BLUR[0] * minority, most + _LABEL_SHARE_IN_BLUR[1] * minority)
    wanted = int(min(count + n_near, state.room[1]) if count == minority else max(count - n_near, 1))
    scale = current.spread[0]
    width = min(abs(level_for(current.depths, wanted, int(n_near / 4), 0.1 * scale, scale / 1e4)), 3 * scale)
    _find_slopes(gradient, _weigh_rows(gradient, summary, tally, terms, current.depths, width), rows, centre, current)
    variance = dot(deviations, deviations) / n_features
    effect = 0.0
    for face in range(n_faces):
        keep_read(current, slopes[face, :n_features])
        slopes[face, n_features] *= _SHIFT_WEIGHT * variance
        effect += slopes[face, n_features] ** 2
        for feature in range(n_features):
            slopes[face, feature] *= 1.1 * variance / (deviations[feature] ** 2 + 0.1 * variance)  # for narrow inputs
            effect += (slopes[face, feature] * deviations[feature]) ** 2
    if not effect > 0:
        return
    step = width * log_uniform(rng, stride**2 * _STEPS[0], stride * _STEPS[1]) / math.sqrt(effect)
    for face in range(n_faces):
        normal = current.faces[face]
        slope = slopes[face, :n_features]
        add_scaled(candidate.shape[0], -step * slopes[face, n_features], normal)
        across = math.sqrt(max(dot(slope, slope) - dot(slope, normal) ** 2 / dot(normal, normal), 0.0))
        turn(candidate, gradient.pivot, normal, slope, min(step * across, 0.5))
