"""BR and ECC* over SVMs, for several values of C at once, on one shared kernel matrix."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
from numpy.typing import NDArray

from ..._common.checks import LABEL_DTYPE, row_chunks
from .._base import Inputs, Labels, refuse_missing, settle_ties
from .._binary import Sigmoid, calibration_folds, sigmoid_of
from ._gram import add_label, kernel_matrix
from ._path_kernel import add_outputs, fit_path
from ._solver_kernel import MAX_ROWS, Floats, Gram, new_scratch

_ROUNDING = 2.0**-25  # relative, of a float32, on average
_MOST_MARGIN_ERROR = 0.1
_CERTAIN = Sigmoid(np.inf, 0.0)


class LabelSVM(NamedTuple):
    rows: NDArray[np.int16]  # the support vectors
    weights: Floats
    bias: float
    sigmoid: Sigmoid  # or, until the margins are calibrated, their sign

    def margins(self, cross: Gram) -> Floats:
        margins = np.full(cross.shape[1], self.bias)
        add_outputs(cross, self.rows, self.weights, margins)
        return margins

    def probabilities(self, cross: Gram) -> Floats:
        return self.sigmoid(self.margins(cross))


Chain = list[list[LabelSVM]]  # by place in the chain, and value of C


@dataclass(frozen=True)
class SVMPath:
    """The fitted SVMs of one kernel. With no `orders` it is binary relevance: one chain that passes nothing on."""

    X: Inputs
    labels: Labels  # a row for each label
    gamma: float | None
    orders: NDArray[np.int64] | None
    chains: list[Chain]
    n_jobs: int
    costs: Sequence[float]  # those that the solver went through, up to the last of `chains`
    calibrated: bool
    latest: dict[str, Gram]  # every value of C is judged on the same rows, so `at` shares their kernel
    chain_method: str = "predict"  # as in `EnsembleOfChains`

    def at(self, cost_index: int) -> "SVMPath":
        """Return the SVMs of one value of C, so that the others' memory can go."""
        chains = [[[svms[cost_index]] for svms in chain] for chain in self.chains]
        return replace(self, chains=chains, costs=self.costs[: cost_index + 1])

    def predict(self, X: Inputs) -> Labels:
        """Predict with the last value of C."""
        if self.orders is None:
            return (self._by_label(X, LabelSVM.margins) > 0).astype(LABEL_DTYPE)
        return (self.predict_proba(X) > 0.5).astype(LABEL_DTYPE)

    def predict_proba(self, X: Inputs) -> Floats:
        if not self.calibrated:  # it costs five more fits for each label, so it waits until it is wanted
            again = fit_svm_path(self.X, self.labels.T, self.costs, self.gamma, None, self.n_jobs, calibrated=True)
            return again.predict_proba(X)
        if self.orders is None:
            return self._by_label(X, LabelSVM.probabilities)
        totals = []
        for cross in self._kernels(X):
            totals.append(sum(_in_threads(self.n_jobs, partial(self._run_chain, cross), self.orders, self.chains)))
        return settle_ties(np.vstack(totals) / len(self.orders))

    def _by_label(self, X: Inputs, output: Callable[[LabelSVM, Gram], Floats]) -> Floats:
        blocks = [[output(svms[-1], cross) for svms in self.chains[0]] for cross in self._kernels(X)]
        return np.hstack(blocks).T

    def _kernels(self, X: Inputs) -> Iterator[Gram]:
        refuse_missing(X, "an SVM")
        for rows in row_chunks(X.shape[0], self.X.shape[0]):
            key = joblib.hash(X[rows])
            if key not in self.latest:
                self.latest.clear()
                self.latest[key] = kernel_matrix(self.X, X[rows], self.gamma)
            yield self.latest[key]

    def _run_chain(self, cross: Gram, order: NDArray[np.int64], chain: Chain) -> Floats:
        cross = cross.copy()
        probabilities = np.empty((len(order), cross.shape[1]))
        for label, svms in zip(order, chain, strict=True):
            probabilities[label] = svms[-1].probabilities(cross)
            passed_on = probabilities[label]
            if self.chain_method == "predict":
                passed_on = (passed_on > 0.5).astype(LABEL_DTYPE)
            add_label(cross, self.labels[label], passed_on, self.gamma)
        return probabilities.T


