"""The distribution of a row's labelsets: what a prediction can expect to score, and which prediction is best.

It is a weighted sum of parts, in each of which the labels are independent. Plain jitter has a part for each value of
its common term, and gives exact answers. Any other distribution has a part for each labelset that was drawn.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._common.checks import row_chunks
from .._common.matrices import Floats

Labels = NDArray[np.bool_]

BEST_SCORES = {"hamming_loss": -1, "subset_accuracy": 1, "example_f1": 1}  # each with the sign of an improvement
_BLOCK_CELLS = 1 << 15  # stay in the processor's cache
_REACH = 6  # of the common term, in standard deviations. It goes further with a probability of 2e-9


@dataclass(frozen=True)
class Labelsets:
    """The labelsets that each of some rows may have. Every argument and result has a line for each row.

    Attributes:
        probabilities: each label's, by rows and labels.
        weights: each part's probability, which the rows share.
        chances: each label's probability within each part, by rows, parts and labels.
    """

    probabilities: Floats
    weights: Floats
    chances: Floats

    @property
    def n_draws(self) -> float:
        return math.inf

    def best(self, score: str) -> Labels:
        """Return the prediction with the best expected value of one of `BEST_SCORES`."""
        if score == "hamming_loss":
            return self.probabilities > 0.5
        return self._likeliest() if score == "subset_accuracy" else self._best_for_f1()

    def expected(self, score: str, predicted: Labels) -> Floats:
        """Return the expected score of a prediction. An empty prediction of an empty row has an F1 of 1."""
        if score == "hamming_loss":
            return np.abs(predicted - self.probabilities).mean(axis=1)
        if score == "subset_accuracy":
            return self._probability_of(predicted)
        sizes = predicted.sum(axis=1, keepdims=True)
        return np.where(sizes[:, 0], (self._f1_gains(sizes) * predicted).sum(axis=1), self._probability_of_none)

    def variance(self, score: str, predicted: Labels) -> Floats:
        """Return the variance of a prediction's Hamming loss or subset accuracy."""
        if score == "subset_accuracy":
            hit = self._probability_of(predicted)
            return np.maximum(hit * (1 - hit), 0)
        errors = np.abs(predicted[:, None] - self.chances)
        losses = errors.mean(axis=2)
        within_parts = (errors * (1 - errors)).mean(axis=2) / errors.shape[2]
        return (within_parts + (losses - losses @ self.weights[:, None]) ** 2) @ self.weights

    def _probability_of(self, labels: Labels) -> Floats:
        return np.abs(~labels[:, None] - self.chances).prod(axis=2) @ self.weights

    @cached_property
    def _probability_of_none(self) -> Floats:
        return (1 - self.chances).prod(axis=2) @ self.weights

    def _likeliest(self) -> Labels:
        """Every part ranks the labels alike, so the likeliest labelset of each size has the likeliest labels."""
        order = np.argsort(-self.probabilities, kind="stable")
        chances = np.take_along_axis(self.chances, order[:, None], axis=2)
        by_size = np.insert(chances.cumprod(axis=2), 0, 1, axis=2)
        by_size[..., :-1] *= (1 - chances[..., ::-1]).cumprod(axis=2)[..., ::-1]
        return _ranks(self.probabilities) < (self.weights @ by_size).argmax(axis=1, keepdims=True)

    def _best_for_f1(self) -> Labels:
        """The general F-measure maximiser of Dembczyński et al. (2011): the best of each size's best labels."""
        best = np.zeros(self.probabilities.shape, bool)
        cardinality = (self.weights @ self.chances).sum(axis=1)
        highest = self._probability_of_none
        for size in range(1, self.probabilities.shape[1] + 1):
            if (2 * cardinality / (size + cardinality) <= highest).all():  # even with every true label among so many
                break
            gains = self._f1_gains(np.array([[size]]))
            candidate = _ranks(gains) < size
            expected = (gains * candidate).sum(axis=1)
            best = np.where((expected > highest)[:, None], candidate, best)
            highest = np.maximum(highest, expected)
        return best

    def _f1_gains(self, sizes: NDArray[np.intp]) -> Floats:
        """Return what each label j adds to the expected F1 of k = `sizes` labels: E[2 y_j / (k + |y|)]."""
        points, weights = _legendre_rule(self.probabilities.shape[1])
        return ((2 * weights * points**sizes)[:, None] @ self._moments)[:, 0]

    @cached_property
    def _moments(self) -> Floats:
        """E[y_j * t ** (|y| - 1)], by rows, the points t of the rule, and labels.

        1 / (k + |y|) is the integral of t ** (k + |y| - 1) from 0 to 1, and within a part t ** |y| is a product of
        independent factors. So no labelset, and no count of labels, has to be listed.
        """
        moments = []
        for t in _legendre_rule(self.probabilities.shape[1])[0]:
            factors = 1 - (1 - t) * self.chances
            moments.append((self.weights * factors.prod(axis=2))[:, None] @ (self.chances / factors))
        return np.hstack(moments)


