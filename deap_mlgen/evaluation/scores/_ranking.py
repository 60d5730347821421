"""Scores of the order in which a learner puts the labels, and of its probabilities."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..._common.checks import row_chunks

_A, _B = 0.55, 1.5  # of the propensities of Jain et al. (2016), as napkinXC sets them
_EPSILON = float(np.finfo(float).eps)


class Ranks(NamedTuple):
    """For each true label of each row, the places `above + 1` to `last` that it shares with the labels tied with it."""

    rows: np.ndarray
    labels: np.ndarray
    above: np.ndarray
    last: np.ndarray
    last_among_true: np.ndarray
    n_true: np.ndarray  # for each row
    n_labels: int

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, values, len(self.n_true))

    def expected(self, gains: np.ndarray) -> np.ndarray:
        """Return each true label's gain, given that of the first places, on average over the orders of its ties."""
        total = np.concatenate([[0], np.cumsum(gains)])
        return (total.take(self.last, mode="clip") - total.take(self.above, mode="clip")) / (self.last - self.above)

    def in_top(self, k: int) -> np.ndarray:
        return self.expected(np.ones(min(k, self.n_labels)))


def rank(true: np.ndarray, confidences: np.ndarray) -> Ranks:
    parts = []
    for chunk in row_chunks(*true.shape):
        present, order = true[chunk] != 0, -confidences[chunk]
        rows, labels = present.nonzero()
        first, last = (rankdata(order, method, axis=1) for method in ("min", "max"))
        among_true = rankdata(np.where(present, last, true.shape[1] + 1), "max", axis=1)
        parts.append([rows + chunk.start, labels, first[present] - 1, last[present], among_true[present]])
    rows, labels, above, last, among_true = (np.concatenate(each).astype(np.int64) for each in zip(*parts, strict=True))
    return Ranks(rows, labels, above, last, among_true, np.bincount(rows, minlength=len(true)), true.shape[1])


def ranking_loss(ranks: Ranks, undefined: str) -> float:
    n_pairs = ranks.n_true * (ranks.n_labels - ranks.n_true)
    losses = ranks.by_row(ranks.last - ranks.last_among_true) / np.maximum(n_pairs, 1)
    return _mean(losses, n_pairs > 0, undefined)


def one_error(ranks: Ranks, undefined: str) -> float:
    return 1 - precision_at(1, ranks, undefined)


def coverage(ranks: Ranks, undefined: str) -> float:
    depths = np.zeros(len(ranks.n_true))
    np.maximum.at(depths, ranks.rows, ranks.last - 1)
    return _mean(depths, ranks.n_true > 0, undefined)


def average_precision(ranks: Ranks, undefined: str) -> float:
    labelled = ranks.n_true > 0
    precisions = ranks.by_row(ranks.last_among_true / ranks.last) / np.maximum(ranks.n_true, 1)
    return _mean(np.where(labelled, precisions, 1), labelled, "skip" if undefined == "mulan" else undefined)


def precision_at(k: int, ranks: Ranks, undefined: str) -> float:
    return _mean_gain(ranks.by_row(ranks.in_top(k)) / k, ranks, undefined)


def ndcg_at(k: int, ranks: Ranks, undefined: str) -> float:
    discounts = 1 / np.log2(np.arange(min(k, ranks.n_labels)) + 2)
    best = np.cumsum(discounts).take(ranks.n_true - 1, mode="clip")
    return _mean_gain(ranks.by_row(ranks.expected(discounts)) / best, ranks, undefined)


def psp_at(k: int, ranks: Ranks, train: np.ndarray) -> float:
    """Return the inverse propensities of the true labels in the top `k`, as a share of the most that is possible."""
    if len(train) < 3:
        return math.nan  # the formula would give propensities above 1
    scale = (math.log(len(train)) - 1) * (_B + 1) ** _A
    weights = (1 + scale * (train.sum(axis=0, dtype=np.int64) + _B) ** -_A)[ranks.labels]
    places = np.arange(len(weights)) - np.searchsorted(ranks.rows, ranks.rows)
    best = weights[np.lexsort((-weights, ranks.rows))][places < k].sum()
    return float((weights * ranks.in_top(k)).sum() / best) if best else math.nan


def micro_auc(true: np.ndarray, confidences: np.ndarray) -> float:
    """Return the share of the pairs of a present and an absent label that are in order. A tie counts as half."""
    present, absent = confidences[true != 0], np.sort(confidences[true == 0])
    if not (n_pairs := len(present) * len(absent)):
        return math.nan
    return sum(int(np.searchsorted(absent, present, side).sum()) for side in ("left", "right")) / (2 * n_pairs)


def macro_auc(true: np.ndarray, confidences: np.ndarray) -> float:
    areas = np.array([micro_auc(*label) for label in zip(true.T, confidences.T, strict=True)])
    return _mean(areas, ~np.isnan(areas), "skip")


def log_loss(true: np.ndarray, probabilities: np.ndarray) -> float:
    given = np.where(true != 0, probabilities, 1 - probabilities)
    return float(-np.log(np.clip(given, _EPSILON, 1 - _EPSILON)).mean())


def brier(true: np.ndarray, probabilities: np.ndarray) -> float:
    return float(np.mean((probabilities - true) ** 2))


def _mean_gain(gains: np.ndarray, ranks: Ranks, undefined: str) -> float:
    """No ranking gains anything on a row with no label, so "auto" does not hold that row against the learner."""
    return _mean(gains, ranks.n_true > 0, "skip" if undefined == "auto" else undefined)


def _mean(values: np.ndarray, defined: np.ndarray, undefined: str) -> float:
    kept = values[defined] if undefined == "skip" else values
    return float(kept.mean()) if len(kept) else math.nan
