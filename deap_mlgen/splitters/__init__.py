"""Splitters of multilabel data that work as `cv=` in scikit-learn, and a report on any folds."""

from ._holdout import StratifiedHoldout
from ._kfold import BalancedKFold, RepeatedBalancedKFold, RepeatedStratifiedRandomKFold, StratifiedRandomKFold
from ._methods import make_splitter
from ._report import fold_report, held_out_parts

__all__ = [
    "BalancedKFold",
    "RepeatedBalancedKFold",
    "RepeatedStratifiedRandomKFold",
    "StratifiedHoldout",
    "StratifiedRandomKFold",
    "fold_report",
]
