"""The terms that depend on whole rows of the training split: the labelsets, their sizes, and SCUMBLE.

`summarise` reads the labels that stay, once for each visit. `measure_rows` then costs a step for each row in which one
label's column differs from the last that it was given.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._common.bits_kernel import lowest_bit, popcount
from ..._common.compile import bare_kernel, helper
from ..._common.reference_kernel import by_reference
from ._tally_kernel import LABELSETS, MISSIZED, SCUMBLE, Tally, mixed
from ._terms import FREE, Terms

_SIZE_SLACK = 0.025  # a closer fit would cost a twin's correlations more than it is worth


@by_reference
class RowSummary(NamedTuple):
    """What the other labels make of each row, and what the column that was measured last adds to that."""

    sizes: np.ndarray  # the tally's own
    groups: np.ndarray  # the place in `table` of its labelset
    table: np.ndarray  # of the hashes, by open addressing
    members: np.ndarray  # the rows at each place
    rarities: np.ndarray  # (rows, 3): its labels' sums of 1 / count and of the logarithm of that, and its SCUMBLE
    column: np.ndarray
    inside: np.ndarray  # the rows at each place that the column has
    surplus: np.ndarray  # for each size, the rows with at most so many labels, less those that are wanted
    sums: np.ndarray  # the number of labelsets with the column, and the sum of the rows' SCUMBLE without it


def new_summary(tally: Tally) -> RowSummary:
    n_rows = len(tally.sizes)
    n_places = 1 << (2 * n_rows).bit_length()
    table = np.zeros(n_places, np.uint64)
    column = np.zeros((n_rows + 63) // 64, np.uint64)
    groups, members, inside = (np.zeros(size, np.int32) for size in (n_rows, n_places, n_places))
    rarities = np.zeros((n_rows, 3))
    surplus = np.zeros(len(tally.wanted.size_shares))
    return RowSummary(tally.sizes, groups, table, members, rarities, column, inside, surplus, np.zeros(2))


@helper
def _row_scumble(n_labels: float, total: float, logarithms: float) -> float:
    """The commonest label's count, which IRLbl has, cancels between the two means."""
    return max(1 - math.exp(logarithms / n_labels) * n_labels / total, 0.0) if n_labels > 1 else 0.0


@helper
def counted_rows(n_rows: int, terms: Terms) -> tuple[int, int]:
    """Return the rows of a block in which the labelsets are counted, and those of all whole blocks."""
    block = min(terms.block_rows or n_rows, n_rows)
    return block, (n_rows - n_rows % block) * (terms.labelsets > 0)


@helper
def _sum_scumble(rarities: np.ndarray, tally: Tally) -> float:
    for row in range(len(rarities)):
        rarities[row, 0] = rarities[row, 1] = 0.0
    for label in range(tally.bits.shape[1]):
        rarity = 1 / max(tally.counts[0, label], 1.0)
        logarithm = math.log(rarity)
        for word in range(tally.bounds[1]):
            left = tally.bits[word, label]
            while left:
                row = 64 * word + lowest_bit(left)
                left &= left - np.uint64(1)
                rarities[row, 0] += rarity
                rarities[row, 1] += logarithm
    scumble = 0.0
    for row in range(len(rarities)):
        rarities[row, 2] = _row_scumble(tally.sizes[row], rarities[row, 0], rarities[row, 1])
        scumble += rarities[row, 2]
    return scumble


