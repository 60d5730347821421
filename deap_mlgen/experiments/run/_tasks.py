"""The work of each kind of task."""

import hashlib
import json
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ... import measures
from ..._common.clock import working_seconds
from ...datasets import SPLITS, Dataset
from ...generator import SETTINGS, Benchmark, Search, TargetMissedWarning, generate, twin
from ..spec._challenges import DIFFICULTY, challenge_columns
from ..spec._functions import with_functions
from ..spec._learners import build_learner, build_options, build_value
from ..spec._plan import DESCRIBE, EVALUATE, GENERATE, SPLIT, Task
from ..spec._problems import INPUTS, ORIGINAL, READERS
from ..spec._searches import build_search
from ..spec._vary import VARY
from ..store._details import curve_of, measure_columns, measures_of, target_error
from ..store._folder import Store
from ._loading import load_package, load_search

Outcome = tuple[dict[str, Any], dict[str, Any]]  # the columns of results.csv, and the details


class UnstoredError(Exception):
    """The output folder cannot be written, which is no fault of the task."""


def compute(task: Task, store: Store, earlier: str | None) -> Outcome:
    if task.kind == GENERATE:
        return _generate(task, store, earlier)
    return _evaluate(task, store) if task.kind == EVALUATE else _ON_FILES[task.kind](task)


def _generate(task: Task, store: Store, earlier: str | None) -> Outcome:
    search = build_search(task.method or {})
    load_search(search.refine)
    make = _bind(task.data)
    start = working_seconds()
    with warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        benchmark = make(search=search, random_state=task.seed)
    seconds = working_seconds() - start
    sets = [getattr(benchmark, split) for split in SPLITS]
    digest = hashlib.sha256()
    for dataset in sets:
        X = dataset.X
        for array in (X.indptr, X.indices, X.data, dataset.Y) if hasattr(X, "indptr") else (X, dataset.Y):
            digest.update(array.tobytes())
    if earlier not in (None, digest.hexdigest()):
        raise ValueError(
            "the dataset's file has gone, and making it again gives other rows than its stored results were made on; "
            "restore the file, or use a new output folder"
        )
    try:
        benchmark.save(store.dataset(task.id))
    except OSError as error:
        raise UnstoredError(error) from None
    report, curve = benchmark.report, curve_of(benchmark)
    columns = {
        **measure_columns(report),
        **_bound_columns(benchmark.bounds),
        **challenge_columns(report),
        "converged": benchmark.converged,
        "best_loss": curve[-1][-1],
        **{name: report["effort"][name] for name in ("generations", "evaluations", "moves")},
        "generate_seconds": round(seconds, 6),
    }
    return columns, {
        "digest": digest.hexdigest(),
        "measures": measures_of(report),
        "curve": curve,
        "target_error": target_error(report),
    }


def _bind(data: dict[str, Any]) -> Callable[..., Benchmark]:
    """Return the function that makes the benchmark, with the settings, and with the files read."""
    settings = with_functions({name: value for name, value in data.items() if name in SETTINGS})
    if INPUTS in data:
        settings["X"] = _read_once(INPUTS, json.dumps(data[INPUTS]))
    if "winner" in data:
        from ...challenges import duel

        learners = build_value([data["winner"], data["loser"]])
        return partial(duel, *learners, score=data.get("duel_score", "micro_f1"), **settings)
    if data.get(DIFFICULTY):
        from ...challenges import difficulty_twin

        return partial(difficulty_twin, _read_once(ORIGINAL, json.dumps(data[ORIGINAL])), **settings)
    if ORIGINAL in data:
        return partial(twin, _read_once(ORIGINAL, json.dumps(data[ORIGINAL])), **settings)
    return partial(_generate_and_vary, settings, data[VARY]) if VARY in data else partial(generate, **settings)


def _generate_and_vary(
    settings: dict[str, Any], changes: dict[str, Any], search: Search, random_state: int
) -> Benchmark:
    base = generate(**settings, search=search, random_state=random_state)
    return base.vary(**with_functions(changes), search=search, random_state=random_state)


def _bound_columns(bounds: dict[str, float] | None) -> dict[str, float]:
    return {f"{score}_bound": value for score, value in (bounds or {}).items()}


def _read(task: Task) -> Dataset:
    return _read_once(ORIGINAL, json.dumps(task.data))


@lru_cache(maxsize=len(READERS))
def _read_once(role: str, arguments: str) -> Dataset:
    with warnings.catch_warnings(action="ignore"):  # they were shown when the file was checked
        return READERS[role](**json.loads(arguments))


def _splitter(task: Task) -> Any:
    from ...splitters import make_splitter

    return make_splitter(**task.method or {}, random_state=task.seed)


def _describe(task: Task) -> Outcome:
    return measures.describe(_read(task)), {}


def _split(task: Task) -> Outcome:
    load_package("splitters")
    from ...splitters import fold_report

    report = fold_report(_read(task).Y, _splitter(task))
    names = ("size_error", "label_distribution_error", "empty_pairs", "unavoidable_empty_pairs", "problem_cases")
    return {name: report[name] for name in names}, {"fold_report": report["folds"]}


_ON_FILES = {DESCRIBE: _describe, SPLIT: _split}


def _evaluate(task: Task, store: Store) -> Outcome:
    load_package("evaluation")
    from ...evaluation import MissingScoreWarning, cross_validate, holdout

    settings = task.evaluation or {}
    learner, grid = build_learner(settings["learner"])
    options: dict[str, Any] = build_options(settings) | {"param_grid": grid, "random_state": task.seed}
    with warnings.catch_warnings(action="ignore", category=MissingScoreWarning):  # they are stored, and given once
        if task.needs is None and task.method is not None:
            evaluated = cross_validate(_read(task), learner, cv=_splitter(task), **options)
        else:
            evaluated = holdout(_load_benchmark(task, store), learner, **options)
    result = evaluated.to_dict()
    times = ("fit_seconds", "predict_seconds")
    columns = {
        **result["scores"],
        **_bound_columns(result.get("bounds")),
        "params": result["params"] or None,
        **{name: round(result[name], 6) for name in times},
    }
    folds = [
        {"n_test": fold["n_test"], **fold["scores"], **{name: fold[name] for name in ("params", *times)}}
        for fold in result["folds"]
    ]
    messages = [message for fold in evaluated.folds for message in fold.warnings]
    further = {"warnings": list(dict.fromkeys(messages)), "higher_is_better": evaluated.higher_is_better}
    return columns, {"folds": folds} | {name: value for name, value in further.items() if value}


def _load_benchmark(task: Task, store: Store) -> Benchmark:
    if task.needs is None:
        return Benchmark.load(task.data["path"])
    try:
        return Benchmark.load(store.dataset(task.needs))
    except ValueError as error:
        raise ValueError(f"{error}; delete it, and the next run makes it again") from None
