"""Labels like a dataset's own, on its own rows: a fitted half-space for each, blurred by hidden inputs.

A label holds where `margin(x) / blur + mixture @ hidden >= level`. The margin is a logistic fit to the real label, the
levels keep the frequencies, and the mixtures restore the correlations that the margins leave out.
"""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from ..datasets import Dataset
from ..evolution import Map
from ..generator import SEARCHING
from ..hypothesis import Hypothesis, Region, Scaling, Shape, changed, depth_of, fit_scaling

Floats = NDArray[np.float64]

_FITS = [{"C": [1.0, 0.15, 0.03]}, {"C": [0.03, 0.003], "l1_ratio": [0]}]
_N_FOLDS = 3
_LEAST_DEVIATION = 0.15  # of a scaled input; a rare word would otherwise escape the penalty
_SPARSE_SHARE = 0.3
_LOGISTIC_DEVIATION = 1.7  # of the normal distribution that is nearest to the logistic one
_N_HIDDEN = (16, 64)  # with fewer, a mixture of uniform inputs is far from normal
_SHARPEST = 1e6  # a label's visible weights over its hidden ones
_N_TERMS, _RIDGE = 30, 1e-3
_MOST_CELLS = 100_000_000  # of the rows by the inputs that any label reads


class LabelModel:
    """It has a row of weights for each distinct label that varies. Its shapes read the scaled and the hidden inputs."""

    def __init__(self, dataset: Dataset, ranges: Floats, seed: int, ordered_map: Map) -> None:
        labels = np.flatnonzero(np.ptp(dataset.Y, axis=0))
        if not len(labels):
            raise ValueError("every label of the dataset is constant, so there is no difficulty to copy")
        self.Y, firsts, places = np.unique(dataset.Y[:, labels], axis=1, return_index=True, return_inverse=True)
        self._firsts = labels[firsts]
        self.X, self.seed, self._first_row = dataset.X, seed, dataset.Y[0]
        self.n_hidden = int(np.clip(self.Y.shape[1], *_N_HIDDEN))
        self._sources = np.full(dataset.n_labels, -1)  # for each of the original's labels, its row, or -1 if constant
        self._sources[labels] = np.ravel(places)

        limits = fit_scaling(dataset.X, ranges, np.random.default_rng(0)).limits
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

    def hypothesis(self, shapes: Sequence[Shape]) -> Hypothesis:
        return Hypothesis(shapes, input_scaling=self.scaling, n_hidden=self.n_hidden)

    def draw_hidden(self, seed: int) -> Floats:
        return np.random.default_rng(seed).random((len(self.Y), self.n_hidden))

    def rows(self) -> Floats:
        """Return the scaled inputs, beside one draw of the hidden ones."""
        return np.hstack([self.scaling.transform(self.X), self.draw_hidden(self.seed)])

    def blurred(self, blur: float, smoothness: float) -> list[Shape]:
        """Return half-spaces that have the labels' frequencies, but not yet their correlations.

        A `blur` of 1 is as unsure as the fits are. `smoothness` is the share of the smooth weights.
        """
        weights = ((1 - smoothness) * self.weights + smoothness * self.smooth_weights) / (blur * _LOGISTIC_DEVIATION)
        mixtures = np.eye(self.n_hidden)[np.arange(len(weights)) % self.n_hidden]
        with threadpool_limits(1):  # how BLAS rounds depends on its threads
            levels = _levels(self.scaling.transform(self.X) @ weights.T, self.Y.mean(axis=0))
        return self._for_every_label(_half_spaces(weights, mixtures, levels))

    def blur_of(self, shapes: Sequence[Shape]) -> tuple[float, float]:
        """Return the blur and the smoothness that come nearest to these shapes, which any operator may have made."""
        weights = np.array([self._weights_of(shape) for shape in self._distinct(shapes)])
        basis = np.column_stack([self.weights.ravel(), (self.smooth_weights - self.weights).ravel()])
        with threadpool_limits(1):
            scale, smooth = np.linalg.lstsq(basis, weights.ravel(), rcond=1e-9)[0]
        scale = max(float(scale), 1 / _SHARPEST)
        return 1 / (scale * _LOGISTIC_DEVIATION), float(smooth) / scale

    def restored(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Return the shapes with the original's frequencies. Half-spaces also get its correlations."""
        shapes, rows, shares = self._distinct(shapes), self.rows(), self.Y.mean(axis=0)
        linear = []
        with threadpool_limits(1):
            for label, shape in enumerate(shapes):
                if _is_half_space(shape):
                    linear.append(label)
                else:
                    level = np.quantile(depth_of(shape, rows), 1 - shares[label], method="higher")
                    shapes[label] = changed(shape, "grown", -level)
            if linear:
                weights = np.array([self._weights_of(shapes[label]) for label in linear])
                margins = rows[:, : -self.n_hidden] @ weights.T
                levels = _levels(margins, shares[linear])
                mixtures = _mixtures(margins - levels, self.Y[:, linear], self.n_hidden, self.seed)
                for label, shape in zip(linear, _half_spaces(weights, mixtures, levels), strict=True):
                    shapes[label] = shape
        return self._for_every_label(shapes)

    def _weights_of(self, shape: Any) -> Floats:
        """Return a half-space's visible weights, over the deviation of its hidden part. Other shapes have none."""
        if not _is_half_space(shape):
            return np.zeros(self.scaling.n_inputs)
        visible, hidden = np.split(shape.normals[0], [-self.n_hidden])
        return visible / max(math.hypot(*hidden) / math.sqrt(12), math.hypot(*visible) / _SHARPEST)

    def _distinct(self, shapes: Sequence[Shape]) -> list[Shape]:
        return [shapes[label] for label in self._firsts]

    def _for_every_label(self, distinct: Sequence[Shape]) -> list[Shape]:
        width = self.scaling.n_inputs + self.n_hidden
        last = np.eye(1, width, width - 1)[0]  # a hidden input, which is never under -1 or over 2
        return [
            distinct[source] if source >= 0 else Region(last * (-1 if always else 2), last)
            for source, always in zip(self._sources, self._first_row, strict=True)
        ]


def _is_half_space(shape: Shape) -> bool:
    return isinstance(shape, Region) and shape.n_faces == 1


def _half_spaces(weights: Floats, mixtures: Floats, levels: Floats) -> list[Region]:
    middle = np.append(np.zeros(weights.shape[1]), np.full(mixtures.shape[1], 0.5))
    normals = np.hstack([weights, math.sqrt(12) * mixtures])
    return [
        Region(middle + level * normal / math.fsum(normal**2), normal)
        for normal, level in zip(normals, levels, strict=True)
    ]


def _clipped(X: Any, limits: Floats) -> tuple[Any, Floats, Floats, NDArray[np.intp]]:
    """Return the columns that vary, clipped as a `Scaling` does it, with their least values, ranges and numbers."""
    rows = sparse.csc_matrix(X, dtype=np.float64, copy=True)
    for column, *ends in limits:
        values = rows.data[slice(*rows.indptr[int(column) :][:2])]
        values[:] = values.clip(*ends) - np.clip(0, *ends)
    lows, highs = np.ravel(rows.min(axis=0).toarray()), np.ravel(rows.max(axis=0).toarray())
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

    model = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=5, tol=1e-2, random_state=seed)
    folds = StratifiedKFold(_N_FOLDS, shuffle=True, random_state=seed)
    with SEARCHING, threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # liblinear has one generator
        if np.bincount(y).min() < _N_FOLDS:  # too rare to choose by
            return model.fit(rows, y).coef_[0]
        return GridSearchCV(model, _FITS, scoring="neg_log_loss", cv=folds).fit(rows, y).best_estimator_.coef_[0]


