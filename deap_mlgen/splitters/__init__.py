"""Splitters of multilabel data that work as `cv=` in scikit-learn, and a report on any folds."""

from ._report import fold_report, held_out_parts
from ._splitters import (
    BalancedKFold,
    RepeatedBalancedKFold,
    RepeatedStratifiedRandomKFold,
    StratifiedHoldout,
    StratifiedRandomKFold,
    make_splitter,
)

__all__ = [
    "BalancedKFold",
    "RepeatedBalancedKFold",
    "RepeatedStratifiedRandomKFold",
    "StratifiedHoldout",
    "StratifiedRandomKFold",
    "fold_report",
]
