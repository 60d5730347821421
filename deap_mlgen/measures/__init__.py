"""Functions of a label matrix: one row for each example, one 0/1 column for each label.

The matrix may be dense, sparse or a pandas frame. Anything else raises `ValueError`, as does an empty one.
"""

from ._basic import cardinality, density
from ._dependency import chance_dependency, dependency, label_correlations
from ._describe import describe
from ._imbalance import cvir, irlbl, max_ir, mean_ir, scumble, scumble_cv
from ._labelsets import count_labelsets, labelset_counts, n_labelsets, tcs
from ._matrix import (
    LabelBits,
    check_paired,
    check_same_columns,
    check_same_order,
    check_sparse_labels,
    label_counts,
    label_matrix,
    label_names_of,
    label_rows,
    reduce_rows,
)
from ._residuals import conditional_dependency, uncertainty
from ._violations import violations

__all__ = [
    "cardinality",
    "chance_dependency",
    "conditional_dependency",
    "cvir",
    "density",
    "dependency",
    "describe",
    "irlbl",
    "label_correlations",
    "labelset_counts",
    "max_ir",
    "mean_ir",
    "n_labelsets",
    "scumble",
    "scumble_cv",
    "tcs",
    "uncertainty",
    "violations",
]
