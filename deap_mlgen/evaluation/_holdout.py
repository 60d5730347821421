"""The protocol of Luaces et al.: fit on train, choose on validation, score on test."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import check_flag
from ..datasets import SPLITS, Dataset
from ..generator import Benchmark
from ._protocol import Tuning, check_dataset, check_jobs, check_protocol
from ._result import Result


def holdout(
    benchmark: Benchmark | tuple[Dataset, Dataset | None, Dataset],
    learner: Any,
    *,
    param_grid: Any = None,
    n_jobs: int = 1,
    random_state: Any = None,
    beta: float = 1.0,
    undefined: str = "zero",
    preprocess: bool = True,
    progress: bool = False,
) -> Result:
    """Fit each setting on the training rows, keep the first with the best validation micro-F1, and score it on test.

    Args:
        benchmark: a `Benchmark`, or the datasets `(train, validation, test)`; `validation` may be None.
        learner: one of `LEARNERS`, or any estimator that takes a matrix of labels.
        param_grid: as in `GridSearchCV`. For the SVMs, its `C` or `gamma` takes the place of the paper's.
        n_jobs: how many cores to use, or -1 for all. It does not change the scores.
        random_state: seeds the chains' orders, and any `random_state` of the estimator that is None.
        beta, undefined: as in `score`.
        preprocess: impute, encode and scale the inputs, by the training rows. False passes them on as they are.
        progress: show a progress bar on standard error.

    Raises:
        ValueError: for an unknown learner, splits that do not match, or tuning with no validation rows.
    """
    protocol = check_protocol(learner, param_grid, random_state, beta, undefined, preprocess)
    n_jobs, progress = check_jobs(n_jobs), check_flag("progress", progress)
    train, validation, test = _check_splits(benchmark)
    tuning = None
    if protocol.tunes:
        if validation is None or not validation.n_samples:
            raise ValueError(
                f"there are no validation rows to choose among the {len(protocol.learner.candidates)} settings of "
                f"{protocol.learner.name}: give a validation set (n_validation), or a param_grid with one value each"
            )
        tuning = Tuning(train, validation)
    rows = np.arange(test.n_samples)
    result = protocol.result([protocol.run(train, tuning, test, rows, n_jobs=n_jobs, progress=progress)])
    return replace(result, bounds=benchmark.bounds) if isinstance(benchmark, Benchmark) else result


def _check_splits(benchmark: Any) -> tuple[Dataset, Dataset | None, Dataset]:
    if isinstance(benchmark, Benchmark):
        benchmark = [getattr(benchmark, split) for split in SPLITS]
    if not isinstance(benchmark, tuple | list) or len(benchmark) != len(SPLITS):
        hint = "; for one dataset, use cross_validate" if isinstance(benchmark, Dataset) else ""
        raise ValueError(
            f"benchmark must be a Benchmark or the datasets (train, validation, test), got {benchmark!r:.80}{hint}"
        )
    train, validation, test = benchmark
    for split, dataset in zip(SPLITS, benchmark, strict=True):
        if split != "validation" or dataset is not None:
            check_dataset(f"the {split} set", dataset)
            _check_same_columns(split, dataset, train)
            if split != "validation" and not dataset.n_samples:
                raise ValueError(f"the {split} set has no rows")
    return train, None if validation is None else _recoded(validation, train), _recoded(test, train)


def _check_same_columns(split: str, dataset: Dataset, train: Dataset) -> None:
    for what, names, expected in (
        ("input", dataset.feature_names, train.feature_names),
        ("label", dataset.label_names, train.label_names),
    ):
        if len(names) != len(expected):
            raise ValueError(f"the {split} set has {len(names)} {what}s, and the train set has {len(expected)}")
        for name, other in zip(names, expected, strict=True):
            if name != other:
                raise ValueError(f"the {split} set has the {what} {name!r} where the train set has {other!r}")
    if differing := dataset.categories.keys() ^ train.categories.keys():
        raise ValueError(
            f"the input {min(differing)!r} is text in one of the train and {split} sets, and a number in the other"
        )


def _recoded(dataset: Dataset, train: Dataset) -> Dataset:
    """Return the dataset with the training set's codes. A value that the training set lacks becomes missing."""
    if dataset.categories == train.categories:
        return dataset
    recoded = copy.copy(dataset)
    X = dataset.X.tolil() if sparse.issparse(dataset.X) else dataset.X.copy()
    for column, name in enumerate(dataset.feature_names):
        if dataset.categories.get(name) != train.categories.get(name):
            code_of = {text: code for code, text in enumerate(train.categories[name])}
            new_codes = np.array([*(code_of.get(text, np.nan) for text in dataset.categories[name]), np.nan])
            codes = X[:, [column]].toarray() if sparse.issparse(X) else X[:, [column]]
            X[:, [column]] = new_codes[np.nan_to_num(codes, nan=-1).astype(int)]
    recoded.X, recoded.categories = X.tocsr() if sparse.issparse(X) else X, train.categories
    return recoded
