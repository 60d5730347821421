"""How often the labels break their rules."""

from typing import Any

import numpy as np

from .._common.hierarchy import check_exclusive, check_hierarchy
from ._matrix import label_matrix, label_names_of, label_rows


def violations(Y: Any, hierarchy: Any = None, exclusive: Any = ()) -> float:
    """Return the share of rows that have a label without all of its parents, or two labels of an exclusive group.

    Labels are given by index, or by name: a frame's columns, or else `y0`, `y1` and so on.

    Args:
        hierarchy: `{child: parent or [parents]}`.
        exclusive: groups of labels, of each of which a row may have one.
    """
    labels = label_rows(label_matrix(Y))
    names = label_names_of(Y, labels.shape[1])
    parents = check_hierarchy("hierarchy", hierarchy, names)
    below = [child for child in parents for _ in parents[child]]
    above = [parent for child in parents for parent in parents[child]]
    is_broken = (labels[:, below] > labels[:, above]).sum(axis=1) > 0
    for group in check_exclusive("exclusive", exclusive, names):
        is_broken |= labels[:, group].sum(axis=1) > 1
    return float(np.mean(is_broken))
