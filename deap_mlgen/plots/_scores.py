"""Evaluations, as the tidy table that an experiment would give."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ._sources import is_experiment


def as_table(
    results: Any, learners: tuple[Any, Any] | None, score: str, higher_is_better: bool | None, missed: str | None
) -> tuple[pd.DataFrame, str, bool | None]:
    """Return a frame with a row for each point and learner, what a point is, and the score's direction if known."""
    from ..evaluation import settle_misses

    if isinstance(results, pd.DataFrame):
        table, point, directions = results, "dataset", {}
    elif is_experiment(results):
        table, point, directions = results.table, "dataset", results.higher_is_better
    else:
        table, point, directions = _from_evaluations(results, learners)
    table, notes = settle_misses(table, missed)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return table, point, directions.get(score) if higher_is_better is None else higher_is_better


def _from_evaluations(results: Any, learners: tuple[Any, Any] | None) -> tuple[pd.DataFrame, str, dict[str, bool]]:
    if isinstance(results, list | tuple):
        results = dict(enumerate(results))
    elif _is_evaluation(results):
        results = {0: results}
    if not isinstance(results, Mapping) or not results or not all(map(_is_evaluation, results.values())):
        raise ValueError(
            "results must be a pandas DataFrame, an experiment's load_results(folder), a dict with a Result for each "
            f"learner, or a list or a dict of those, one for each dataset; got {type(results).__name__}"
        )
    entries = [entry | {"dataset_id": name} for name, each in results.items() for entry in _entries(each)]
    compared = [entry for entry in entries if not learners or entry["learner"] in learners]
    for rule in ("beta", "undefined", "truth"):
        values = {entry.get(rule) for entry in compared}
        if len(values) > 1:
            raise ValueError(f"the results were scored with different values of {rule}: {sorted(values, key=str)}")
    # One command tests all its learners on the same rows, but separate calls need not have.
    if len({(entry["dataset_id"], entry.get("test_rows")) for entry in compared}) > len(results):
        raise ValueError(
            "the learners were tested on different rows; give all the same splitter, with a fixed random_state"
        )
    by_fold = len(results) == 1 and any(len(entry["folds"]) > 1 for entry in compared)
    rows = [
        {"dataset_id": number if by_fold else entry["dataset_id"], "learner": entry["learner"], **part["scores"]}
        for entry in entries
        for number, part in enumerate(entry["folds"] if by_fold else [entry])
    ]
    directions = {name: way for entry in compared for name, way in entry.get("higher_is_better", {}).items()}
    return pd.DataFrame(rows), "fold" if by_fold else "dataset", directions


def _is_evaluation(each: object) -> bool:
    from ..evaluation import Result

    return is_printed(each) or (isinstance(each, Mapping) and set(map(type, each.values())) == {Result})


def is_printed(evaluation: Any) -> bool:
    """Return whether this is what `deap-mlgen evaluate --json` prints."""
    entries = evaluation.get("results") if isinstance(evaluation, Mapping) else None
    keys = {"learner", "scores", "folds", "beta", "undefined"}
    return isinstance(entries, list) and all(isinstance(each, dict) and keys <= each.keys() for each in entries)


def _entries(evaluation: Mapping[Any, Any]) -> list[dict[str, Any]]:
    """Return each learner's result on one dataset, as it is printed."""
    if is_printed(evaluation):
        return evaluation["results"]
    return [
        result.to_dict() | {"learner": learner, "test_rows": tuple(tuple(fold.test_rows) for fold in result.folds)}
        for learner, result in evaluation.items()
    ]
