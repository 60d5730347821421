"""ML-kNN (Zhang and Zhou, 2007)."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._common.checks import LABEL_DTYPE, check_integer, check_number, row_chunks
from ._base import Floats, Labels, MultilabelClassifier, settle_ties
from ._neighbors import NeighborIndex


class MLkNN(MultilabelClassifier):
    """Predicts each label by Bayes' rule from how many of a row's nearest training rows have it.

    Distances are Euclidean, after each input is scaled to [0, 1] by its training range. Sparse inputs stay sparse. Of
    rows equally far away the earlier in the training set is the nearer, and a training row is never its own neighbour.
    A label is predicted where its probability is above 0.5, so an exact tie gives 0.

    Args:
        n_neighbors: how many neighbours are counted. Training needs at least one row more.
        smoothing: what is added to every count; 1 is Laplace's rule.

    Attributes:
        posteriors_: `posteriors_[label, count]` is the label's probability when `count` neighbours have it.
    """

    def __init__(self, n_neighbors: int = 10, smoothing: float = 1.0) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the inputs `X` and the matrix of labels `y`."""
        n_neighbors = check_integer("n_neighbors", self.n_neighbors, 1)
        smoothing = check_number("smoothing", self.smoothing, 0)
        inputs, Y = self._check_fit(X, y)
        if len(Y) <= n_neighbors:
            raise ValueError(
                f"n_neighbors={n_neighbors} needs at least {n_neighbors + 1} training rows, since a row is not its own "
                f"neighbour, got n_samples={len(Y)}; lower n_neighbors or add rows"
            )
        self._index = NeighborIndex(inputs)
        self._labels = Y.astype(bool)
        # How many rows lack or have each label, by the number of their neighbours that have it.
        tallies = np.zeros((self.n_labels_, 2, n_neighbors + 1), dtype=np.int64)
        for rows, counts in self._count_labels(self._index.nearest_others(n_neighbors)):
            cells = (2 * np.arange(self.n_labels_) + Y[rows]) * (n_neighbors + 1) + counts
            tallies += np.bincount(cells.ravel(), minlength=tallies.size).reshape(tallies.shape)
        self.posteriors_ = _posteriors(tallies, smoothing)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return a matrix of 0 and 1, with a column for each label."""
        return (self.predict_proba(X) > 0.5).astype(self._label_dtype)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each label's probability, with a column for each label."""
        inputs = self._check_predict(X)
        neighbors = self._index.nearest(inputs, self.posteriors_.shape[1] - 1)
        probabilities = np.empty((len(neighbors), self.n_labels_))
        for rows, counts in self._count_labels(neighbors):
            probabilities[rows] = self.posteriors_[np.arange(self.n_labels_), counts]
        return probabilities

    def _count_labels(self, neighbors: NDArray[np.int64]) -> Iterator[tuple[slice, Labels]]:
        """Yield, for some rows at a time, how many of each row's neighbours have each label."""
        for rows in row_chunks(len(neighbors), neighbors.shape[1] * self.n_labels_):
            yield rows, self._labels[neighbors[rows]].sum(axis=1, dtype=LABEL_DTYPE)


def _posteriors(tallies: NDArray[np.int64], smoothing: float) -> Floats:
    totals = tallies.sum(axis=2, keepdims=True)
    with np.errstate(all="ignore"):
        # Prior times likelihood, without the prior's denominator, which both hypotheses share.
        joint = (smoothing + totals) * ((smoothing + tallies) / (smoothing * tallies.shape[2] + totals))
        posteriors = joint[:, 1] / joint.sum(axis=1)
    # Smoothing alone would let an unseen count overrule a label that never varies.
    constant = (totals == 0).any(axis=(1, 2))
    posteriors[constant] = totals[constant, 1] > 0
    return settle_ties(np.nan_to_num(posteriors, nan=0.5))  # without smoothing, an unseen count gives 0/0
