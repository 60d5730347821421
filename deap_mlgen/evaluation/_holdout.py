"""The protocol of Luaces et al.: fit on train, choose on validation, score on test."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._common.checks import check_flag
from ..datasets import SPLITS, Dataset
from ..generator import Benchmark
from ._data import check_dataset, check_truth
from ._protocol import check_jobs, check_protocol
from ._result import Result


def holdout(
    benchmark: Benchmark | tuple[Any, Any, Any],
    learner: Any,
    *,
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
    """Fit each setting on the training rows, keep the first with the best validation score, and score it on test.

    Args:
        benchmark: a `Benchmark`, or the datasets `(train, validation, test)`; `validation` may be None. Each is a
            `Dataset`, or a pair `(X, Y)` of arrays, sparse matrices or data frames.
        learner: one of `LEARNERS`, or any estimator that takes a matrix of labels.
        param_grid: as in `GridSearchCV`. For the SVMs, its `C` or `gamma` takes the place of the paper's.
        n_jobs: how many cores to use, or -1 for all. It does not change the scores.
        random_state: seeds the chains' orders, and any `random_state` of the estimator that is None.
        beta, undefined: as in `score`.
        preprocess: impute, encode and scale the inputs, by the training rows. False passes them on as they are.
        progress: show a progress bar on standard error.
        scores: further scores: names as in `score_ranking` (with any K), "ranking" for all of its scores, a dict of
            your own by name, or a list of any of those. Your own is a `function(Y_true, probabilities)` or a `Score`.
        tune_by: the name of the score that chooses among the settings.
        threshold: a label is predicted above this probability; None leaves it to the learner. "cardinality" chooses the
            cut that gives the validation rows the training cardinality, and "per_label" each label's best for its F1.
            With no validation rows, a third of the training rows serve.
        truth: the test labels to score against, or "clean" for a benchmark's before noise. The learner never sees them.

    Raises:
        ValueError: for an unknown learner, splits that do not match, or tuning with no validation rows.

    Warns:
        MissingScoreWarning: if a score needs probabilities or margins that the learner lacks. It is then NaN.
    """
    protocol = check_protocol(
        learner, param_grid, random_state, beta, undefined, preprocess, scores, tune_by, threshold
    )
    n_jobs, progress = check_jobs(n_jobs), check_flag("progress", progress)
    train, validation, test = _check_splits(benchmark)
    if isinstance(benchmark, Benchmark) and isinstance(truth, str) and truth == "clean":
        true = benchmark.clean["test"]
    else:
        true = check_truth(truth, test, "the test set")
    if validation is None and protocol.tunes:
        raise ValueError(
            f"there are no validation rows to choose among the {len(protocol.learner.candidates)} settings of "
            f"{protocol.learner.name}: give a validation set (n_validation), or a param_grid with one value each"
        )
    fold = protocol.run(train, validation, test, np.arange(test.n_samples), true, n_jobs=n_jobs, progress=progress)
    result = protocol.result([fold], truth)
    if isinstance(benchmark, Benchmark) and np.array_equal(true, test.Y):
        return replace(result, bounds=benchmark.bounds)
    return result


def _check_splits(benchmark: Any) -> tuple[Dataset, Dataset | None, Dataset]:
    if isinstance(benchmark, Benchmark):
        benchmark = [getattr(benchmark, split) for split in SPLITS]
    if not isinstance(benchmark, tuple | list) or len(benchmark) != len(SPLITS):
        one = isinstance(benchmark, Dataset) or (isinstance(benchmark, tuple) and len(benchmark) == 2)
        hint = "; for one dataset, use cross_validate" if one else ""
        raise ValueError(
            f"benchmark must be a Benchmark or the datasets (train, validation, test), got {benchmark!r:.80}{hint}"
        )
    sets: dict[str, Dataset] = {}
    for split, given in zip(SPLITS, benchmark, strict=True):
        if split != "validation" or given is not None:
            dataset = check_dataset(f"the {split} set", given)
            _check_same_columns(split, dataset, train := sets.get("train", dataset))
            if dataset.n_samples:
                sets[split] = _recoded(dataset, train)
            elif split != "validation":
                raise ValueError(f"the {split} set has no rows")
    return sets["train"], sets.get("validation"), sets["test"]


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
