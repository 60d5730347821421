"""What a search aims at, in a form that the kernels can read."""

from typing import NamedTuple

import numpy as np

DEFAULT_TOLERANCE = (0.02, 0.005)  # cardinality, dependency
MEAN_IR_TOLERANCE = 0.05  # as a share of the target
HELD_OUT_WEIGHT = 0.03  # of a twin's other splits, against its training split


class Terms(NamedTuple):
    n_labels: int
    cardinality: float
    dependency: float
    cardinality_tolerance: float
    dependency_tolerance: float
    labeled_rows_only: bool  # for the cardinality, when the unlabelled rows are going to be redrawn
    # The weight of each built-in penalty; 0 switches it off.
    unlabeled: float = 0.0
    uneven: float = 0.0
    constant: float = 0.0
    repeated: float = 0.0
    dominant: float = 0.0
    # Further targets, which are off by default.
    label_every_row: bool = False  # when the unlabelled rows can neither stay nor be redrawn
    mean_ir: float = 0.0
    has_frequencies: bool = False
    exact_counts: bool = False  # whether those are targets, and not just a preference
    twin: bool = False  # whether the wanted correlations stand in for the cardinality and the dependency
    squared_correlations: float = 0.0  # the wanted ones, summed over the pairs
    unlabeled_share: float = 0.0  # of a twin's original


FURTHER_TARGETS = Terms._fields[Terms._fields.index("label_every_row") :]


class LabelTerms(NamedTuple):
    """The targets that have a value for each label or pair. An array that is not used is empty."""

    frequencies: np.ndarray
    count_ranges: np.ndarray  # (labels, 2): the least and the most training rows that are on target
    correlations: np.ndarray


NO_LABEL_TERMS = LabelTerms(np.empty(0), np.empty((0, 2)), np.empty((0, 0)))
