"""The protocol of Luaces et al.: fit on train, choose on validation, score on test."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..generator import Benchmark, reported_bounds
from ._data import check_splits, check_truth, exclusive_groups, unused_inputs, without_inputs
from ._protocol import check_protocol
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
        preprocess: impute, encode and scale the inputs, by the training rows. False skips those steps.
        progress: show a progress bar on standard error.
        scores: further scores: names as in `score_ranking` (with any K), "ranking" for all of its scores, a dict of
            your own by name, or a list of any of those. Your own is a `function(Y_true, probabilities)` or a `Score`.
        tune_by: the name of the score that chooses among the settings.
        threshold: a label is predicted above this probability; None leaves it to the learner. "cardinality" chooses the
            cut that gives the validation rows the training cardinality, and "per_label" each label's best for its F1.
            With no validation rows, a third of the training rows serve.
        truth: the test labels to score against, or "clean" for a benchmark's before noise. The learner never sees them.

    Raises:
        ValueError: for an unknown learner, splits that do not match, splits that share a group, no input but row
            numbers and free text, or tuning with no validation rows.

    Warns:
        MissingScoreWarning: if a score needs probabilities or margins that the learner lacks. It is then NaN.
        UserWarning: if inputs are left out, since they only number the rows or are free text.
    """
    protocol = check_protocol(
        learner, param_grid, random_state, beta, undefined, preprocess, scores, tune_by, threshold, n_jobs, progress
    )
    reported = {}
    if isinstance(benchmark, Benchmark):  # its labels are made from its inputs, whatever those look like
        sets = check_splits([benchmark.train, benchmark.validation, benchmark.test])
        unused = {}
        is_clean = isinstance(truth, str) and truth == "clean"
        true = check_truth(benchmark.clean["test"] if is_clean else truth, sets["test"], "the test set")
        if benchmark.hypothesis.is_uncertain and np.array_equal(true, benchmark.test.Y):
            protocol = replace(protocol, hypothesis=benchmark.hypothesis)
            reported = reported_bounds(benchmark.report)
    else:
        sets = check_splits(benchmark)
        true = check_truth(truth, sets["test"], "the test set")
        unused = unused_inputs(list(sets.values()), preprocess)
    protocol = protocol.under_rules(
        sets["test" if sets["test"].label_parents else "train"], exclusive_groups(benchmark)
    )
    if "validation" not in sets and protocol.tunes:
        raise ValueError(
            f"there are no validation rows to choose among the {len(protocol.learner.candidates)} settings of "
            f"{protocol.learner.name}: give a validation set (n_validation), or a param_grid with one value each"
        )
    sets = {split: without_inputs(dataset, unused) for split, dataset in sets.items()}
    fold = protocol.run(sets["train"], sets.get("validation"), sets["test"], np.arange(len(true)), true)
    result = protocol.result([fold], truth, unused, sets["test"].X)
    return replace(result, bounds=(result.bounds or {}) | reported or None)
