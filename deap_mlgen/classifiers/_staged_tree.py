"""A decision tree for thousands of classes.

scikit-learn keeps a number for every class at every node, and visits every class to judge a split. A split depends only
on the rows that reach it, so a branch can be grown as a tree of its own, which knows only the classes of those rows.
"""

from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.tree import DecisionTreeClassifier

from ._base import Floats, Inputs

# Nodes times classes, at 8 bytes each: above the first a tree is staged, and below the second a branch is grown whole.
_MAX_TREE_CELLS = 1 << 25
_MAX_BRANCH_CELLS = 1 << 17
_STAGE_DEPTH = 4
# With any other value, a split depends on more than the rows that reach it.
_LOCAL_SETTINGS: dict[str, Any] = {
    "ccp_alpha": 0,
    "class_weight": None,
    "max_leaf_nodes": None,
    "min_impurity_decrease": 0,
    "min_weight_fraction_leaf": 0,
    "monotonic_cst": None,
}


def needs_stages(estimator: BaseEstimator, n_rows: int, n_classes: int) -> bool:
    """Tell whether `estimator` is a tree that may not fit in memory, and that stages would leave the same."""
    if type(estimator) is not DecisionTreeClassifier or 2 * n_rows * n_classes <= _MAX_TREE_CELLS:
        return False
    settings = estimator.get_params()
    counts = settings["min_samples_leaf"], settings["min_samples_split"], settings["max_depth"] or 0
    local = all(np.array_equal(settings[name], value) for name, value in _LOCAL_SETTINGS.items())
    return local and all(isinstance(count, Integral) for count in counts)


class StagedTree:
    """The tree that `template` would grow, but for the random choice among equally good splits.

    `stages_[0]` is the top. Each stage is a tree, with the number of the stage that grows on from some of its leaves.
    """

    def __init__(self, template: DecisionTreeClassifier) -> None:
        self.template = template

    def fit(self, X: Inputs, classes: NDArray[np.int64]) -> Self:
        """Learn `classes`, which are numbered from 0 with no gaps."""
        self.classes_ = np.unique(classes)
        self.stages_: list[tuple[DecisionTreeClassifier, dict[np.intp, int]]] = []
        seed = self.template.random_state
        source = np.random.RandomState(int(seed)) if isinstance(seed, Integral) else deepcopy(seed)
        max_depth = len(classes) if self.template.max_depth is None else self.template.max_depth
        queue = [(np.arange(len(classes)), max_depth)]
        for rows, depth_left in queue:
            whole = 2 * len(rows) * len(np.unique(classes[rows])) <= _MAX_BRANCH_CELLS
            depth = depth_left if whole else min(depth_left, _STAGE_DEPTH)
            inputs = X[rows]
            stage = clone(self.template).set_params(max_depth=depth, random_state=source).fit(inputs, classes[rows])
            branches = {}
            if depth < depth_left:
                leaves = stage.apply(inputs)
                for leaf in np.flatnonzero(stage.tree_.compute_node_depths() > depth):  # the root's is 1
                    reaching = rows[leaves == leaf]
                    if np.ptp(classes[reaching]):
                        branches[leaf] = len(queue)
                        queue.append((reaching, depth_left - depth))
            self.stages_.append((stage, branches))
        return self

    def predict(self, X: Inputs) -> NDArray[np.int64]:
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Inputs) -> Floats:
        probabilities = np.zeros((X.shape[0], len(self.classes_)))
        queue = [(0, np.arange(X.shape[0]))]
        for number, rows in queue:
            stage, branches = self.stages_[number]
            leaves = stage.apply(X[rows])
            queue.extend((branch, rows[leaves == leaf]) for leaf, branch in branches.items() if leaf in leaves)
            ending = rows[~np.isin(leaves, list(branches))]
            if len(ending):
                probabilities[np.ix_(ending, stage.classes_)] = stage.predict_proba(X[ending])
        return probabilities
