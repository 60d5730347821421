"""Stratified random sampling: Algorithm 1 of Charte et al."""

import math

import numpy as np
from numpy.typing import NDArray

from ..measures import LabelRows

_LOG_UNIT = 2**36


def stratified_order(rows: LabelRows, n_strata: int, source: np.random.Generator) -> NDArray[np.int64]:
    """Return the rows stratum by stratum, from the lightest (lines 5 to 9), with each stratum shuffled."""
    log_frequencies = np.array([_whole_log(count) for count in rows.counts()]) - _whole_log(rows.n_rows)
    log_weights = rows.reduce(np.add, log_frequencies, unlabeled=np.iinfo(int).min)  # line 3
    strata = np.array_split(np.argsort(log_weights, kind="stable"), n_strata)
    return np.concatenate([source.permutation(stratum) for stratum in strata])


def _whole_log(number: int) -> int:
    """Add up the prime factors' rounded logarithms. Equal products, such as 2 * 6 and 3 * 4, then tie exactly."""
    for factor in range(2, math.isqrt(number) + 1):
        if number % factor == 0:
            return _whole_log(factor) + _whole_log(number // factor)
    return round(math.log(number or 1) * _LOG_UNIT)
