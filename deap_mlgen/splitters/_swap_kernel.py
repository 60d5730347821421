"""Swaps units between folds, to lower the label-distribution error and the number of empty fold-label pairs.

A unit is what must stay together: a group of rows, or else one row.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._common.compile import helper, kernel
from .._common.random_kernel import below, uniform

_N_PARTNERS = 48  # the units tried in exchange for one unit
_WANDER = 0.05  # the chance to try a move that does nothing for the label drawn
_WARM_SHARE = 0.8  # after this share of the budget, no swap makes things worse
_ROUNDING = 1e-6  # lets swaps that change nothing through: they open the way for others
# Effort is counted and not timed, so that a seed gives the same folds on any machine. One is a label looked up.
_DRAW_WORK, _UNIT_WORK, _REPRICE_WORK = 16, 8, 16


class Folds(NamedTuple):
    """The state of the search. Labels that need no balancing are left out."""

    # The data, which does not change: a sparse matrix of each unit's positive rows of each label.
    unit_sizes: NDArray[np.int64]
    unit_starts: NDArray[np.int64]  # where each unit starts in `labels` and `positives`
    labels: NDArray[np.int32]
    positives: NDArray[np.int32]
    label_starts: NDArray[np.int64]  # where each label starts in `holders`
    holders: NDArray[np.int64]  # the units, label by label
    odds: NDArray[np.float64]  # by label, in the whole dataset
    # Where the units are.
    fold_of: NDArray[np.int64]  # by unit
    slot_of: NDArray[np.int64]  # by unit: its place in `members`
    members: NDArray[np.int64]  # the units, fold by fold
    starts: NDArray[np.int64]  # by fold: where its members start
    sizes: NDArray[np.int64]  # by fold: the rows that it should have, by which its costs are reckoned
    excess: NDArray[np.int64]  # by fold: the rows that it has beyond those
    # By fold and label.
    counts: NDArray[np.int32]
    empty_costs: NDArray[np.float64]  # what it costs to have no positive row
    adding: NDArray[np.float64]  # the change in cost from one more positive row
    removing: NDArray[np.float64]  # and from one fewer
    # By label, and 0 between swaps.
    carried: NDArray[np.int64]  # the positive rows of the unit that is about to leave
    overlap: NDArray[np.float64]  # how those change the price of one row that comes the other way


@helper
def _cost(folds: Folds, fold: int, label: int, more: int) -> float:
    """Return a term of LD with `more` positive rows, and the price of a label on none of the fold's rows, or all."""
    count = folds.counts[fold, label] + more
    size = folds.sizes[fold]
    error = abs(count / max(size - count, 1) - folds.odds[label])
    return error + (0.0 if 0 < count < size else folds.empty_costs[fold, label])


@helper
def _cost_of_both(folds: Folds, home: int, away: int, label: Any, arriving: int) -> float:
    """Return a label's cost in two folds, once `arriving` of its rows have gone from `away` to `home`."""
    return _cost(folds, home, label, arriving) + _cost(folds, away, label, -arriving)


@helper
def _reprice(folds: Folds, fold: int, label: int) -> None:
    now = _cost(folds, fold, label, 0)
    folds.adding[fold, label] = _cost(folds, fold, label, 1) - now
    folds.removing[fold, label] = _cost(folds, fold, label, -1) - now


@helper
def _move(folds: Folds, unit: int, away: int, slot: int) -> int:
    """Put a unit in another fold, and return the work done."""
    entries = range(folds.unit_starts[unit], folds.unit_starts[unit + 1])
    for fold, sign in ((folds.fold_of[unit], -1), (away, 1)):
        folds.excess[fold] += sign * folds.unit_sizes[unit]
        for at in entries:
            folds.counts[fold, folds.labels[at]] += sign * folds.positives[at]
            _reprice(folds, fold, folds.labels[at])
    folds.fold_of[unit] = away
    folds.slot_of[unit] = slot
    folds.members[slot] = unit
    return 2 * _REPRICE_WORK * len(entries)


