"""Swaps rows between folds, to lower the label-distribution error and the number of empty fold-label pairs."""

from typing import NamedTuple

import numpy as np

from .._common.compile import helper, kernel
from .._common.random_kernel import below, uniform

_N_PARTNERS = 48  # the rows tried in exchange for one row
_WANDER = 0.05  # the chance to try a move that does nothing for the label drawn
_WARM_SHARE = 0.8  # after this share of the budget, no swap makes things worse
_ROUNDING = 1e-6  # lets swaps that change nothing through: they open the way for others
# Effort is counted and not timed, so that a seed gives the same folds on any machine. A unit is one label looked up.
_DRAW_WORK, _ROW_WORK, _REPRICE_WORK = 16, 8, 16


class Ones(NamedTuple):
    """The label matrix, by rows and by columns. Labels that need no balancing are left out."""

    row_starts: np.ndarray
    labels: np.ndarray
    label_starts: np.ndarray
    rows: np.ndarray


class Folds(NamedTuple):
    fold_of: np.ndarray  # by row
    slot_of: np.ndarray  # by row: its place in `members`
    members: np.ndarray  # the rows, fold by fold
    starts: np.ndarray  # by fold: where its members start
    counts: np.ndarray  # by fold and label, like the rest
    empty_costs: np.ndarray  # what it costs to have no positive row
    adding: np.ndarray  # the change in cost from one more positive row
    removing: np.ndarray  # and from one fewer


@helper
def _cost(count: int, size: int, odds: float, empty_cost: float) -> float:
    """Return one term of LD, and the price of a label that is on none of the fold's rows, or on all."""
    return abs(count / max(size - count, 1) - odds) + (empty_cost if count == 0 or count == size else 0.0)


@helper
def _reprice(ones: Ones, folds: Folds, fold: int, label: int) -> None:
    count, size = folds.counts[fold, label], folds.starts[fold + 1] - folds.starts[fold]
    total = ones.label_starts[label + 1] - ones.label_starts[label]
    odds, empty_cost = total / (len(folds.members) - total), folds.empty_costs[fold, label]
    now = _cost(count, size, odds, empty_cost)
    folds.adding[fold, label] = _cost(count + 1, size, odds, empty_cost) - now
    folds.removing[fold, label] = _cost(count - 1, size, odds, empty_cost) - now


@helper
def _move(ones: Ones, folds: Folds, row: int, fold: int, slot: int) -> int:
    """Put a row in another fold, and return the work done."""
    own = ones.labels[ones.row_starts[row] : ones.row_starts[row + 1]]
    for label in own:
        folds.counts[folds.fold_of[row], label] -= 1
        folds.counts[fold, label] += 1
        _reprice(ones, folds, folds.fold_of[row], label)
        _reprice(ones, folds, fold, label)
    folds.fold_of[row], folds.slot_of[row], folds.members[slot] = fold, slot, row
    return 2 * _REPRICE_WORK * len(own)


@helper
def _best_partner(
    ones: Ones, folds: Folds, row: int, away: int, stays: np.ndarray, state: np.ndarray
) -> tuple[int, float, int]:
    """Try rows of the fold `away` in exchange for `row`. Return the best, its change in cost, and the work done."""
    home = folds.fold_of[row]
    own = ones.labels[ones.row_starts[row] : ones.row_starts[row + 1]]
    leaving = 0.0
    for label in own:
        change = folds.removing[home, label] + folds.adding[away, label]
        leaving += change
        # A label on both rows does not move, so this cancels what each of them counts for it.
        stays[label] = -change - (folds.removing[away, label] + folds.adding[home, label])
    removing, adding = folds.removing[away], folds.adding[home]
    size = folds.starts[away + 1] - folds.starts[away]
    place, best, lowest, work = below(state, size), row, np.inf, 4 * len(own)
    for _ in range(min(size, _N_PARTNERS)):
        place = place + 1 if place + 1 < size else 0
        partner = folds.members[folds.starts[away] + place]
        first, last = ones.row_starts[partner], ones.row_starts[partner + 1]
        change, shared = leaving, 0
        for at in range(np.uint64(first), np.uint64(last)):  # unsigned, which spares a test for negative indices
            other = np.uint64(ones.labels[at])
            change += removing[other] + adding[other] + stays[other]
            shared += stays[other] != 0
        work += _ROW_WORK + last - first
        # An exchange of equal labelsets would often be the best, and leads nowhere.
        if change < lowest and not shared == len(own) == last - first:
            best, lowest = partner, change
    for label in own:
        stays[label] = 0.0
    return best, lowest, work


@kernel
def swap_rows(ones: Ones, folds: Folds, stays: np.ndarray, budget: int, heat: float, state: np.ndarray) -> None:
    """Improve `folds` in place, until `budget` units of work are spent. `stays` is a zero for each label.

    A swap is kept if it raises the cost by no more than a random part of `heat`, which falls to 0 on the way.
    """
    n_folds, n_labels = folds.counts.shape
    for fold in range(n_folds):
        for label in range(n_labels):
            _reprice(ones, folds, fold, label)
    slight = 1 / len(folds.members)
    work = 0
    while work < budget:
        work += _DRAW_WORK
        # Each label is drawn as often as any other, since LD weighs them all alike.
        label = below(state, n_labels)
        first = ones.label_starts[label]
        row = ones.rows[first + below(state, ones.label_starts[label + 1] - first)]
        home, away = folds.fold_of[row], below(state, n_folds)
        helps = folds.removing[home, label] + folds.adding[away, label] < -slight
        if home == away or not (helps or uniform(state) < _WANDER):
            continue
        partner, change, spent = _best_partner(ones, folds, row, away, stays, state)
        work += spent
        if change <= heat * max(0.0, 1 - work / (_WARM_SHARE * budget)) * uniform(state) + _ROUNDING * slight:
            slot, partner_slot = folds.slot_of[row], folds.slot_of[partner]
            work += _move(ones, folds, row, away, partner_slot) + _move(ones, folds, partner, home, slot)
