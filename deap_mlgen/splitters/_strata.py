"""Stratified random sampling: Algorithm 1 of Charte et al."""

import math

import numpy as np

from ..measures import LabelRows

_LOG_UNIT = 2**36


def stratified_order(rows: LabelRows, n_strata: int, source: np.random.Generator) -> np.ndarray:
    """Return the rows stratum by stratum, from the lightest (lines 5 to 9), with each stratum shuffled."""
    by_weight = np.argsort(log_weights(rows), kind="stable")
    return np.concatenate([source.permutation(stratum) for stratum in np.array_split(by_weight, n_strata)])


def log_weights(rows: LabelRows) -> np.ndarray:
    """Return the logarithm of each row's product of label frequencies (line 3), as a whole number of small units."""
    counts, count_of_label = np.unique(rows.counts(), return_inverse=True)
    logs = np.array([_whole_log(count) for count in counts.tolist()], dtype=np.int64) - _whole_log(rows.n_rows)
    return rows.reduce(np.add, logs[count_of_label], unlabeled=np.iinfo(np.int64).min)


def _whole_log(number: int) -> int:
    """Add up the prime factors' rounded logarithms. Equal products, such as 2 * 6 and 3 * 4, then tie exactly."""
    total, factor = 0, 2
    while number > 1:
        if factor * factor > number:
            factor = number
        while number % factor == 0:
            total += round(math.log(factor) * _LOG_UNIT)
            number //= factor
        factor += 1
    return total
