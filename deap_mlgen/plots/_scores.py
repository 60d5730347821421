"""Evaluations, as the tidy table that an experiment would give."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._sources import is_experiment


def as_table(results: Any, learners: tuple[Any, Any] | None) -> tuple[Any, str, dict[str, bool]]:
    """Return a frame with a row for each point and learner, what a point is, and which way users' scores are better."""
    import pandas as pd

    table = results.table if is_experiment(results) else results
    if isinstance(table, pd.DataFrame):
        return table, "dataset", getattr(results, "higher_is_better", {}) if is_experiment(results) else {}
    several = _by_dataset(results)
    datasets = {name: _by_learner(each) for name, each in several.items()}
    learners = learners or tuple(dict.fromkeys(learner for each in datasets.values() for learner in each))
    compared = [entry for each in datasets.values() for learner, entry in each.items() if learner in learners]
    for rule in ("beta", "undefined", "truth"):
        if len(values := list(dict.fromkeys(entry.get(rule) for entry in compared))) > 1:
            raise ValueError(f"the results were scored with different values of {rule}: {values[0]} and {values[1]}")
    for name, each in several.items():
        _check_same_rows(name, each, learners)
    by_fold = len(datasets) == 1 and any(len(entry["folds"]) > 1 for entry in compared)
    rows = [
        {"dataset_id": number if by_fold else name, "learner": learner, **part["scores"]}
        for name, each in datasets.items()
        for learner, entry in each.items()
        for number, part in enumerate(entry["folds"] if by_fold else [entry])
    ]
    directions = {name: way for entry in compared for name, way in entry.get("higher_is_better", {}).items()}
    return pd.DataFrame(rows), "fold" if by_fold else "dataset", directions


def _by_dataset(results: Any) -> dict[Any, Mapping[Any, Any]]:
    from ..evaluation import Result

    if isinstance(results, list | tuple):
        results = dict(enumerate(results))
    elif isinstance(results, Mapping) and (is_printed(results) or any(isinstance(r, Result) for r in results.values())):
        results = {0: results}

    def is_evaluation(each: Any) -> bool:
        if not isinstance(each, Mapping) or not each:
            return False
        return is_printed(each) or all(isinstance(result, Result) for result in each.values())

    if not isinstance(results, Mapping) or not results or not all(map(is_evaluation, results.values())):
        raise ValueError(
            "results must be a pandas DataFrame, an experiment's load_results(folder), a dict with a Result for each "
            f"learner, or a list or a dict of those, one for each dataset; got {type(results).__name__}"
        )
    return dict(results)


def is_printed(evaluation: Any) -> bool:
    """Return whether this is what `deap-mlgen evaluate --json` prints."""
    entries = evaluation.get("results") if isinstance(evaluation, Mapping) else None
    keys = {"learner", "scores", "folds", "beta", "undefined"}
    return isinstance(entries, list) and all(isinstance(each, dict) and keys <= each.keys() for each in entries)


def _by_learner(evaluation: Mapping[Any, Any]) -> dict[Any, dict[str, Any]]:
    if is_printed(evaluation):
        return {entry["learner"]: entry for entry in evaluation["results"]}
    return {learner: result.to_dict() for learner, result in evaluation.items()}


def _check_same_rows(name: Any, evaluation: Mapping[Any, Any], learners: tuple[Any, ...]) -> None:
    """One command tests all its learners on the same rows, but separate calls need not have."""
    if is_printed(evaluation) or len(learners) != 2 or not all(learner in evaluation for learner in learners):
        return
    first, second = ([fold.test_rows for fold in evaluation[learner].folds] for learner in learners)
    if len(first) != len(second) or not all(map(np.array_equal, first, second)):
        raise ValueError(
            f"{learners[0]!r} and {learners[1]!r} were tested on different rows of dataset {name!r}; "
            "give both the same splitter, with a whole number as its random_state"
        )
