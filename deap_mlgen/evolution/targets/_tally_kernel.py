"""Running totals of a label matrix held as bitsets.

Each total is a sum over labels or pairs, so one label's part of it costs O(labels x rows / 64).
"""

import math
from typing import NamedTuple

import numpy as np

from ..._common.aligned import aligned_zeros
from ..._common.bits_kernel import lowest_bit, popcount
from ..._common.checks import within as within_tolerance
from ..._common.compile import bare_kernel, helper, kernel
from ..._common.random_kernel import GOLDEN, scramble
from ..._common.reference_kernel import by_reference
from ._terms import LabelTerms, Terms

within = helper(within_tolerance)
by_reference(Terms)
by_reference(LabelTerms)

# The columns of `totals`, which has a row for each split.
POSITIVES = 0
COMMON = 1  # the denominator of eq. 8
CORRELATED = 2  # its numerator
LABELED = 3  # rows with a label
FOURTH_POWERS = 4  # of the label counts
RECIPROCALS = 5  # of the label counts
CONSTANT = 6
REPEATED = 7
DOMINANT = 8
# These stay 0 unless frequencies are wanted.
EMPTY = 9  # labels on no row
LARGEST = 10  # count
DRIFT = 11  # squared distances from the wanted frequencies, in standard deviations of one row
MISCOUNTED = 12  # rows by which the training counts are outside their ranges
MISCORRELATED = 13  # squared errors of the pairs' correlations, less those that uncorrelated labels would have
# These stay 0 without a cap on the correlations.
OVER_CAP = 14  # pairs
CAP_EXCESS = 15  # by how much, together
# These are no sums over labels. `_rows_kernel` fills them, for the training split, where they are targets.
LABELSETS = 16
SCUMBLE = 17
MISSIZED = 18  # squared errors of the cumulative shares of the rows, by their number of labels
SQUEEZED = 19  # in a twin, the squared shares of their training rows that labels with several parents lack
N_TOTALS = 20

_CAP_BEND = 0.02  # the excess is convex, so that a miss is spread thinly over the pairs
_MOST_UNSURE = 0.25  # 1 / sqrt(rows), for labels of 16 rows


@by_reference
class Tally(NamedTuple):
    bounds: np.ndarray  # the first word of each split, then the end
    n_rows: np.ndarray
    signed: bool
    dominant_share: float
    cap: tuple[float, float]  # and its margin
    wanted: LabelTerms
    bits: np.ndarray  # (words, labels): one word of every label is contiguous, which lets popcounts vectorise
    counts: np.ndarray  # (splits, labels)
    scales: np.ndarray  # (splits, labels): 1 / sqrt(count * (rows - count)), or 0 for a constant label
    pairs_over_cap: np.ndarray  # each label's when it was put in, so that one label of every such pair has some
    covered: np.ndarray  # the rows that have a label, apart from the label being changed
    common: np.ndarray  # (splits, labels): the rows shared with the column whose contribution was last computed
    totals: np.ndarray
    # For each training row, where a term reads whole rows:
    sizes: np.ndarray  # its number of labels
    hashes: np.ndarray  # of its labelset; 64 bits, so a collision is far less likely than a fault of the hardware


@helper
def label_scale(count: float, n_rows: float) -> float:
    return 1 / math.sqrt(count * (n_rows - count)) if 0 < count < n_rows else 0.0


@helper
def _wanted_part(tally: Tally, split: int, label: int, n_others: int, count: float, part: np.ndarray) -> None:
    wanted = tally.wanted
    n_rows = float(tally.n_rows[split])
    counts, scales, common = tally.counts[split], tally.scales[split], tally.common[split]
    largest, miscorrelated, scale = 0.0, 0.0, label_scale(count, n_rows)
    if len(wanted.correlations):
        for other in range(n_others):
            correlation = (n_rows * common[other] - count * counts[other]) * scale * scales[other]
            miscorrelated += correlation * (correlation - 2 * wanted.correlations[label, other])
        lack = max(1 - count / max(wanted.frequencies[label] * n_rows, 1.0), 0.0)
        part[SQUEEZED] = wanted.has_joined_parents[label] * lack * lack
    else:
        for other in range(n_others):
            largest = max(largest, counts[other] * (other != label))
        part[LARGEST] = max(count - largest, 0.0)
    part[EMPTY] = count == 0
    part[MISCORRELATED] = miscorrelated
    # Hellinger's distance, in which chance moves a rare label as far as a common one.
    actual = count / n_rows
    frequency = wanted.frequencies[label]
    part[DRIFT] = 8 * (1 - math.sqrt(actual * frequency) - math.sqrt((1 - actual) * (1 - frequency)))
    if split == 0 and len(wanted.count_ranges):
        part[MISCOUNTED] = max(wanted.count_ranges[label, 0] - count, count - wanted.count_ranges[label, 1], 0.0)