def _levels(margins: Floats, shares: Floats) -> Floats:
    """Return the levels at which each label is expected on its share of the rows."""
    reach = np.abs(margins).max() + 8
    return np.array([optimize.brentq(_surplus, -reach, reach, each) for each in zip(margins.T, shares, strict=True)])


def _surplus(level: float, margins: Floats, share: float) -> float:
    return special.ndtr(margins - level).mean() - share


def _mixtures(margins: Floats, Y: Floats, n_hidden: int, seed: int) -> Floats:
    """Return a unit vector for each label, such that the labels are expected to correlate as those of `Y` do.

    Two labels' expected correlation is a power series in that of their hidden parts (the tetrachoric series).
    """
    (n_rows, n_labels), scale = Y.shape, np.outer(Y.std(axis=0), Y.std(axis=0))
    series = [(np.cov(special.ndtr(margins).T, bias=True) - np.cov(Y.T, bias=True)) / scale]
    before, term = np.zeros_like(margins), stats.norm.pdf(margins)
    for power in range(1, _N_TERMS + 1):  # `term` is the density times a normalised Hermite polynomial
        series.append(term.T @ term / (power * n_rows) / scale)
        before, term = term, (margins * term - math.sqrt(power - 1) * before) / math.sqrt(power)
    pairs = 1 - np.eye(n_labels)

    def error(flat: Floats) -> tuple[float, Floats]:
        vectors = flat.reshape(n_labels, n_hidden)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        units = vectors / lengths
        rho = pairs * (units @ units.T)
        miss, slope = np.zeros_like(rho), np.zeros_like(rho)
        for coefficient in reversed(series):
            miss, slope = miss * rho + coefficient, slope * rho + miss
        gradient = 4 * (pairs * miss * slope + _RIDGE * rho) @ units
        gradient -= units * np.sum(gradient * units, axis=1, keepdims=True)
        return float(np.sum(pairs * miss**2 + _RIDGE * rho**2)), np.ravel(gradient / lengths)

    start = np.random.default_rng(seed).normal(0, n_hidden**-0.5, n_labels * n_hidden)
    found = optimize.minimize(error, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    return normalize(found.reshape(n_labels, n_hidden))