@dataclass(frozen=True)
class DrawnLabelsets(Labelsets):
    """Those of one row. Each part is one labelset, and `drawn` has the part that each draw gave."""

    drawn: NDArray[np.intp]

    @classmethod
    def of(cls, draws: NDArray[np.bool_]) -> Self:
        if len(draws) < 2:  # nearly every draw left the row unlabelled. With none, this gives the empty labelset
            draws = np.resize(draws, (2, draws.shape[1]))
        packed = np.ascontiguousarray(np.packbits(draws, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, drawn = np.unique(keys, return_index=True, return_inverse=True)
        return cls._counted(draws[None, firsts].astype(np.float64), drawn)

    @classmethod
    def _counted(cls, labelsets: Floats, drawn: NDArray[np.intp]) -> Self:
        counts = np.bincount(drawn, minlength=labelsets.shape[1])
        return cls(counts @ labelsets / len(drawn), counts / len(drawn), labelsets, drawn)

    @property
    def n_draws(self) -> float:
        return len(self.drawn)

    def halves(self) -> list[Self]:
        """Return two independent estimates of the same distribution."""
        return [self._counted(self.chances, half) for half in (self.drawn[::2], self.drawn[1::2])]

    def _likeliest(self) -> Labels:
        return self.chances[:, self.weights.argmax()] == 1

    def _f1_gains(self, sizes: NDArray[np.intp]) -> Floats:
        return 2 * self.weights / np.maximum(sizes + self._sizes, 1) @ self.chances[0]

    @cached_property
    def _sizes(self) -> Floats:
        return self.chances.sum(axis=2)


def jittered_labelsets(probits: Floats, correlation: float) -> Iterator[Labelsets]:
    """Yield the rows' distributions under plain jitter, in blocks. Probabilities and scores are right to 1e-6.

    The values of the common term are evenly spaced, and closer where the labels turn on more sharply with it.
    Gauss-Hermite nodes are too far apart in the middle for a high correlation.
    """
    from scipy.special import ndtr

    slope = math.sqrt(correlation / (1 - correlation))
    n_parts = math.ceil(2 * _REACH * math.hypot(1.2, 4 * slope)) if correlation else 1
    common = np.linspace(-_REACH, _REACH, n_parts)
    weights = np.exp(-(common**2) / 2)
    weights /= weights.sum()
    for rows in row_chunks(len(probits), n_parts * probits.shape[1], _BLOCK_CELLS):
        chances = ndtr(probits[rows, None] / math.sqrt(1 - correlation) + slope * common[:, None])
        yield Labelsets(ndtr(probits[rows]), weights, chances)


def _ranks(values: Floats) -> NDArray[np.intp]:
    """Return each value's place in its row, from 0 for the highest."""
    return np.argsort(-values, kind="stable").argsort()


@cache
def _legendre_rule(n_labels: int) -> tuple[Floats, Floats]:
    """Return Gauss-Legendre points between 0 and 1, and their weights."""
    # The integrand's degree is below 2 * n_labels, for which this many points leave an error of about 1e-9.
    points, weights = np.polynomial.legendre.leggauss(math.ceil(3 * math.sqrt(n_labels)))
    return (points + 1) / 2, weights / 2