@helper
def summarise(summary: RowSummary, tally: Tally, terms: Terms) -> None:
    table, members, n_labelsets = summary.table, summary.members, 0
    block, n_counted = counted_rows(len(tally.sizes), terms)
    for word in range(len(summary.column)):
        summary.column[word] = 0
    for place in range(len(members) if n_counted else 0):
        members[place] = summary.inside[place] = 0
    for first in range(0, n_counted, block):
        key = mixed(terms.n_labels + first)  # so that no two blocks share a labelset
        for row in range(first, first + block):
            labelset = tally.hashes[row] ^ key
            place = int(np.int64(labelset) & (len(table) - 1))
            while members[place] and table[place] != labelset:
                place = (place + 1) & (len(table) - 1)
            n_labelsets += members[place] == 0
            table[place] = labelset
            summary.groups[row] = place
            members[place] += 1
    summary.sums[0] = n_labelsets
    summary.sums[1] = _sum_scumble(summary.rarities, tally) if terms.scumble_tolerance < FREE else 0.0
    surplus = summary.surplus
    shares = tally.wanted.size_shares
    for size in range(len(shares)):
        surplus[size] = -len(tally.sizes) * shares[size]
    for size in summary.sizes[: len(tally.sizes) if len(shares) else 0]:
        surplus[size] += 1
    for size in range(1, len(shares)):
        surplus[size] += surplus[size - 1]


@helper
def added_labelsets(summary: RowSummary, row: int) -> int:
    """Return how many more labelsets there are with the row in the column than without it.

    A labelset of the other labels splits in two while the column has some of its rows, and not all.
    """
    place = summary.groups[row]
    others = summary.inside[place] - np.int64((summary.column[row // 64] >> np.uint64(row % 64)) & np.uint64(1))
    return int(others == 0) - int(others == summary.members[place] - 1)


@helper
def _scumble_with(summary: RowSummary) -> float:
    count, rarities, scumble = 0, summary.rarities, summary.sums[1]
    for word in summary.column:
        count += popcount(word)
    rarity = 1 / max(count, 1)
    logarithm = math.log(rarity)
    for word, left in enumerate(summary.column):
        while left:
            row = 64 * word + lowest_bit(left)
            left &= left - np.uint64(1)
            total = rarities[row, 0] + rarity
            logarithms = rarities[row, 1] + logarithm
            scumble += _row_scumble(summary.sizes[row] + 1, total, logarithms) - rarities[row, 2]
    return scumble


@helper
def take_column(summary: RowSummary, terms: Terms, column: np.ndarray) -> None:
    """Put `column` beside the summarised labels, in the place of any other."""
    n_counted = counted_rows(len(summary.sizes), terms)[1]
    for word in range(len(summary.column)):
        left = column[word] ^ summary.column[word]
        while left:
            row = 64 * word + lowest_bit(left)
            bit = left & ~(left - np.uint64(1))
            step = 1 if column[word] & bit else -1
            if row < n_counted:
                summary.sums[0] += step * added_labelsets(summary, row)
                summary.inside[summary.groups[row]] += step
            if len(summary.surplus):
                summary.surplus[summary.sizes[row]] -= step
            summary.column[word] ^= bit
            left ^= bit


@helper
def size_gap(summary: RowSummary, terms: Terms, size: int) -> float:
    """Return how far the share of rows with at most `size` labels is past its slack. That of bare rows has none."""
    gap = summary.surplus[size] / len(summary.sizes)
    slack = _SIZE_SLACK * (1 - terms.unlabeled_share) * (size > 0)
    return gap - min(max(gap, -slack), slack)


@helper
def measure_rows(summary: RowSummary, terms: Terms, column: np.ndarray, part: np.ndarray) -> None:
    """Write the measures into `part`, as they are with `column` beside the summarised labels."""
    n_rows = len(summary.sizes)
    squares = 0.0
    take_column(summary, terms, column)
    block, n_counted = counted_rows(n_rows, terms)
    for size in range(len(summary.surplus)):
        squares += size_gap(summary, terms, size) ** 2
    part[0, LABELSETS] = summary.sums[0] * block / max(n_counted, 1)
    part[0, MISSIZED] = squares
    part[0, SCUMBLE] = _scumble_with(summary) / n_rows if terms.scumble_tolerance < FREE else 0.0


@bare_kernel
def add_row_totals(summary: RowSummary, tally: Tally, terms: Terms, no_rows: np.ndarray) -> None:
    summarise(summary, tally, terms)
    measure_rows(summary, terms, no_rows, tally.totals)