def fit_svm_path(
    X: Inputs,
    Y: Labels,
    costs: Sequence[float],
    gamma: float | None,
    orders: NDArray[np.int64] | None,
    n_jobs: int,
    *,
    calibrated: bool = False,
) -> SVMPath:
    """Fit every label for each of the rising `costs`: in chains of the given orders, or with none each on its own."""
    assert len(Y) <= MAX_ROWS  # the learners give larger sets to LibSVM
    refuse_missing(X, "an SVM")
    gram = kernel_matrix(X, X, gamma)
    labels = np.ascontiguousarray(Y.T, dtype=LABEL_DTYPE)
    calibrated |= orders is not None
    folds = [calibration_folds(y) if calibrated else None for y in labels]
    fit = partial(_fit_label, np.array(costs, dtype=np.float64))

    def fit_chain(order: NDArray[np.int64]) -> Chain:
        own = gram.copy()
        chain = []
        for label in order:
            chain.append(fit(own, labels[label], folds[label]))
            add_label(own, labels[label], labels[label], gamma)
        return chain

    if orders is None:
        chains = [list(_in_threads(n_jobs, partial(fit, gram), labels, folds))]
    else:
        chains = list(_in_threads(n_jobs, fit_chain, orders))
    # Each entry of the matrix is rounded on its own, so the errors in a margin add as a random walk.
    weight = max(np.linalg.norm(svms[-1].weights) for chain in chains for svms in chain)
    error = _ROUNDING * weight * abs(gram.mean(dtype=np.float64))
    if error > _MOST_MARGIN_ERROR:
        raise ValueError(
            f"the rows are so far apart that rounding moves an SVM's margins by about {error:.1g} at C={costs[-1]:g}: "
            "scale the inputs, as preprocess=True does, or leave that C out of param_grid"
        )
    return SVMPath(X, labels, gamma, orders, chains, n_jobs, costs, calibrated, {})


def _fit_label(costs: Floats, gram: Gram, y: Labels, folds: NDArray[np.int64] | None) -> list[LabelSVM]:
    """Return an SVM for each cost. With `folds`, each has a sigmoid."""
    if y.min() == y.max():
        return [LabelSVM(np.zeros(0, np.int16), np.zeros(0), 1.0 if y[0] else -1.0, _CERTAIN)] * len(costs)
    weights, biases, margins = solve_path(gram, y, costs, np.full(len(y), -1) if folds is None else folds)
    failed = ~np.isfinite(margins).all(axis=1) | ~np.isfinite(biases)
    if failed.any():
        raise ValueError(
            f"an SVM did not converge at C={costs[failed][0]:g}: scale the inputs, or leave that C out of param_grid"
        )
    svms: list[LabelSVM] = []
    for solution, bias, own_margins in zip(weights, biases, margins, strict=True):
        rows = solution.nonzero()[0]
        sigmoid = _CERTAIN if folds is None else sigmoid_of(own_margins, y)
        svms.append(LabelSVM(rows.astype(np.int16), solution[rows], bias, sigmoid))
    return svms


def solve_path(gram: Gram, y: Labels, costs: Floats, folds: NDArray[np.int64]) -> tuple[Floats, Floats, Floats]:
    """Return the weights, the biases and the held-out margins, each with a row for each cost."""
    weights, margins = np.empty((2, len(costs), len(y)))
    biases = np.empty(len(costs))
    solutions, outputs = np.zeros((2, folds.max() + 2, len(y)))
    fit_path(gram, 2.0 * y - 1, costs, folds, solutions, outputs, weights, biases, margins, new_scratch(len(y)))
    return weights, biases, margins


def _in_threads(n_jobs: int, function: Callable[..., Any], *arguments: Iterable[Any]) -> Iterator[Any]:
    """Map in order. The kernels release the GIL, so threads can share the matrix."""
    return joblib.Parallel(n_jobs, backend="threading", return_as="generator")(
        map(joblib.delayed(function), *arguments)
    )
