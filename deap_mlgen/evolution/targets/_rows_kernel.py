"""The terms that depend on whole rows of the training split: the number of labelsets, and SCUMBLE.

`summarise` reads the labels that stay, once for each visit. `measure_rows` then costs a step for each row of one label.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._common.bits_kernel import lowest_bit, popcount
from ..._common.compile import bare_kernel, helper
from ..._common.random_kernel import GOLDEN, scramble
from ..._common.reference_kernel import by_reference
from ._tally_kernel import LABELSETS, SCUMBLE, Tally
from ._terms import FREE, Terms


@by_reference
class RowSummary(NamedTuple):
    """What the other labels make of each row."""

    hashes: np.ndarray  # of its labelset; 64 bits, so a collision is far less likely than a fault of the hardware
    groups: np.ndarray  # the place in `table` of that labelset
    table: np.ndarray  # of the hashes, by open addressing
    sizes: np.ndarray  # the rows at each place
    inside: np.ndarray  # scratch: those of them that a column has
    rarities: np.ndarray  # (rows, 4): its labels' number, the sums of 1 / count and of its logarithm, and its SCUMBLE
    base: np.ndarray  # the number of labelsets, and the sum of the rows' SCUMBLE


def new_summary(n_rows: int) -> RowSummary:
    n_places = 1 << (2 * n_rows).bit_length()
    hashes, table = np.zeros(n_rows, np.uint64), np.zeros(n_places, np.uint64)
    groups, sizes, inside = (np.zeros(size, np.int32) for size in (n_rows, n_places, n_places))
    return RowSummary(hashes, groups, table, sizes, inside, np.zeros((n_rows, 4)), np.zeros(2))


@helper
def _mixed(number: int) -> np.uint64:
    return scramble(np.uint64(number + 1) * GOLDEN)


@helper
def _row_scumble(n_labels: float, total: float, logarithms: float) -> float:
    """The commonest label's count, which IRLbl has, cancels between the two means."""
    return max(1 - math.exp(logarithms / n_labels) * n_labels / total, 0.0) if n_labels > 1 else 0.0


@helper
def _counted_rows(n_rows: int, terms: Terms) -> tuple[int, int]:
    """Return the rows of a block, and those of all whole blocks."""
    block = min(terms.block_rows or n_rows, n_rows)
    return block, (n_rows - n_rows % block) * (terms.labelsets_tolerance < FREE)


@helper
def summarise(summary: RowSummary, tally: Tally, terms: Terms) -> None:
    hashes, table, sizes, rarities = summary.hashes, summary.table, summary.sizes, summary.rarities
    n_labels, (block, n_counted) = tally.bits.shape[1], _counted_rows(len(hashes), terms)
    for row in range(len(hashes)):
        hashes[row] = _mixed(n_labels + row // block)  # so that no two blocks share a labelset
        rarities[row, 0] = rarities[row, 1] = rarities[row, 2] = 0.0
    for label in range(n_labels):
        key, rarity = _mixed(label), 1 / max(tally.counts[0, label], 1.0)
        logarithm = math.log(rarity)
        for word in range(tally.bounds[1]):
            left = tally.bits[word, label]
            while left:
                row = 64 * word + lowest_bit(left)
                left &= left - np.uint64(1)
                hashes[row] ^= key
                rarities[row, 0] += 1
                rarities[row, 1] += rarity
                rarities[row, 2] += logarithm
    summary.base[0] = summary.base[1] = 0.0
    for place in range(len(sizes) if n_counted else 0):
        sizes[place] = 0
    for row in range(n_counted):
        place = int(np.int64(hashes[row]) & (len(table) - 1))
        while sizes[place] and table[place] != hashes[row]:
            place = (place + 1) & (len(table) - 1)
        summary.base[0] += sizes[place] == 0
        table[place], summary.groups[row] = hashes[row], place
        sizes[place] += 1
    for row in range(len(hashes) if terms.scumble_tolerance < FREE else 0):
        rarities[row, 3] = _row_scumble(rarities[row, 0], rarities[row, 1], rarities[row, 2])
        summary.base[1] += rarities[row, 3]


@helper
def measure_rows(summary: RowSummary, terms: Terms, column: np.ndarray, copies: int, part: np.ndarray) -> None:
    """Write both measures into `part`, as they are with `copies` of `column` beside the summarised labels."""
    n_rows, rarities, inside, count = len(summary.hashes), summary.rarities, summary.inside, 0
    (block, n_counted), n_words = _counted_rows(n_rows, terms), (n_rows + 63) // 64
    for word in range(n_words):
        count += popcount(column[word])
    rarity, labelsets, scumble = 1 / max(count, 1), summary.base[0], summary.base[1]
    logarithm = math.log(rarity)
    for clearing in (False, True):
        for word in range(n_words):
            left = column[word]
            while left:
                row = 64 * word + lowest_bit(left)
                left &= left - np.uint64(1)
                place = summary.groups[row]
                if clearing:
                    inside[place] = 0
                    continue
                if row < n_counted:  # a labelset splits in two while the column has some of its rows, and not all
                    inside[place] += 1
                    labelsets += int(inside[place] == 1) - int(inside[place] == summary.sizes[place])
                if terms.scumble_tolerance < FREE:
                    total, logarithms = rarities[row, 1] + copies * rarity, rarities[row, 2] + copies * logarithm
                    scumble += _row_scumble(rarities[row, 0] + copies, total, logarithms) - rarities[row, 3]
    part[0, LABELSETS], part[0, SCUMBLE] = labelsets * block / max(n_counted, 1), scumble / n_rows


@bare_kernel
def add_row_totals(summary: RowSummary, tally: Tally, terms: Terms, no_rows: np.ndarray) -> None:
    summarise(summary, tally, terms)
    measure_rows(summary, terms, no_rows, 0, tally.totals)
