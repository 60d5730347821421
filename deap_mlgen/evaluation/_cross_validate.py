"""The protocol of Charte et al.: cross-validation."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import starmap
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed

from .._common.checks import check_integer
from .._common.matrices import stack_rows
from .._common.random import seeded_globals
from ..datasets import SPLITS, Dataset, rebuilt
from ..generator import Benchmark
from ..splitters import BalancedKFold
from ._data import check_dataset, check_groups_apart, check_truth, exclusive_groups, unused_inputs, without_inputs
from ._protocol import Protocol, check_protocol
from ._result import Fold, Result


def cross_validate(
    dataset: Dataset | Benchmark | tuple[Any, Any],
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
        dataset: a `Dataset`, or a pair `(X, Y)` of arrays, sparse matrices or data frames. A `Benchmark` gives the rows
            of its three splits in turn, and is scored against its labels before any noise.
        cv: a splitter, a list of (training rows, test rows), or a number of `BalancedKFold` folds. A splitter with no
            seed of its own takes `random_state`.
        groups: each row's group; by default the dataset's own. No group is divided between training and test rows, or
            between training and validation rows.
        truth: labels for every row to score against, such as `benchmark.clean["train"]`. The learner never sees them.

    Raises:
        ValueError: for an unknown learner, or a split that is empty or has a row or a group on both sides.
    """
    protocol = check_protocol(
        learner, param_grid, random_state, beta, undefined, preprocess, scores, tune_by, threshold, n_jobs, progress
    )
    exclusive = exclusive_groups(dataset)
    if isinstance(dataset, Benchmark):
        hypothesis = dataset.hypothesis
        dataset, true, truth = _pooled(dataset, truth)
        if hypothesis.is_uncertain and isinstance(truth, str | None):
            protocol = replace(protocol, hypothesis=hypothesis)
        unused = {}
    else:
        dataset = check_dataset("dataset", dataset)
        true = check_truth(truth, dataset, "dataset")
        unused = unused_inputs([dataset], preprocess)
    protocol = protocol.under_rules(dataset, exclusive)
    if groups is not None:
        dataset = rebuilt(dataset, groups=groups)
    splits = _splits(cv, dataset, protocol.seed)
    dataset = without_inputs(dataset, unused)
    # A single split spreads its own work over the cores.
    outer, inner = (protocol.n_jobs, 1) if len(splits) > 1 else (1, protocol.n_jobs)
    one_split = delayed(partial(_run_split, replace(protocol, n_jobs=inner, progress=False), dataset, true))
    folds = Parallel(outer, return_as="generator")(starmap(one_split, splits))
    return protocol.result(protocol.shown(folds, len(splits), "fold"), truth, unused, dataset.X)


def _pooled(benchmark: Benchmark, truth: Any) -> tuple[Dataset, NDArray[np.int32], Any]:
    """Return all of a benchmark's rows, the labels to score against, and what the result says of those."""
    parts = [getattr(benchmark, split) for split in SPLITS]
    dataset = rebuilt(
        benchmark.train, X=stack_rows([part.X for part in parts]), Y=np.vstack([part.Y for part in parts])
    )
    if truth is None or (isinstance(truth, str) and truth == "clean"):
        clean = np.vstack([benchmark.clean[split] for split in SPLITS])
        return dataset, clean, truth if np.array_equal(clean, dataset.Y) else "clean"
    return dataset, check_truth(truth, dataset, "dataset"), truth


def _run_split(
    protocol: Protocol, dataset: Dataset, true: NDArray[np.int32], train: NDArray[np.int64], test: NDArray[np.int64]
) -> Fold:
    return protocol.run(dataset.take(train), None, dataset.take(test), test, true[test])


def _splits(cv: Any, dataset: Dataset, seed: int) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    if isinstance(cv, Integral):
        cv = BalancedKFold(check_integer("cv", cv, 2, dataset.n_samples, high_name="the number of rows"))
    if isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a splitter, a number of folds or a list of (training rows, test rows), got {cv!r}"
        )
    with seeded_globals(seed, "folds"):
        if hasattr(cv, "split"):
            if getattr(cv, "random_state", 0) is None:
                cv = copy.copy(cv)
                cv.random_state = seed % 2**32
            cv = cv.split(dataset.X, dataset.Y, *([] if dataset.groups is None else [dataset.groups]))
        splits = [_check_split(f"split {index} of cv", split, dataset) for index, split in enumerate(cv)]
    if not splits:
        raise ValueError("cv gave no splits; an iterator of splits can be used only once")
    return splits


def _check_split(name: str, split: Any, dataset: Dataset) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    try:
        train, test = (np.arange(dataset.n_samples)[np.asarray(rows) if len(rows) else []] for rows in split)
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{name} must be (training rows, test rows) of {dataset.n_samples} rows: {error}") from None
    for part, rows in (("training", train), ("test", test)):
        if rows.ndim != 1 or not len(rows):
            raise ValueError(f"{name} must have a list of {part} rows, got the shape {rows.shape}")
    shared = np.intersect1d(train, test)
    if len(shared):
        raise ValueError(f"{name} has row {shared[0]} among both its training and its test rows")
    if dataset.groups is not None:
        check_groups_apart(dataset.groups[train], dataset.groups[test], f"the two parts of {name}")
    return train, test
