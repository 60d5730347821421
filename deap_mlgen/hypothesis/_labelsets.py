"""The distribution of one row's labelsets: what a prediction can expect to score, and which prediction is best.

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

Floats = NDArray[np.float64]
Labelset = NDArray[np.bool_]

BEST_SCORES = {"hamming_loss": -1, "subset_accuracy": 1, "example_f1": 1}  # each with the sign of an improvement
_REACH = 6  # of the common term, in standard deviations. It goes further with a probability of 2e-9


@dataclass(frozen=True)
class Labelsets:
    """The labelsets that a row may have.

    Attributes:
        probabilities: each label's.
        weights: each part's probability.
        chances: each label's probability within each part, with a row for each part.
    """

    probabilities: Floats
    weights: Floats
    chances: Floats

    @property
    def n_draws(self) -> float:
        return math.inf

    def best(self, score: str) -> Labelset:
        """Return the prediction with the best expected value of one of `BEST_SCORES`."""
        if score == "hamming_loss":
            return self.probabilities > 0.5
        return self._likeliest() if score == "subset_accuracy" else self._best_for_f1()

    def expected(self, score: str, predicted: Labelset) -> float:
        """Return the expected score of a prediction. An empty prediction of an empty row has an F1 of 1."""
        if score == "hamming_loss":
            return np.abs(predicted - self.probabilities).mean()
        if score == "subset_accuracy" or not predicted.any():
            return self._probability_of(predicted)
        return self._f1_gains(predicted.sum())[predicted].sum()

    def variance(self, score: str, predicted: Labelset) -> float:
        """Return the variance of a prediction's Hamming loss or subset accuracy."""
        if score == "subset_accuracy":
            hit = self._probability_of(predicted)
            return max(hit * (1 - hit), 0)
        errors = np.abs(predicted - self.chances)
        losses = errors.mean(axis=1)
        within_parts = (errors * (1 - errors)).mean(axis=1) / len(predicted)
        return self.weights @ (within_parts + (losses - self.weights @ losses) ** 2)

    def _probability_of(self, labelset: Labelset) -> float:
        return self.weights @ np.abs(~labelset - self.chances).prod(axis=1)

    def _likeliest(self) -> Labelset:
        """Every part ranks the labels alike, so the likeliest labelset of each size has the likeliest labels."""
        chances = self.chances[:, np.argsort(-self.probabilities, kind="stable")]
        by_size = np.ones((len(chances), chances.shape[1] + 1))
        by_size[:, 1:] = chances.cumprod(axis=1)
        by_size[:, :-1] *= (1 - chances[:, ::-1]).cumprod(axis=1)[:, ::-1]
        return _top(self.probabilities, (self.weights @ by_size).argmax())

    def _best_for_f1(self) -> Labelset:
        """The general F-measure maximiser of Dembczyński et al. (2011): the best of each size's best labels."""
        best, cardinality = np.zeros(len(self.probabilities), bool), (self.weights @ self.chances).sum()
        highest = self._probability_of(best)
        for size in range(1, len(best) + 1):
            if 2 * cardinality / (size + cardinality) <= highest:  # even with every true label among so many
                break
            gains = self._f1_gains(size)
            candidate = _top(gains, size)
            expected = gains[candidate].sum()
            if expected > highest:
                best, highest = candidate, expected
        return best

    def _f1_gains(self, size: int) -> Floats:
        """Return what each label j adds to the expected F1 of k = `size` labels: E[2 y_j / (k + |y|)]."""
        points, weights = _legendre_rule(len(self.probabilities))
        return 2 * weights * points**size @ self._moments

    @cached_property
    def _moments(self) -> Floats:
        """E[y_j * t ** (|y| - 1)], with a row for each point t of the rule.

        1 / (k + |y|) is the integral of t ** (k + |y| - 1) from 0 to 1, and within a part t ** |y| is a product of
        independent factors. So no labelset, and no count of labels, has to be listed.
        """
        moments = []
        for t in _legendre_rule(len(self.probabilities))[0]:
            factors = 1 - (1 - t) * self.chances
            moments.append((self.weights * factors.prod(axis=1)) @ (self.chances / factors))
        return np.array(moments)


@dataclass(frozen=True)
class DrawnLabelsets(Labelsets):
    """Each part is one labelset, and `drawn` has the part that each draw gave."""

    drawn: NDArray[np.intp]

    @classmethod
    def of(cls, draws: NDArray[np.bool_]) -> Self:
        if len(draws) < 2:  # nearly every draw left the row unlabelled. With none, this gives the empty labelset
            draws = np.resize(draws, (2, draws.shape[1]))
        packed = np.ascontiguousarray(np.packbits(draws, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, drawn = np.unique(keys, return_index=True, return_inverse=True)
        return cls._counted(draws[firsts].astype(np.float64), drawn)

    @classmethod
    def _counted(cls, labelsets: Floats, drawn: NDArray[np.intp]) -> Self:
        counts = np.bincount(drawn, minlength=len(labelsets))
        return cls(counts @ labelsets / len(drawn), counts / len(drawn), labelsets, drawn)

    @property
    def n_draws(self) -> float:
        return len(self.drawn)

    def halves(self) -> list[Self]:
        """Return two independent estimates of the same distribution."""
        return [self._counted(self.chances, half) for half in (self.drawn[::2], self.drawn[1::2])]

    def _likeliest(self) -> Labelset:
        return self.chances[self.weights.argmax()] == 1

    def _f1_gains(self, size: int) -> Floats:
        return 2 * self.weights / (size + self._sizes) @ self.chances

    @cached_property
    def _sizes(self) -> Floats:
        return self.chances.sum(axis=1)


def jittered_labelsets(probits: Floats, correlation: float) -> Iterator[Labelsets]:
    """Yield each row's distribution under plain jitter. Its probabilities and expected scores are right to 1e-6.

    The values of the common term are evenly spaced, and closer where the labels turn on more sharply with it.
    Gauss-Hermite nodes are too far apart in the middle for a high correlation.
    """
    from scipy.special import ndtr

    slope = math.sqrt(correlation / (1 - correlation))
    common = np.linspace(-_REACH, _REACH, math.ceil(2 * _REACH * math.hypot(1.2, 4 * slope)))
    weights = np.exp(-(common**2) / 2)
    weights /= weights.sum()
    for row in probits:
        yield Labelsets(ndtr(row), weights, ndtr(row[:, None] / math.sqrt(1 - correlation) + slope * common).T)


def _top(values: Floats, size: int | np.integer) -> Labelset:
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(-values, kind="stable")[:size]] = True
    return chosen


@cache
def _legendre_rule(n_labels: int) -> tuple[Floats, Floats]:
    """Return Gauss-Legendre points between 0 and 1, and their weights."""
    # The integrand's degree is below 2 * n_labels, for which this many points leave an error of about 1e-9.
    points, weights = np.polynomial.legendre.leggauss(math.ceil(3 * math.sqrt(n_labels)))
    return (points + 1) / 2, weights / 2
