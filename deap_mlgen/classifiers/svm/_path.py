"""BR and ECC* over SVMs, for several values of C at once, on one shared kernel matrix."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning

from ..._checks import LABEL_DTYPE, row_chunks
from .._base import refuse_missing
from .._calibration import Sigmoid, calibration_folds, sigmoid_of
from .._chains import mean_probability
from ._gram import add_label, kernel_matrix
from ._path_kernel import add_outputs, fit_path
from ._solver_kernel import MAX_ROWS

_ROUNDING = 2.0**-25  # relative, of a float32, on average
_MOST_MARGIN_ERROR = 0.1


class LabelSVM(NamedTuple):
    rows: np.ndarray  # the support vectors
    weights: np.ndarray
    bias: float
    sigmoid: Sigmoid | None

    def margins(self, cross: np.ndarray) -> np.ndarray:
        margins = np.full(cross.shape[1], self.bias)
        add_outputs(cross, self.rows, self.weights, margins)
        return margins

    def probabilities(self, cross: np.ndarray) -> np.ndarray:
        margins = self.margins(cross)
        return margins > 0 if self.sigmoid is None else self.sigmoid(margins)  # a constant label has no sigmoid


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
        cross, probabilities = cross.copy(), np.empty((len(self.labels), cross.shape[1]))
        for label, svms in zip(orders[chain], self.chains[chain], strict=True):
            probabilities[label] = svms[-1].probabilities(cross)
            add_label(cross, self.labels[label], (probabilities[label] > 0.5).astype(LABEL_DTYPE), self.gamma)
        return probabilities.T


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
    fit = partial(_fit_label, costs=np.array(costs, dtype=np.float64), calibrated=calibrated)

    def fit_chain(order: np.ndarray) -> list[list[LabelSVM]]:
        own, chain = gram.copy(), []
        for label in order:
            chain.append(fit(own, labels[label]))
            add_label(own, labels[label], labels[label], gamma)
        return chain

    if orders is None:
        chains = [list(_in_threads(partial(fit, gram), labels, n_jobs))]
    else:
        chains = list(_in_threads(fit_chain, orders, n_jobs))
    # Each entry of the matrix is rounded on its own, so the errors in a margin add as a random walk.
    weight = max(np.linalg.norm(svm.weights) for chain in chains for svms in chain for svm in svms)
    if (error := _ROUNDING * weight * abs(gram.mean(dtype=np.float64))) > _MOST_MARGIN_ERROR:
        warnings.warn(
            f"the rows are so far apart that rounding moves an SVM's margins by about {error:.1g} at C={costs[-1]:g}: "
            "scale the inputs, or use a smaller C",
            ConvergenceWarning,
            stacklevel=2,
        )
    return SVMPath(X, labels, gamma, orders, chains, n_jobs, costs, calibrated)


def _fit_label(gram: np.ndarray, y: np.ndarray, *, costs: np.ndarray, calibrated: bool) -> list[LabelSVM]:
    if y.min() == y.max():
        return [LabelSVM(np.zeros(0, np.int16), np.zeros(0), 1.0 if y[0] else -1.0, None)] * len(costs)
    folds, n_folds = calibration_folds(y) if calibrated else (np.zeros(len(y), np.int64), 0)
    weights, margins, biases = np.empty((len(costs), len(y))), np.empty((len(costs), len(y))), np.empty(len(costs))
    fit_path(gram, y, costs, folds, n_folds, weights, biases, margins)
    if (failed := ~np.isfinite(margins).all(axis=1) | ~np.isfinite(biases)).any():
        raise ValueError(
            f"an SVM did not converge at C={costs[failed][0]:g}: scale the inputs, or leave that C out of param_grid"
        )
    supports = [np.flatnonzero(solution).astype(np.int16) for solution in weights]
    return [
        LabelSVM(rows, weights[index, rows], biases[index], sigmoid_of(margins[index], y) if calibrated else None)
        for index, rows in enumerate(supports)
    ]


def _in_threads(function: Callable[[Any], Any], items: Iterable[Any], n_jobs: int) -> Iterator[Any]:
    """Map in order. The kernels release the GIL, so threads can share the matrix."""
    if n_jobs == 1:
        return map(function, items)
    return Parallel(n_jobs, backend="threading", return_as="generator")(map(delayed(function), items))