@helper
def _count_rows(
    column: np.ndarray, words: tuple[int, int], bits: np.ndarray, covered: np.ndarray, common: np.ndarray, first: int
) -> tuple[float, int]:
    """Return the rows of a column, and those not covered. `common` gets those shared with the labels from `first`."""
    count = 0.0
    newly_labeled = 0
    for other in range(len(common)):
        common[other] = 0
    for word in range(words[0], words[1]):
        own = column[word]
        if own:
            count += popcount(own)
            newly_labeled += popcount(own & ~covered[word])
            others = bits[word, first:]
            for other in range(len(common)):
                common[other] += popcount(own & others[other])
    return count, newly_labeled


@helper
def _write_part(
    count: float, n_rows: float, n_new: int, sums: tuple[float, float, float], dominant_share: float, part: np.ndarray
) -> None:
    """Write the totals that every search needs. `sums` are over the other labels."""
    correlated, n_common, n_equal = sums
    part[POSITIVES] = count
    part[COMMON] = n_common
    part[CORRELATED] = correlated * label_scale(count, n_rows)
    part[LABELED] = n_new
    part[FOURTH_POWERS] = max(count, 1.0) ** 4
    part[RECIPROCALS] = 1 / max(count, 1.0)
    part[CONSTANT] = count == 0 or count == n_rows
    part[REPEATED] = n_equal > 0
    part[DOMINANT] = count / n_rows > dominant_share


@helper
def contribution(tally: Tally, label: int, n_others: int, column: np.ndarray, part: np.ndarray) -> None:
    """Write into `part` what `column` adds to the totals as `label`, beside the first `n_others` labels."""
    bits, counts, scales, signed, (cap, margin) = tally.bits, tally.counts, tally.scales, tally.signed, tally.cap
    for split in range(len(tally.n_rows)):
        common = tally.common[split]
        n_rows = float(tally.n_rows[split])
        words = tally.bounds[split], tally.bounds[split + 1]
        count, newly_labeled = _count_rows(column, words, bits, tally.covered, common[:n_others], 0)
        correlated = excess = 0.0
        n_common = n_equal = n_over = 0
        sizes, other_scales, whole_count = counts[split], scales[split], int(count)
        scale = label_scale(count, n_rows)
        for other in range(n_others):  # apart from the sums below, which cannot vectorise
            n_common += common[other]
            n_equal += (common[other] == whole_count) & (sizes[other] == count) & (other != label)
        for other in range(n_others):
            covariance = n_rows * common[other] - count * sizes[other]
            correlated += (covariance if signed else abs(covariance)) * other_scales[other] * common[other]
            both = scale * other_scales[other]
            size = abs(covariance) * both
            if size > cap / 2 and cap < 1:
                size += margin * min(math.sqrt(n_rows * both), _MOST_UNSURE)
                if not within(size, cap):
                    n_over += 1
                    excess += (size - cap) * (1 + (size - cap) / _CAP_BEND)
        sums = correlated, float(n_common), float(n_equal)
        _write_part(count, n_rows, newly_labeled, sums, tally.dominant_share, part[split])
        part[split, OVER_CAP] = n_over
        part[split, CAP_EXCESS] = excess
        if len(tally.wanted.frequencies):
            _wanted_part(tally, split, label, n_others, count, part[split])


@helper
def mixed(number: int) -> np.uint64:
    return scramble(np.uint64(number + 1) * GOLDEN)


