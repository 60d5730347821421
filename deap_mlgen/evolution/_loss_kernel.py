"""The two recipes' losses, from the totals of a tally."""

import math

import numpy as np

from .._compile import helper, kernel
from ._goal import Goal
from ._tally_kernel import (
    COMMON,
    CONSTANT,
    CORRELATED,
    DOMINANT,
    FOURTH_POWERS,
    LABELED,
    POSITIVES,
    RECIPROCALS,
    REPEATED,
)

# Rounding must never turn a hit here into a miss in the report, which measures the matrices afresh.
_INSIDE = 1 - 1e-7
_SMALLEST_TOLERANCE = 1e-6


@kernel
def errors(totals: np.ndarray, n_rows: np.ndarray, split: int, goal: Goal) -> tuple[float, float]:
    """Return one split's cardinality and dependency, each less its target."""
    common = totals[split, COMMON]
    dependency = totals[split, CORRELATED] / common if common else 0.0
    rows = max(totals[split, LABELED], 1.0) if goal.labeled_rows_only else n_rows[split]
    return totals[split, POSITIVES] / rows - goal.cardinality, dependency - goal.dependency


@helper
def guard_penalty(totals: np.ndarray, goal: Goal) -> float:
    """Return the weighted shares of constant, repeated and dominant training labels."""
    faults = goal.constant * totals[0, CONSTANT] + goal.repeated * totals[0, REPEATED]
    return (faults + goal.dominant * totals[0, DOMINANT]) / goal.n_labels


@helper
def soft_penalty(totals: np.ndarray, n_rows: np.ndarray, goal: Goal) -> float:
    """Return the weighted penalties for unlabelled rows and uneven labels, averaged over the rows of all splits."""
    unlabeled, uneven, all_rows = 0.0, 0.0, 0
    for split in range(len(n_rows)):
        unlabeled += n_rows[split] - totals[split, LABELED]
        high_count = math.sqrt(math.sqrt(max(totals[split, FOURTH_POWERS] / goal.n_labels, 1.0)))
        uneven += n_rows[split] * math.log(max(high_count * totals[split, RECIPROCALS] / goal.n_labels, 1.0))
        all_rows += n_rows[split]
    return (goal.unlabeled * unlabeled + goal.uneven * uneven) / all_rows


@helper
def miss(totals: np.ndarray, n_rows: np.ndarray, goal: Goal) -> float:
    """Return 0 on target, and otherwise how far off: errors past their tolerance, in tolerances, plus the guards."""
    distance = guard_penalty(totals, goal)
    for split in range(len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, goal)
        for error, tolerance in ((cardinality, goal.cardinality_tolerance), (dependency, goal.dependency_tolerance)):
            distance += max(abs(error) - _INSIDE * tolerance, 0.0) / max(tolerance, _SMALLEST_TOLERANCE)
    return distance


@kernel
def tuned_loss(totals: np.ndarray, n_rows: np.ndarray, goal: Goal) -> float:
    """Return a loss that is under 1 on target and over 1 off it, so that no penalty can outweigh the targets."""
    distance, soft = miss(totals, n_rows, goal), soft_penalty(totals, n_rows, goal)
    return (1 + distance if distance else 0.0) + soft / (1 + soft)


@kernel
def paper_loss(totals: np.ndarray, n_rows: np.ndarray, goal: Goal, gamma: float) -> float:
    """Return eq. 17, averaged over the splits, plus the penalties."""
    distance = 0.0
    for split in range(len(n_rows)):
        cardinality, dependency = errors(totals, n_rows, split, goal)
        distance += gamma * abs(dependency) + (1 - gamma) * abs(cardinality) / 10
    return distance / len(n_rows) + guard_penalty(totals, goal) + soft_penalty(totals, n_rows, goal)
