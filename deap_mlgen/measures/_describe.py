"""Every measure of a dataset at once."""

import math
from typing import Any

import numpy as np

from .._common.hierarchy import check_hierarchy, hierarchy_depth
from ._basic import cardinality, density
from ._dependency import dependencies
from ._imbalance import cvir, max_ir, mean_ir, row_scumbles, variation
from ._labelsets import complexity, count_labelsets
from ._matrix import label_counts, label_matrix, label_rows
from ._violations import violations


def describe(dataset: Any) -> dict[str, Any]:
    """Return the measures of a `Dataset`, or of anything with inputs `X` and labels `Y`, as plain numbers.

    The keys are always the same. A measure that is undefined is None, so the result is valid JSON.
    `hierarchy_depth` counts the levels of `label_parents`, and `hierarchy_violations` is its `violations`.

    Raises:
        ValueError: if `Y` is not a label matrix, or `X` is not a matrix with as many rows.
    """
    if not hasattr(dataset, "X") or not hasattr(dataset, "Y"):
        raise ValueError(
            f"dataset must have inputs X and labels Y, got a {type(dataset).__name__}; "
            "make one with read_dataset(path) or Dataset(X, Y)"
        )
    Y = label_rows(label_matrix(dataset.Y))
    n_rows, n_labels = Y.shape
    shape = np.shape(dataset.X)
    if len(shape) != 2 or shape[0] != n_rows:
        raise ValueError(f"X must be a matrix with the {n_rows} rows of Y, got the shape {shape}")
    labelsets = count_labelsets(Y)
    scumbles = row_scumbles(Y)
    dependency, signed_dependency = dependencies(Y, signs=(False, True))
    parents = getattr(dataset, "label_parents", {})
    hierarchy = parents and check_hierarchy("label_parents", parents, dataset.label_names)
    measures = {
        "n_samples": n_rows,
        "n_features": int(shape[1]),
        "n_labels": n_labels,
        "n_labelsets": len(labelsets),
        "n_unique_labelsets": int((labelsets == 1).sum()),
        "max_labelset_count": int(labelsets.max()),
        "n_unlabeled": int((np.diff(Y.indptr) == 0).sum()),
        "n_unused_labels": int((label_counts(Y) == 0).sum()),
        "cardinality": cardinality(Y),
        "density": density(Y),
        "dependency": dependency,
        "signed_dependency": signed_dependency,
        "tcs": complexity(int(shape[1]), n_labels, len(labelsets)),
        "mean_ir": mean_ir(Y),
        "max_ir": max_ir(Y),
        "cvir": cvir(Y),
        "scumble": float(scumbles.mean()),
        "scumble_cv": variation(scumbles),
        "hierarchy_depth": hierarchy_depth(hierarchy) if hierarchy else math.nan,
        "hierarchy_violations": violations(Y, hierarchy) if hierarchy else math.nan,
    }
    return {name: None if math.isnan(value) else value for name, value in measures.items()}
