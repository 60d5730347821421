"""The evaluation functions, as plain functions of a label matrix.

The search computes these same values from bitsets; it knows each built-in penalty by its identity.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import measures
from .._common.checks import blaming, check_number, check_returned, function_name
from ..measures import LabelBits, label_counts, label_matrix

Penalty = Callable[[np.ndarray], float]

DOMINANT_SHARE = 0.9
GAMMA = 0.5


def target_distance(
    Y: ArrayLike, cardinality: float | None, dependency: float | None, *, gamma: float = GAMMA, signed: bool = False
) -> float:
    """Return the paper's fitness (eq. 17): `gamma` weighs the dependency's error against the cardinality's.

    A target that is None is left free.
    """
    gamma = check_number("gamma", gamma, 0, 1)
    dependency_error = 0 if dependency is None else abs(measures.dependency(Y, signed=signed) - dependency)
    cardinality_error = 0 if cardinality is None else abs(measures.cardinality(Y) - cardinality)
    return gamma * dependency_error + (1 - gamma) * cardinality_error / 10


def unlabeled_rows(Y: ArrayLike) -> float:
    """Return the share of rows that have no label."""
    labels = label_matrix(Y)
    return count_unlabeled(labels) / labels.shape[0]


def constant_labels(Y: ArrayLike) -> float:
    """Return the share of labels that are on every row or on none."""
    labels = label_matrix(Y)
    counts = label_counts(labels)
    return float(np.mean((counts == 0) | (counts == labels.shape[0])))


def repeated_labels(Y: ArrayLike) -> float:
    """Return the share of labels that equal an earlier one on every row."""
    firsts = first_equal_labels(label_matrix(Y))
    return float(np.mean(firsts != np.arange(len(firsts))))


def first_equal_labels(labels: Any) -> np.ndarray:
    """Return, for each label, the first one that is on the very same rows: itself, unless it is a repeat."""
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(column.tobytes(), label) for label, column in enumerate(_words(labels))])


def dominant_labels(Y: ArrayLike) -> float:
    """Return the share of labels that are on more than 90% of the rows."""
    labels = label_matrix(Y)
    return float(np.mean(label_counts(labels) / labels.shape[0] > DOMINANT_SHARE))


def uneven_labels(Y: ArrayLike) -> float:
    """Return a smooth stand-in for log(MeanIR), which is 0 when all labels are equally common.

    The largest count gives way to the fourth-power mean, so that shrinking any one of several large labels helps.
    A label on no row counts as on one.
    """
    counts = np.maximum(label_counts(label_matrix(Y)), 1).astype(float)
    return float(np.log(max(np.mean(counts**4) ** 0.25 * np.mean(1 / counts), 1)))


def count_unlabeled(labels: Any) -> int:
    return labels.shape[0] - int(np.bitwise_count(np.bitwise_or.reduce(_words(labels))).sum())


def _words(labels: Any) -> np.ndarray:
    return (labels if isinstance(labels, LabelBits) else LabelBits.of(labels)).words


# The table of section 4.3.
PAPER_PENALTIES: Mapping[Penalty, float] = MappingProxyType(
    {unlabeled_rows: 10.0, constant_labels: 5.0, repeated_labels: 5.0}
)
TUNED_PENALTIES: Mapping[Penalty, float] = MappingProxyType(
    {unlabeled_rows: 1.0, uneven_labels: 0.07, constant_labels: 5.0, repeated_labels: 5.0, dominant_labels: 5.0}
)

# The field of `Terms` that holds each built-in penalty's weight.
BUILT_IN: Mapping[Penalty, str] = {
    unlabeled_rows: "unlabeled",
    uneven_labels: "uneven",
    constant_labels: "constant",
    repeated_labels: "repeated",
    dominant_labels: "dominant",
}
# A guard must be 0 for a hypothesis to be on target. It stays in force unless it is given the weight 0.
GUARDS = (constant_labels, repeated_labels, dominant_labels)


def check_penalties(name: str, penalties: Any) -> dict[Penalty, float]:
    if not isinstance(penalties, Mapping) or not all(map(callable, penalties)):
        raise ValueError(f"{name} must be a dict of {{function(Y): weight}} or None, got {penalties!r}")
    return {
        function: check_number(f"the weight of {function_name(function)} in {name}", weight, 0)
        for function, weight in penalties.items()
    }


def penalty_value(function: Penalty, Y: np.ndarray) -> float:
    what = f"the penalty {function_name(function)}"
    matrix = Y.view()
    matrix.flags.writeable = False
    with blaming(what):
        value = function(matrix)
    return float(check_returned(what, value, (), finite=False))
