"""The fitness of eq. 17, the penalties, and each recipe's weights for them."""

from .evolution import (
    PAPER_PENALTIES,
    TUNED_PENALTIES,
    ParetoLoss,
    constant_labels,
    dominant_labels,
    repeated_labels,
    target_distance,
    uneven_labels,
    unlabeled_rows,
)
from .hypothesis import Loss

__all__ = [
    "PAPER_PENALTIES",
    "TUNED_PENALTIES",
    "Loss",
    "ParetoLoss",
    "constant_labels",
    "dominant_labels",
    "repeated_labels",
    "target_distance",
    "uneven_labels",
    "unlabeled_rows",
]
