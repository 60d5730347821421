"""What a score is computed from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._common.checks import as_matrix
from ..._common.hierarchy import Groups, Hierarchy, ancestors
from ..._common.matrices import Floats, ones_at
from ._counts import Confusion
from ._ranking import Ranks

UNDEFINED_RULES = ("auto", "zero", "skip", "mulan")
NEEDS = ("labels", "ranking", "probabilities")  # a learner that gives one also gives those before it


@dataclass(frozen=True)
class Prediction:
    """The true labels, what a learner says of them, and the rules of scoring. What scores share is worked out once."""

    true: Any
    labels: Any = None
    confidences: Any = None  # probabilities, or any numbers that are higher for likelier labels
    gives: str = "labels"  # the last of NEEDS that is met
    train: Any = None  # the training labels
    beta: float = 1.0
    undefined: str = "auto"
    hierarchy: Hierarchy = field(default_factory=dict)
    exclusive: Groups = ()

    def meets(self, need: str) -> bool:
        return NEEDS.index(need) <= NEEDS.index(self.gives)

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self.true, self.labels, self.undefined)

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(self.true, self.confidences, self.undefined)

    def hierarchical_f1(self) -> float:
        """Kiritchenko et al.: the micro F1 once each true and each predicted label brings its ancestors with it."""
        if not self.hierarchy:
            return np.nan
        n_labels = self.true.shape[1]
        implied = ones_at(ancestors(self.hierarchy, n_labels), n_labels)
        true, predicted = (sparse.csr_array(each, dtype=bool) @ implied for each in (self.true, self.labels))
        return Confusion(true, predicted, self.undefined).f_measure("micro", 1)


def check_confidences(name: str, values: Any, shape: tuple[int, ...]) -> tuple[Floats, str]:
    """Return a matrix of floats, and "probabilities" if all are between 0 and 1, or else "ranking".

    It also takes what scikit-learn's forests give: a list with each label's matrix of P(absent) and P(present).
    What a sparse matrix does not store comes last: it is 0, or else below the lowest of the negative scores.
    """
    if isinstance(values, list) and values and all(np.shape(each) == (shape[0], 2) for each in values):
        values = np.column_stack([np.asarray(each)[:, 1] for each in values])
    matrix = as_matrix(name, values, dtype=np.float64)
    if matrix.shape != shape:
        raise ValueError(f"{name} must have the shape of the labels, {shape}, got {matrix.shape}")
    if np.isnan(matrix).any():
        row, column = np.argwhere(np.isnan(matrix))[0]
        raise ValueError(f"{name} must be numbers, got NaN in row {row}, column {column}")
    if sparse.issparse(values) and matrix.min() < 0:
        stored = values.tocoo().coords
        filled = np.full(shape, 2 * matrix.min())
        filled[stored] = matrix[stored]
        matrix = filled
    # A sum of probabilities can pass 1 by the rounding of single precision.
    return matrix, "probabilities" if matrix.min() >= 0 and matrix.max() <= 1 + 1e-6 else "ranking"