@helper
def _change_rows(tally: Tally, label: int, column: np.ndarray, step: int) -> None:
    key = mixed(label)
    for word in range((len(tally.sizes) + 63) // 64):
        left = column[word]
        while left:
            row = 64 * word + lowest_bit(left)
            left &= left - np.uint64(1)
            tally.hashes[row] ^= key
            tally.sizes[row] += step


@helper
def insert(tally: Tally, label: int, column: np.ndarray, part: np.ndarray) -> None:
    """Put `column`, whose contribution is `part`, in the empty place `label`."""
    for word in range(len(column)):
        tally.bits[word, label] = column[word]
        tally.covered[word] |= column[word]
    _change_rows(tally, label, column, 1)
    tally.pairs_over_cap[label] = 0
    for split in range(len(tally.n_rows)):
        tally.pairs_over_cap[label] += part[split, OVER_CAP]
        tally.counts[split, label] = part[split, POSITIVES]
        tally.scales[split, label] = label_scale(part[split, POSITIVES], float(tally.n_rows[split]))
        for total in range(N_TOTALS):
            tally.totals[split, total] += part[split, total]


@helper
def withdraw(tally: Tally, label: int, column: np.ndarray, part: np.ndarray) -> None:
    """Take `label` out of the totals, leaving its bits in `column` and its contribution in `part`."""
    bits = tally.bits
    for word in range(len(column)):
        column[word] = bits[word, label]
        bits[word, label] = 0
        if column[word]:
            covered = np.uint64(0)
            for other in range(bits.shape[1]):
                covered |= bits[word, other]
            tally.covered[word] = covered
    _change_rows(tally, label, column, -1)
    for split in range(len(tally.n_rows)):
        tally.scales[split, label] = 0.0  # so that the empty place correlates with nothing
    contribution(tally, label, bits.shape[1], column, part)
    for split in range(len(tally.n_rows)):
        for total in range(N_TOTALS):
            tally.totals[split, total] -= part[split, total]


def new_tally(
    columns: np.ndarray,
    bounds: np.ndarray,
    n_rows: np.ndarray,
    signed: bool,
    dominant: float,
    cap: tuple[float, float],
    wanted: LabelTerms,
    reads_rows: bool,
) -> Tally:
    """Return the tally of a bitset for each label."""
    n_labels, n_words = columns.shape
    tally = Tally(
        bounds,
        n_rows,
        signed,
        dominant,
        cap,
        wanted,
        aligned_zeros((n_words, n_labels), np.uint64),
        np.zeros((len(n_rows), n_labels)),
        np.zeros((len(n_rows), n_labels)),
        np.zeros(n_labels),
        np.zeros(n_words, np.uint64),
        aligned_zeros((len(n_rows), n_labels), np.int64),
        np.zeros((len(n_rows), N_TOTALS)),
        np.zeros(n_rows[0] * reads_rows, np.int32),
        np.zeros(n_rows[0] * reads_rows, np.uint64),
    )
    _fill(tally, np.ascontiguousarray(columns), np.zeros(tally.totals.shape))
    return tally


@bare_kernel
def _fill(tally: Tally, columns: np.ndarray, part: np.ndarray) -> None:
    for label in range(len(columns)):
        contribution(tally, label, label, columns[label], part)
        insert(tally, label, columns[label], part)


@kernel
def add_basic_totals(
    columns: np.ndarray, bounds: np.ndarray, all_rows: np.ndarray, signed: bool, dominant: float, totals: np.ndarray
) -> None:
    """Add the very totals of `new_tally`, where no frequencies or cap are wanted, in two thirds of the time.

    Each label adds its term to the sums of all later ones. The sums keep their order, and yet vectorise.
    """
    n_labels, n_words = columns.shape
    bits = np.empty((n_words, n_labels), np.uint64)
    covered = np.zeros(n_words, np.uint64)
    common = np.empty(n_labels, np.int64)
    part = np.zeros(N_TOTALS)
    for split in range(len(all_rows)):
        n_rows = float(all_rows[split])
        words = (bounds[split], bounds[split + 1])
        counts = np.zeros(n_labels)
        sums = np.zeros((3, n_labels))
        for word in range(words[0], words[1]):
            for label in range(n_labels):
                bits[word, label] = columns[label, word]
                counts[label] += popcount(columns[label, word])
        for label in range(n_labels):
            later = label + 1
            count, n_new = _count_rows(columns[label], words, bits, covered, common[later:], later)
            _write_part(count, n_rows, n_new, (sums[0, label], sums[1, label], sums[2, label]), dominant, part)
            for total in range(EMPTY):
                totals[split, total] += part[total]
            for word in range(words[0], words[1]):
                covered[word] |= columns[label, word]
            shares, sizes, scale = common[later:], counts[later:], label_scale(count, n_rows)
            correlated, n_common, n_equal = sums[0, later:], sums[1, later:], sums[2, later:]
            for other in range(len(shares)):
                shared = float(np.int32(shares[other]))  # AVX2 converts only short integers
                covariance = n_rows * shared - sizes[other] * count
                correlated[other] += (covariance if signed else abs(covariance)) * scale * shared
                n_common[other] += shared
                n_equal[other] += (shared == count) & (sizes[other] == count)
