"""Labels like a dataset's own, on its own rows: a fitted half-space for each, blurred by jitter.

A label holds where `margin(x) / blur + jitter >= level`. The margin is a logistic fit to the real label, the levels
keep the frequencies, and the jitter's correlations restore those that the margins leave out. If every row of the
original has a label, jitter that leaves a row with none is drawn again.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from .._common.matrices import Floats
from ..datasets import Dataset
from ..evolution import Map
from ..generator import SEARCHING
from ..hypothesis import Hypothesis, Jitter, Region, Scaling, Shape, changed, fit_scaling, jitter_of, width_of
from ..measures import label_correlations

_FITS = [{"C": [1.0, 0.15, 0.03]}, {"C": [0.03, 0.003], "l1_ratio": [0]}]
_N_FOLDS = 3
_LEAST_DEVIATION = 0.15  # of a scaled input; a rare word would otherwise escape the penalty
_SPARSE_SHARE = 0.3
_LOGISTIC_DEVIATION = 1.7  # of the normal distribution that is nearest to the logistic one
_FAINTEST = 1e-6  # the weight of a label that no input predicts
_USUAL_SCALE = 0.1  # of the jitter, for shapes that come without one
_CERTAIN = 40  # a margin whose probability rounds to 0 or 1
_DRAWN_ROWS, _N_STEPS, _GAIN = 10_000, 30, 2
_LEAST_SLOPE = 1e-3  # of a label's share against its level
_SIZE_SLACK, _SIZE_GAIN, _LEAST_WEIGHT = 0.025, 4, 0.1
_MOST_CELLS = 100_000_000  # of the rows by the inputs that any label reads


class LabelModel:
    """It has a row of weights for each distinct label. Its shapes read the scaled inputs."""

    def __init__(self, dataset: Dataset, request: Any, seed: int, ordered_map: Map) -> None:
        if not np.ptp(dataset.Y, axis=0).any():
            raise ValueError("every label of the dataset is constant, so there is no difficulty to copy")
        self.Y, self._firsts, places = np.unique(dataset.Y, axis=1, return_index=True, return_inverse=True)
        self.X, self.seed, self._places = dataset.X, seed, np.ravel(places)
        redraws = not (request.allow_unlabeled or request.rules.always)
        self._labeling: dict[str, Any] = {"labeled_only": redraws, "rules": request.hierarchy and request.rules}

        limits = fit_scaling(dataset.X, request.X.ranges, np.random.default_rng(0)).limits
        rows, lows, spans, varying = _clipped(dataset.X, limits)
        rows, deviations = _standardised(rows @ sparse.diags(1 / spans))
        weights = np.array(list(ordered_map(partial(_fit_label, rows, seed % 2**32), list(self.Y.T))))
        # Toward the mean of the label's rows, which neighbours find easier.
        smooth = (rows.T @ (self.Y - self.Y.mean(axis=0))).T * (weights != 0)
        spreads = [np.std(rows @ each.T, axis=0) for each in (weights, smooth)]
        smooth *= (spreads[0] / np.where(spreads[1] > 0, spreads[1], 1))[:, None]

        use = np.abs(weights).sum(axis=0)
        kept = np.sort(np.argsort(-use, kind="stable")[: np.clip(np.count_nonzero(use), 1, _MOST_CELLS // len(self.Y))])
        groups = np.full(dataset.n_features, -1)
        groups[varying[kept]] = np.arange(len(kept))
        names = tuple(dataset.feature_names)
        self.scaling = Scaling(groups, np.ones(len(groups)), lows[kept], spans[kept], names, limits)
        self.weights, self.smooth_weights = ((each / deviations)[:, kept] for each in (weights, smooth))

    def hypothesis(self, individual: Sequence[Any]) -> Any:
        """Return the individual's hypothesis on the dataset's own columns."""
        n_inputs = self.scaling.n_inputs
        if (width_of(individual[0]) or 0) > n_inputs:  # from a checkpoint of release 0.1, with hidden inputs for jitter
            individual = self._half_spaces(np.array([each.matrix[-1, :n_inputs] for each in individual]))
        jitter = jitter_of(individual) or Jitter(_USUAL_SCALE)
        return Hypothesis(individual, input_scaling=self.scaling, jitter=jitter, **self._labeling)

    def blurred(self, blur: float, smoothness: float) -> Hypothesis:
        """Return half-spaces that have the labels' frequencies, but not yet their correlations.

        A `blur` of 1 is as unsure as the fits are. `smoothness` is the share of the smooth weights.
        """
        weights = (1 - smoothness) * self.weights + smoothness * self.smooth_weights
        return self._half_spaces(weights[self._places] / (blur * _LOGISTIC_DEVIATION))

    def restored(self, individual: Sequence[Shape], *, correlated: bool = True) -> Hypothesis:
        """Return the individual with the original's frequencies, and with jitter that gives it its correlations."""
        hypothesis = self.hypothesis(individual)
        shares = self.Y.mean(axis=0)
        any_half_space = Region(*np.eye(2, self.scaling.n_inputs, -1))  # unlike a ball, it can leave all rows behind
        shapes = [
            hypothesis[label] if 0 < share < 1 else any_half_space
            for label, share in zip(self._firsts, shares, strict=True)
        ]
        scales = np.broadcast_to(hypothesis.jitter.scale, len(hypothesis))[self._firsts]
        jitter = Jitter(1)
        with threadpool_limits(1):  # how BLAS rounds depends on its threads
            margins: Any = Hypothesis(shapes, input_scaling=self.scaling, jitter=Jitter(scales)).probits(self.X)
            levels = _levels(margins, shares)
            if correlated:
                levels, jitter = self._calibrated(margins, levels)
        shapes = [changed(shape, "grown", amount) for shape, amount in zip(shapes, -levels * scales, strict=True)]
        return Hypothesis([shapes[place] for place in self._places], jitter=replace(jitter, scale=scales[self._places]))

    def _calibrated(self, margins: Floats, levels: Floats) -> tuple[Floats, Jitter]:
        """Return the levels and the jitter under which drawn labels are most like the original's.

        The matrix is the product of a root with itself, so it stays valid. The root descends the labels' squared error.
        The levels make up for the rules, and for the rows that are drawn again. Draws of a size that is too common
        are kept less often.
        """
        wanted, places, root = label_correlations(self.Y), self._places, np.eye(len(levels))
        margins = np.tile(margins, (math.ceil(_DRAWN_ROWS / len(margins)), 1))
        axes = [Region(np.zeros(len(levels)), normal) for normal in root[places]]
        sizes = self.Y[:, places].sum(axis=1)
        favours = np.zeros(len(places))
        for _ in range(_N_STEPS):
            size_weights = np.exp(favours - favours.max()).clip(_LEAST_WEIGHT) if favours.any() else ()
            jitter = Jitter(1, root[places] @ root[places].T, size_weights)
            drawn = Hypothesis(axes, jitter=jitter, **self._labeling)
            Y = drawn.sample_labels(margins - levels, random_state=self.seed)
            if drawn.labeled_only:
                favours += _SIZE_GAIN / max(sizes.std(), 1) * _size_gaps(Y.sum(axis=1), sizes, len(places)).cumsum()
            Y = Y[:, self._firsts]
            lack = wanted - label_correlations(Y)
            rate = _GAIN / (np.linalg.norm(root, 2) ** 2 + np.linalg.norm(lack))  # many labels would swing together
            root = normalize(root + rate * lack @ root)
            if any(self._labeling.values()):
                slopes = np.exp(-((margins - levels) ** 2) / 2).mean(axis=0) / math.sqrt(2 * math.pi)
                levels = levels + (Y.mean(axis=0) - self.Y.mean(axis=0)) / (2 * slopes + _LEAST_SLOPE)
        return levels, jitter

    def _half_spaces(self, weights: Floats) -> Hypothesis:
        """Return the half-spaces whose depths over their jitter's scale have these weights."""
        weights[~weights.any(axis=1), 0] = _FAINTEST
        shapes = [Region(np.zeros(len(normal)), normal) for normal in weights]
        return self.restored(Hypothesis(shapes, jitter=Jitter(1 / np.linalg.norm(weights, axis=1))), correlated=False)


