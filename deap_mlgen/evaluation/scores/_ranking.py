"""Scores of the order in which a learner puts the labels, and of its probabilities."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from ..._common.checks import row_chunks
from ..._common.matrices import Floats
from ._counts import mean

_A = 0.55  # of the propensities of Jain et al. (2016), as napkinXC sets them
_B = 1.5
_EPSILON = np.finfo(float).eps


class Ranks:
    """For each true label of each row, the places `above + 1` to `last` that it shares with the labels tied with it."""

    def __init__(self, true: NDArray[np.integer], confidences: Floats, undefined: str) -> None:
        self.undefined = undefined
        self.n_labels = true.shape[1]
        self.n_true = true.sum(axis=1, dtype=int)
        self.rows, self.labels = true.nonzero()
        places = [_places(true[chunk] != 0, confidences[chunk]) for chunk in row_chunks(*true.shape)]
        self.above, self.last, self.last_among_true = np.hstack(places).astype(int)

    def ranking_loss(self) -> float:
        n_pairs = self.n_true * (self.n_labels - self.n_true)
        losses = self._by_row(self.last - self.last_among_true) / np.maximum(n_pairs, 1)
        return mean(losses[n_pairs > 0] if self.undefined == "skip" else losses)

    def coverage(self) -> float:
        depths = np.zeros(len(self.n_true))
        np.maximum.at(depths, self.rows, self.last - 1)
        return self._mean(depths)

    def average_precision(self) -> float:
        precisions = self._by_row(self.last_among_true / self.last) / np.maximum(self.n_true, 1)
        return self._mean(np.where(self.n_true, precisions, 1), also_skips="mulan")

    def precision_at(self, k: int) -> float:
        return self._mean(self._by_row(self._in_top(k)) / k, also_skips="auto")

    def ndcg_at(self, k: int) -> float:
        discounts = 1 / np.log2(np.arange(min(k, self.n_labels)) + 2)
        best = np.cumsum(discounts).take(self.n_true - 1, mode="clip")
        return self._mean(self._by_row(self._expected(discounts)) / best, also_skips="auto")

    def psp_at(self, k: int, train: NDArray[np.integer]) -> float:
        """Return the inverse propensities of the true labels in the top `k`, as a share of the most possible."""
        if len(train) < 3:
            return math.nan  # the formula would give propensities above 1
        scale = (math.log(len(train)) - 1) * (_B + 1) ** _A
        weights = (1 + scale * (train.sum(axis=0, dtype=int) + _B) ** -_A)[self.labels]
        places = np.arange(len(weights)) - np.searchsorted(self.rows, self.rows)
        best = weights[np.lexsort((-weights, self.rows))][places < k].sum()
        return (weights * self._in_top(k)).sum() / best if best else math.nan

    def _by_row(self, values: NDArray[np.number]) -> NDArray[Any]:
        return np.bincount(self.rows, values, len(self.n_true))

    def _expected(self, gains: Floats) -> Floats:
        """Return each true label's gain, given that of the first places, on average over the orders of its ties."""
        total = np.append(0, np.cumsum(gains))
        return (total.take(self.last, mode="clip") - total.take(self.above, mode="clip")) / (self.last - self.above)

    def _in_top(self, k: int) -> Floats:
        return self._expected(np.ones(min(k, self.n_labels)))

    def _mean(self, values: Floats, also_skips: str = "skip") -> float:
        """Return the mean over the rows. Those with no label are left out under "skip", and under one other rule."""
        return mean(values[self.n_true > 0] if self.undefined in ("skip", also_skips) else values)


def _places(present: NDArray[np.bool_], confidences: Floats) -> list[Floats]:
    first = rankdata(-confidences, "min", axis=1)
    last = rankdata(-confidences, "max", axis=1)
    among_true = rankdata(np.where(present, last, np.inf), "max", axis=1)
    return [first[present] - 1, last[present], among_true[present]]


def micro_auc(true: NDArray[np.integer], confidences: Floats) -> float:
    """Return the share of the pairs of a present and an absent label that are in order. A tie counts as half."""
    present = confidences[true != 0]
    absent = np.sort(confidences[true == 0])
    below = absent.searchsorted(present, "left") + absent.searchsorted(present, "right")
    return mean(below) / (2 * len(absent)) if len(absent) else math.nan


def macro_auc(true: NDArray[np.integer], confidences: Floats) -> float:
    areas = np.array(list(map(micro_auc, true.T, confidences.T)))
    return mean(areas[~np.isnan(areas)])


def log_loss(true: NDArray[np.integer], probabilities: Floats) -> float:
    given = np.where(true, probabilities, 1 - probabilities)
    return -np.log(given.clip(_EPSILON, 1 - _EPSILON)).mean()


def calibration_error(true: NDArray[np.integer], probabilities: Floats) -> float:
    """Return the gap between the mean probability and the share of ones, in ten equal bins, weighted by their cells."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return np.abs(np.bincount(bins.ravel(), (probabilities - true).ravel())).sum() / true.size


def brier(true: NDArray[np.integer], probabilities: Floats) -> float:
    return np.mean((probabilities - true) ** 2)
