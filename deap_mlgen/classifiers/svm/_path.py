"""BR and ECC* over SVMs, for several values of C at once, on one shared kernel matrix."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning

from ..._common.checks import LABEL_DTYPE, row_chunks
from .._base import refuse_missing
from .._calibration import Sigmoid, calibration_folds, sigmoid_of
from .._chains import mean_probability
from ._gram import add_label, kernel_matrix, label_step
from ._path_kernel import add_outputs, fit_path, run_chain
from ._solver_kernel import MAX_ROWS

_ROUNDING = 2.0**-25  # relative, of a float32, on average
_MOST_MARGIN_ERROR = 0.1
_CERTAIN = Sigmoid(np.inf, 0.0)
_BLOCK_CELLS = 1 << 16  # of a kernel matrix that a chain rewrites for each label, so that it stays in the cache


class LabelSVM(NamedTuple):
    rows: np.ndarray  # the support vectors
    weights: np.ndarray
    bias: float
    sigmoid: Sigmoid  # or, until the margins are calibrated, their sign

    def margins(self, cross: np.ndarray) -> np.ndarray:
        margins = np.full(cross.shape[1], self.bias)
        add_outputs(cross, self.rows, self.weights, margins)
        return margins

    def probabilities(self, cross: np.ndarray) -> np.ndarray:
        return self.sigmoid(self.margins(cross))


@dataclass(frozen=True)
class SVMPath:
    """The fitted SVMs of one kernel. With no `orders` it is binary relevance: one chain that passes nothing on."""

    X: Any
    labels: np.ndarray  # a row for each label
    gamma: float | None
    orders: np.ndarray | None
    chains: list[list[list[LabelSVM]]]  # by chain, place in it, and value of C
    n_jobs: int
    costs: Sequence[float]  # those that the solver went through, up to the last of `chains`
    calibrated: bool

    def at(self, cost_index: int) -> "SVMPath":
        """Return the SVMs of one value of C, so that the others' memory can go."""
        chains = [[[svms[cost_index]] for svms in chain] for chain in self.chains]
        return replace(self, chains=chains, costs=self.costs[: cost_index + 1])

    def predict(self, X: Any) -> np.ndarray:
        """Predict with the last value of C."""
        outputs = self._by_label(X, LabelSVM.margins) > 0 if self.orders is None else self.predict_proba(X) > 0.5
        return outputs.astype(LABEL_DTYPE)

    def predict_proba(self, X: Any) -> np.ndarray:
        if not self.calibrated:  # it costs five more fits for each label, so it waits until it is wanted
            again = fit_svm_path(self.X, self.labels.T, self.costs, self.gamma, None, self.n_jobs, calibrated=True)
            return again.predict_proba(X)
        if self.orders is None:
            return self._by_label(X, LabelSVM.probabilities)
        total = np.zeros((X.shape[0], len(self.labels)))
        for rows, cross in self._kernels(X):
            for chain in _in_threads(
                partial(self._run_chain, cross, self.orders), range(len(self.orders)), self.n_jobs
            ):
                total[rows] += chain
        return mean_probability(total, len(self.orders))

    def _by_label(self, X: Any, output: Callable[[LabelSVM, np.ndarray], np.ndarray]) -> np.ndarray:
        return np.vstack(
            [np.column_stack([output(svms[-1], cross) for svms in self.chains[0]]) for _, cross in self._kernels(X)]
        )

    def _kernels(self, X: Any) -> Iterator[tuple[slice, np.ndarray]]:
        refuse_missing(X, "an SVM")
        for rows in row_chunks(X.shape[0], self.X.shape[0]):
            yield rows, kernel_matrix(self.X, X[rows], self.gamma)

    def _run_chain(self, cross: np.ndarray, orders: np.ndarray, chain: int) -> np.ndarray:
        order, (n_rows, n_columns) = orders[chain], cross.shape
        rows, weights, biases, sigmoids = zip(*(svms[-1] for svms in self.chains[chain]), strict=True)
        starts, lines = np.cumsum([0, *map(len, rows)]), np.ascontiguousarray(np.column_stack([biases, sigmoids]))
        svms = (self.labels[order], starts, np.concatenate(rows), np.concatenate(weights), lines)
        probabilities = np.empty((n_columns, len(order)))
        for block in row_chunks(n_columns, n_rows, max(_BLOCK_CELLS // n_rows // 16, 4) * 16 * n_rows):
            in_order = np.empty((len(order), block.stop - block.start))
            run_chain(cross[:, block].copy(), *svms, *label_step(self.gamma), in_order)
            probabilities[block, order] = in_order.T
        return probabilities


def fit_svm_path(
    X: Any,
    Y: np.ndarray,
    costs: Sequence[float],
    gamma: float | None,
    orders: np.ndarray | None,
    n_jobs: int,
    *,
    calibrated: bool = False,
) -> SVMPath:
    """Fit every label for each of the rising `costs`: in chains of the given orders, or with none each on its own."""
    if len(Y) > MAX_ROWS:
        raise ValueError(f"the solver takes at most {MAX_ROWS:,} rows, got {len(Y):,}")
    refuse_missing(X, "an SVM")
    gram, labels = kernel_matrix(X, X, gamma), np.ascontiguousarray(Y.T, dtype=LABEL_DTYPE)
    calibrated |= orders is not None
    rising = np.array(costs, dtype=np.float64)
    folds = [calibration_folds(y) if calibrated else (np.zeros(len(y), np.int64), 0) for y in labels]

    def fit(matrix: np.ndarray, label: int) -> list[LabelSVM]:
        return _fit_label(matrix, labels[label], rising, *folds[label], calibrated=calibrated)

    def fit_chain(order: np.ndarray) -> list[list[LabelSVM]]:
        own, chain = gram.copy(), []
        for label in order:
            chain.append(fit(own, label))
            add_label(own, labels[label], labels[label], gamma)
        return chain

    if orders is None:
        chains = [list(_in_threads(partial(fit, gram), range(len(labels)), n_jobs))]
    else:
        chains = list(_in_threads(fit_chain, orders, n_jobs))
    # Each entry of the matrix is rounded on its own, so the errors in a margin add as a random walk.
    weight = max(np.linalg.norm(svms[-1].weights) for chain in chains for svms in chain)
    if (error := _ROUNDING * weight * abs(gram.mean(dtype=np.float64))) > _MOST_MARGIN_ERROR:
        warnings.warn(
            f"the rows are so far apart that rounding moves an SVM's margins by about {error:.1g} at C={costs[-1]:g}: "
            "scale the inputs, or use a smaller C",
            ConvergenceWarning,
            stacklevel=2,
        )
    return SVMPath(X, labels, gamma, orders, chains, n_jobs, costs, calibrated)


def _fit_label(
    gram: np.ndarray, y: np.ndarray, costs: np.ndarray, folds: np.ndarray, n_folds: int, *, calibrated: bool
) -> list[LabelSVM]:
    if y.min() == y.max():
        return [LabelSVM(np.zeros(0, np.int16), np.zeros(0), 1.0 if y[0] else -1.0, _CERTAIN)] * len(costs)
    weights, margins, biases = np.empty((len(costs), len(y))), np.empty((len(costs), len(y))), np.empty(len(costs))
    fit_path(gram, y, costs, folds, n_folds, weights, biases, margins)
    if (failed := ~np.isfinite(margins).all(axis=1) | ~np.isfinite(biases)).any():
        raise ValueError(
            f"an SVM did not converge at C={costs[failed][0]:g}: scale the inputs, or leave that C out of param_grid"
        )
    svms: list[LabelSVM] = []
    repeats = (margins[1:] == margins[:-1]).all(axis=1) & (weights[1:] == weights[:-1]).all(axis=1)
    for solution, bias, own_margins, repeated in zip(weights, biases, margins, [False, *repeats], strict=True):
        if repeated:  # as it is once no weight reaches C
            svms.append(svms[-1])
        else:
            rows, sigmoid = solution.nonzero()[0], sigmoid_of(own_margins, y) if calibrated else _CERTAIN
            svms.append(LabelSVM(rows.astype(np.int16), solution[rows], bias, sigmoid))
    return svms


def _in_threads(function: Callable[[Any], Any], items: Iterable[Any], n_jobs: int) -> Iterator[Any]:
    """Map in order. The kernels release the GIL, so threads can share the matrix."""
    if n_jobs == 1:
        return map(function, items)
    return Parallel(n_jobs, backend="threading", return_as="generator")(map(delayed(function), items))