@helper
def _best_partner(folds: Folds, unit: int, away: int, slack: int, state: NDArray[np.uint64]) -> tuple[int, float, int]:
    """Try units of the fold `away` in exchange for `unit`. Return the best, its change in cost, and the work done."""
    home = folds.fold_of[unit]
    own = range(folds.unit_starts[unit], folds.unit_starts[unit + 1])
    removing = folds.removing[away]
    adding = folds.adding[home]
    carried = folds.carried
    overlap = folds.overlap
    leaving = 0.0
    for at in own:
        label = folds.labels[at]
        count = folds.positives[at]
        gone = _cost_of_both(folds, home, away, label, -count)
        leaving += gone - _cost_of_both(folds, home, away, label, 0)
        one_back = _cost_of_both(folds, home, away, label, 1 - count) - gone
        carried[label] = count
        overlap[label] = one_back - removing[label] - adding[label]
    # Neither fold's size may end further from its aim than `slack`, or than it is already.
    most_lost = max(0, slack + min(folds.excess[home], -folds.excess[away]))
    most_gained = max(0, slack + min(-folds.excess[home], folds.excess[away]))
    members = folds.members[folds.starts[away] : folds.starts[away + 1]]
    place = below(state, len(members))
    best, lowest, work = unit, np.inf, 4 * len(own)
    for _ in range(min(len(members), _N_PARTNERS)):
        place = place + 1 if place + 1 < len(members) else 0
        partner = members[place]
        work += _UNIT_WORK
        if not -most_lost <= folds.unit_sizes[partner] - folds.unit_sizes[unit] <= most_gained:
            continue
        first = folds.unit_starts[partner]
        last = folds.unit_starts[partner + 1]
        change = leaving
        shared = 0
        for at in range(np.uint64(first), np.uint64(last)):  # unsigned, which spares a test for negative indices
            other = np.uint64(folds.labels[at])
            if folds.positives[at] == 1:
                change += removing[other] + adding[other] + overlap[other]
                shared += overlap[other] != 0
            else:
                change += _cost_of_both(folds, home, away, other, folds.positives[at] - carried[other])
                change -= _cost_of_both(folds, home, away, other, -carried[other])
        work += last - first
        # An exchange of equal labelsets would often be the best, and leads nowhere.
        if change < lowest and not shared == len(own) == last - first:
            best = partner
            lowest = change
    for at in own:
        carried[folds.labels[at]] = overlap[folds.labels[at]] = 0
    return best, lowest, work


@kernel
def swap_units(
    folds: Folds,
    labels: NDArray[np.int64],
    budget: int,
    heat: float,
    slack: int,
    state: NDArray[np.uint64],
) -> None:
    """Improve `folds` in place by moving the holders of `labels`, until the `budget` of work is spent.

    A swap is kept if it raises the cost by no more than a random part of `heat`, which falls to 0 on the way.
    """
    for fold, label in np.ndindex(folds.counts.shape):
        _reprice(folds, fold, label)
    slight = 1 / folds.sizes.sum()
    work = 0
    while work < budget:
        work += _DRAW_WORK
        # Each label is drawn as often as any other, since LD weighs them all alike.
        label = labels[below(state, len(labels))]
        first = folds.label_starts[label]
        unit: Any = folds.holders[first + below(state, folds.label_starts[label + 1] - first)]
        home = folds.fold_of[unit]
        away = below(state, len(folds.sizes))
        helps = folds.removing[home, label] + folds.adding[away, label] < -slight
        if home == away or not (helps or uniform(state) < _WANDER):
            continue
        partner, change, spent = _best_partner(folds, unit, away, slack, state)
        work += spent
        if change <= heat * max(0.0, 1 - work / (_WARM_SHARE * budget)) * uniform(state) + _ROUNDING * slight:
            slot = folds.slot_of[unit]
            partner_slot = folds.slot_of[partner]
            work += _move(folds, unit, away, partner_slot) + _move(folds, partner, home, slot)
