"""What a search aims at, in a form that the kernels can read."""

from typing import NamedTuple

DEFAULT_TOLERANCE = (0.02, 0.005)  # cardinality, dependency


class Goal(NamedTuple):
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
