"""Scores of predicted labels, from the counts of hits and errors."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Labels: TypeAlias = NDArray[np.integer] | sparse.csr_array


class Counts(NamedTuple):
    """The cells a, b and c of Luaces et al., eq. 4, summed over each label, each row or the whole matrix."""

    hits: NDArray[np.int64]
    extra: NDArray[np.int64]
    missed: NDArray[np.int64]


class Confusion:
    """The counts for each average: of the whole matrix ("micro"), each label ("macro") and each row ("example")."""

    def __init__(self, true: Labels, predicted: Labels, undefined: str) -> None:
        self._undefined = undefined
        self._counts = {"macro": _count(true.T, predicted.T), "example": _count(true, predicted)}
        self._counts["micro"] = Counts(*np.sum(self._counts["macro"], axis=1, keepdims=True))
        errors = self._counts["example"].extra + self._counts["example"].missed
        self.hamming_loss = errors.sum() / math.prod(true.shape)
        self.subset_accuracy = np.mean(errors == 0)

    def f_measure(self, average: str, beta: float) -> float:
        """Luaces et al., eq. 5, divided through by 1 + beta², so that no beta overflows and no score passes 1."""
        weight = 1 / (1 + beta * beta)
        return self.mean_ratio(average, weight, 1 - weight)

    def mean_ratio(self, average: str, extra_weight: float, missed_weight: float) -> float:
        """Return the mean of hits / (hits + weighted errors), which is the form of every score that can be 0/0."""
        hits, extra, missed = self._counts[average]
        denominators = hits + extra_weight * extra + missed_weight * missed
        ratios = hits / np.where(hits, denominators, 1)
        empty = hits + extra + missed == 0  # nothing is present, and nothing is predicted
        match self._undefined, average:
            case "skip", _:
                ratios = ratios[denominators > 0]
            case "auto", "macro":
                ratios = ratios[~empty]
            case ("auto", "example") | ("mulan", _):
                ratios[empty] = 1
        return mean(ratios)


def mean(values: NDArray[np.float64]) -> float:
    return values.mean() if len(values) else math.nan


def _count(true: Labels, predicted: Labels) -> Counts:
    """Count along each row, with no copy of a dense matrix."""
    if sparse.issparse(true) or sparse.issparse(predicted):
        true = sparse.csr_array(true, dtype=int)
        predicted = sparse.csr_array(predicted, dtype=int)
        hits = (true * predicted).sum(axis=1)
    else:
        hits = np.einsum("ij,ij->i", true, predicted, dtype=int, casting="unsafe")
    return Counts(hits, predicted.sum(axis=1, dtype=int) - hits, true.sum(axis=1, dtype=int) - hits)
