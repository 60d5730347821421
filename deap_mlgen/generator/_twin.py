"""`twin`: a benchmark with the labels of a real dataset."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import measures
from .._checks import MAX_LABELS
from ..datasets import Dataset
from ..measures import label_matrix
from ._benchmark import Benchmark
from ._build import build
from ._original import Original
from ._request import Request, check_request, check_search
from ._search import Search
from .inputs._own_rows import check_own_rows


def twin(
    dataset: Dataset,
    *,
    n_features: int = 10,
    n_faces: int = 5,
    n_train: int | None = None,
    n_validation: int | None = None,
    n_test: int | None = None,
    noise: float = 0.0,
    n_hidden: int = 0,
    X: Any = None,
    n_irrelevant: int = 0,
    n_redundant: int = 0,
    search: Search | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    progress: bool = False,
) -> Benchmark:
    """Return a benchmark whose labels have the names, frequencies and pairwise correlations of a real dataset's.

    The report sets the original's measures beside the twin's, and its `notes` name the labels that are constant,
    repeated, or too rare for the rows asked for. The arguments not listed here are those of `generate`.

    Args:
        dataset: the original, or its matrix of labels alone. Its inputs are not used, unless it is also passed as `X`.
        n_train: by default, the original's number of rows.
        n_validation, n_test: by default, `n_train`.

    Raises:
        ValueError: for an argument outside its range, or a checkpoint that is damaged or has other settings.

    Warns:
        TargetMissedWarning: if a label's training count is off by more than a row, or the correlations are no nearer
            than those of independent labels. The result then has `converged=False`.
    """
    given = {
        name: value for name, value in locals().items() if name not in ("dataset", "search", "random_state", "progress")
    }
    search, original, own = check_search(search), _as_dataset(dataset), check_own_rows(X)
    return build(check_twin(original, search, **given | {"X": own}), search, own, random_state, progress, original)


def check_twin(dataset: Any, search: Search, **given: Any) -> Request:
    """Return the request of `twin(dataset, **given)`. The defaults are in its signature, and so in `given`."""
    Y = _as_dataset(dataset).Y
    n_train = len(Y) if given["n_train"] is None else given["n_train"]
    sizes = {name: n_train if given[name] is None else given[name] for name in ("n_train", "n_validation", "n_test")}
    request = check_request(
        search,
        **given | sizes,
        n_labels=Y.shape[1],
        cardinality=measures.cardinality(Y),
        dependency=min(measures.dependency(Y), 1),
        conditional=False,
        allow_unlabeled=True,
        signed=False,
    )
    return replace(request, original=Original.of(Y))


def _as_dataset(dataset: Any) -> Dataset:
    if isinstance(dataset, str | bytes | Benchmark) or hasattr(dataset, "__fspath__"):
        hint = "pass one of its splits" if isinstance(dataset, Benchmark) else "read it with datasets.read_dataset"
        raise ValueError(f"dataset must be a Dataset or a matrix of labels, got {dataset!r}; {hint}")
    Y = label_matrix(dataset.Y if isinstance(dataset, Dataset) else dataset, "the dataset's labels")
    if Y.shape[1] > MAX_LABELS:
        raise ValueError(f"the dataset has {Y.shape[1]:,} labels, and a twin can have {MAX_LABELS:,} at most")
    if isinstance(dataset, Dataset):
        return dataset
    names: list[Any] = list(getattr(dataset, "columns", range(Y.shape[1])))
    return Dataset(np.empty((Y.shape[0], 0)), Y, label_names=None if names == list(range(len(names))) else names)
