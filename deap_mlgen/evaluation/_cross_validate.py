"""The protocol of Charte et al.: cross-validation."""

import copy
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from .._common.checks import check_flag, check_integer
from .._common.random import Stream, seeded_globals
from ..datasets import Dataset
from ..splitters import BalancedKFold
from ._data import check_dataset, check_truth
from ._protocol import Protocol, check_jobs, check_protocol, with_progress
from ._result import Fold, Result


def cross_validate(
    dataset: Dataset | tuple[Any, Any],
    learner: Any,
    *,
    cv: Any,
    groups: Any = None,
    param_grid: Any = None,
    n_jobs: int = 1,
    random_state: Any = None,
    beta: float = 1.0,
    undefined: str = "auto",
    preprocess: bool = True,
    progress: bool = False,
    scores: Any = (),
    tune_by: str = "micro_f1",
    threshold: float | str | None = None,
    truth: Any = None,
) -> Result:
    """Fit and score the learner on each split. Whatever is learned, from scaling to settings, is learned inside it.

    Settings and thresholds are chosen on a third of each split's training rows, and the learner is then fitted on all
    of them. The other arguments are those of `holdout`.

    Args:
        dataset: a `Dataset`, or a pair `(X, Y)` of arrays, sparse matrices or data frames.
        cv: a splitter, a list of (training rows, test rows), or a number of `BalancedKFold` folds. A splitter with no
            seed of its own takes `random_state`.
        groups: each row's group, for a splitter that keeps groups together. The validation rows then do so too.
        truth: labels for every row to score against, such as `benchmark.clean["train"]`. The learner never sees them.

    Raises:
        ValueError: for an unknown learner, or a split that is empty or has a row on both sides.
    """
    protocol = check_protocol(
        learner, param_grid, random_state, beta, undefined, preprocess, scores, tune_by, threshold
    )
    n_jobs, progress = check_jobs(n_jobs), check_flag("progress", progress)
    dataset = check_dataset("dataset", dataset)
    true = check_truth(truth, dataset, "dataset")
    if groups is not None and (groups := np.asarray(groups)).shape != (dataset.n_samples,):
        raise ValueError(
            f"groups must have one entry for each of {dataset.n_samples} rows, got the shape {groups.shape}"
        )
    splits = _splits(cv, dataset, groups, protocol.seed)
    # A single split spreads its own work over the cores.
    outer, inner = (n_jobs, 1) if len(splits) > 1 else (1, n_jobs)
    folds = Parallel(outer, return_as="generator")(
        delayed(_run_split)(protocol, dataset, true, groups, split, inner) for split in splits
    )
    return protocol.result(with_progress(folds, len(splits), protocol.learner.name, "fold", shown=progress), truth)


def _run_split(protocol: Protocol, dataset: Dataset, true: np.ndarray, groups: Any, split: Any, n_jobs: int) -> Fold:
    train, test = split
    groups = None if groups is None else groups[train]
    return protocol.run(dataset.take(train), None, dataset.take(test), test, true[test], groups=groups, n_jobs=n_jobs)


def _splits(cv: Any, dataset: Dataset, groups: Any, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    if isinstance(cv, Integral):
        if groups is not None:
            raise ValueError("with groups, cv must be a splitter that keeps them together, such as GroupKFold")
        cv = BalancedKFold(check_integer("cv", cv, 2, dataset.n_samples, high_name="the number of rows"))
    if isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a splitter, a number of folds or a list of (training rows, test rows), got {cv!r}"
        )
    with seeded_globals(seed, Stream.FOLDS):
        if hasattr(cv, "split"):
            if getattr(cv, "random_state", 0) is None:
                cv = copy.copy(cv)
                cv.random_state = seed % 2**32
            cv = cv.split(dataset.X, dataset.Y, *(() if groups is None else (groups,)))
        splits = [_check_split(index, split, dataset.n_samples) for index, split in enumerate(cv)]
    if not splits:
        raise ValueError("cv gave no splits; an iterator of splits can be used only once")
    return splits


def _check_split(index: int, split: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    try:
        train, test = (np.arange(n_rows)[np.asarray(rows) if len(rows) else []] for rows in split)
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"split {index} of cv must be (training rows, test rows) of {n_rows} rows: {error}") from None
    for name, rows in (("training", train), ("test", test)):
        if rows.ndim != 1 or not len(rows):
            raise ValueError(f"split {index} of cv must have a list of {name} rows, got the shape {rows.shape}")
    if len(shared := np.intersect1d(train, test)):
        raise ValueError(f"split {index} of cv has row {shared[0]} among both its training and its test rows")
    return train, test