def _size_gaps(sizes: NDArray[np.int64], wanted: NDArray[np.int64], n_labels: int) -> Floats:
    """Return by how much more than a slack the share of rows with at most 0, 1, ... labels is over the wanted one."""
    own, other = (np.bincount(each, minlength=n_labels + 1)[:-1].cumsum() / len(each) for each in (sizes, wanted))
    return own - other - np.clip(own - other, -_SIZE_SLACK, _SIZE_SLACK)


def _clipped(X: Any, limits: Floats) -> tuple[Any, Floats, Floats, NDArray[np.intp]]:
    """Return the columns that vary, clipped as a `Scaling` does it, with their least values, ranges and numbers."""
    rows = sparse.csc_matrix(X, dtype=np.float64, copy=True)
    for column, *ends in limits:
        values = rows.data[slice(*rows.indptr[int(column) :][:2])]
        values[:] = values.clip(*ends) - np.clip(0, *ends)
    lows = np.ravel(rows.min(axis=0).toarray())
    highs = np.ravel(rows.max(axis=0).toarray())
    varying = np.flatnonzero(highs > lows)
    return rows[:, varying], lows[varying], (highs - lows)[varying], varying


def _standardised(rows: Any) -> tuple[Any, Floats]:
    """Return the rows as the fits take them, however they were stored, and the deviations that scaled them."""
    rows.eliminate_zeros()
    means = np.ravel(rows.mean(axis=0))
    deviations = np.sqrt(np.maximum(np.ravel(rows.power(2).mean(axis=0)) - means**2, _LEAST_DEVIATION**2))
    if rows.nnz > _SPARSE_SHARE * math.prod(rows.shape):
        return (rows.toarray() - means) / deviations, deviations
    return (rows @ sparse.diags(1 / deviations)).tocsr().sorted_indices(), deviations


def _fit_label(rows: Any, seed: int, y: Floats) -> Floats:
    """Return the weights of the fit that has the least log loss by cross-validation."""
    if not np.ptp(y):
        return np.zeros(rows.shape[1])
    model = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=5, tol=1e-2, random_state=seed)
    folds = StratifiedKFold(_N_FOLDS, shuffle=True, random_state=seed)
    with SEARCHING, threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # liblinear has one generator
        if np.bincount(y).min() < _N_FOLDS:  # too rare to choose by
            return model.fit(rows, y).coef_[0]
        return GridSearchCV(model, _FITS, scoring="neg_log_loss", cv=folds).fit(rows, y).best_estimator_.coef_[0]


def _levels(margins: Floats, shares: Floats) -> Floats:
    """Return the levels at which each label is expected on its share of the rows."""
    reach = np.abs(margins).max() + _CERTAIN
    return np.array([optimize.brentq(_surplus, -reach, reach, each) for each in zip(margins.T, shares, strict=True)])


def _surplus(level: float, margins: Floats, share: float) -> float:
    return special.ndtr(margins - level).mean() - share
