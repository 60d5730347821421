"""`generate`: a benchmark with the measures that are asked for."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._benchmark import Benchmark
from ._build import build
from ._request import check_request, check_search
from ._search import Search
from .inputs._own_rows import check_own_rows


def generate(
    n_labels: int,
    *,
    cardinality: float,
    dependency: float,
    n_features: int = 10,
    n_faces: int = 5,
    n_train: int = 400,
    n_validation: int = 400,
    n_test: int = 600,
    conditional: bool = False,
    noise: float = 0.0,
    allow_unlabeled: bool = True,
    signed: bool = False,
    mean_ir: float | None = None,
    frequencies: Iterable[float] | None = None,
    n_hidden: int = 0,
    X: Any = None,
    n_irrelevant: int = 0,
    n_redundant: int = 0,
    search: Search | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    progress: bool = False,
) -> Benchmark:
    """Return training, validation and test sets with the given cardinality and dependency.

    Args:
        cardinality: the mean number of labels on a row (eq. 6).
        dependency: the mean correlation of label pairs, weighted by their common rows (eq. 8).
        n_features: the number of inputs, each uniform in [0, 1].
        n_faces: the faces of each label's region; 1 makes every label linear.
        conditional: the second half of the labels reads the first half as further inputs (section 4.2).
        noise: the chance that a training or validation label is flipped after the search (section 5.2).
        allow_unlabeled: False gives every row a label, by redrawing the rows that have none.
        signed: `dependency` refers to signed correlations, and not to their sizes.
        mean_ir: the imbalance of the training labels, met within 5%; 1 makes them even.
        frequencies: in its place, each label's share of the training rows, met within a row. They sum to `cardinality`.
        n_hidden: further uniform inputs that the labels depend on, and the datasets do not show.
        X: inputs to label in place of uniform ones: an array, a sparse matrix, a frame or a `Dataset`. All its rows
            are split in the proportions of the three sizes, and come back unchanged.
        n_irrelevant: columns to add that are independent of the labels.
        n_redundant: columns to add that are weighted sums of relevant ones.
        search: the recipe, its settings and its operators.
        random_state: the seed. With None one is drawn, or taken from the checkpoint; the report has it.
        progress: show a progress bar on standard error.

    Raises:
        ValueError: for an argument outside its range, targets that contradict each other, missing values in `X`, or a
            checkpoint that is damaged or has other settings.

    Warns:
        TargetMissedWarning: if the result, which then has `converged=False`, is not on target.
    """
    given = {name: value for name, value in locals().items() if name not in ("search", "random_state", "progress")}
    search, own = check_search(search), check_own_rows(X)
    return build(check_request(search, **given | {"X": own}), search, own, random_state, progress)
