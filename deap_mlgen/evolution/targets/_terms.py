"""The compiled terms of the loss, in a form that the kernels can read. Each target sets its own fields."""

import math
from typing import NamedTuple

import numpy as np

DEFAULT_TOLERANCE = (0.02, 0.005)  # cardinality, dependency
MEAN_IR_TOLERANCE = 0.05  # as a share of the target
HELD_OUT_WEIGHT = 0.03  # of a twin's other splits, against its training split
FREE = math.inf  # the tolerance of a measure that is no target


class Terms(NamedTuple):
    """The terms that are one number each."""

    n_labels: int
    cardinality: float = 0.0
    dependency: float = 0.0
    cardinality_tolerance: float = FREE
    dependency_tolerance: float = FREE
    labeled_rows_only: bool = False  # for the cardinality, when the unlabelled rows are going to be redrawn
    # The weight of each built-in penalty; 0 switches it off.
    unlabeled: float = 0.0
    uneven: float = 0.0
    constant: float = 0.0
    repeated: float = 0.0
    dominant: float = 0.0
    label_every_row: bool = False  # when the unlabelled rows can neither stay nor be redrawn
    mean_ir: float = 0.0
    has_frequencies: bool = False
    exact_counts: bool = False  # whether those are targets, and not just a preference
    twin: bool = False  # whether the wanted correlations stand in for the cardinality and the dependency
    squared_correlations: float = 0.0  # the wanted ones, summed over the pairs
    unlabeled_share: float = 0.0  # of a twin's original
    mean_ir_tolerance: float = MEAN_IR_TOLERANCE
    max_correlation: float = 1.0
    cap_margin: float = 0.0  # keeps a pair of rare labels further under the cap, as their correlation is less sure
    labelsets: float = 0.0  # a twin only prefers them, unless they have a tolerance
    labelsets_tolerance: float = FREE
    block_rows: int = 0  # the labelsets are counted on this many rows at a time, and averaged; 0 is all
    scumble: float = 0.0
    scumble_tolerance: float = FREE

    @property
    def reads_rows(self) -> bool:
        return self.twin or min(self.labelsets_tolerance, self.scumble_tolerance) < FREE


class LabelTerms(NamedTuple):
    """The terms that have a value for each label or pair. An array that is not used is empty."""

    frequencies: np.ndarray = np.empty(0)
    count_ranges: np.ndarray = np.empty((0, 2))  # the least and the most training rows that are on target
    correlations: np.ndarray = np.empty((0, 0))
    has_joined_parents: np.ndarray = np.empty(0, bool)  # several, whose overlap may leave the label too few rows
    size_shares: np.ndarray = np.empty(0)  # of the rows with no label, with one, and so on
