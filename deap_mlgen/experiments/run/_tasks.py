"""The work of each kind of task."""

import gc
import hashlib
import importlib
import warnings
from functools import cache
from typing import Any

from ... import measures
from ..._common.clock import untimed, working_seconds
from ..._common.collector import collecting_rarely
from ..._common.matrices import is_sparse
from ...datasets import Dataset
from ...generator import Benchmark, Search, TargetMissedWarning, generate
from ..spec._data_files import is_benchmark, read_file
from ..spec._grid import Values
from ..spec._learners import load_evaluation
from ..spec._plan import DESCRIBE, GENERATE, SPLIT, Task
from ..spec._problems import load_maker
from ..spec._searches import load_search
from ..spec._suites import load_problem
from ..store._details import bound_columns, describe_benchmark
from ..store._folder import Store

Outcome = tuple[Values, Values]  # the columns of results.csv, and the details
_FOLD_TOTALS = ("size_error", "label_distribution_error", "empty_pairs", "unavoidable_empty_pairs", "problem_cases")
_TIMES = ("fit_seconds", "predict_seconds")


class UnstoredError(Exception):
    """The output folder cannot be written, which is no fault of the task."""


def compute(task: Task, store: Store, earlier_digest: str | None) -> Outcome:
    if task.kind == GENERATE:
        return _generate(task, store, earlier_digest)
    if task.kind == DESCRIBE:
        return measures.describe(_read(task)), {}
    return _split(task) if task.kind == SPLIT else _evaluate(task, store)


def _generate(task: Task, store: Store, earlier_digest: str | None) -> Outcome:
    search = load_search(task.method or {})
    _warm_up("tuned" if search.refine else "paper")
    with warnings.catch_warnings(action="ignore"):  # they were shown when the spec was checked
        make = load_maker(task.data)
    start = working_seconds()
    with warnings.catch_warnings(action="ignore", category=TargetMissedWarning):  # the run ends with their count
        benchmark = make(search=search, random_state=task.seed)
    seconds = working_seconds() - start
    digest = _digest_of_rows(benchmark)
    if earlier_digest not in (None, digest):
        raise ValueError(
            "the dataset's file has gone, and making it again gives other rows than its stored results were made on; "
            "restore the file, or use a new output folder"
        )
    try:
        benchmark.save(store.dataset(task.id))
    except OSError as error:
        raise UnstoredError(error) from None
    columns, details = describe_benchmark(benchmark)
    return columns | {"generate_seconds": round(seconds, 6)}, details | {"digest": digest}


def _digest_of_rows(benchmark: Benchmark) -> str:
    digest = hashlib.sha256()
    for dataset in (benchmark.train, benchmark.validation, benchmark.test):
        X = dataset.X
        for array in (X.indptr, X.indices, X.data, dataset.Y) if is_sparse(X) else (X, dataset.Y):
            digest.update(array.tobytes())
    return digest.hexdigest()


def _read(task: Task) -> Dataset:
    with warnings.catch_warnings(action="ignore"):  # they were shown when the file was checked
        return read_file(task.data)


def _splitter(task: Task) -> Any:
    return _package("splitters").make_splitter(**task.method or {}, random_state=task.seed)


def _split(task: Task) -> Outcome:
    dataset = _read(task)
    report = _package("splitters").fold_report(dataset.Y, _splitter(task), dataset.groups)
    return {name: report[name] for name in _FOLD_TOTALS}, {"fold_report": report["folds"]}


def _evaluate(task: Task, store: Store) -> Outcome:
    evaluation = _package("evaluation")
    keywords = load_evaluation(task.evaluation or {}) | {"random_state": task.seed}
    data = _data_to_learn(task, store)
    with warnings.catch_warnings(action="ignore", category=evaluation.MissingScoreWarning):  # stored, and given once
        warnings.filterwarnings("ignore", "these inputs are not used")  # said when the file was checked
        if task.method and not task.needs:
            evaluated = evaluation.cross_validate(data, cv=_splitter(task), **keywords)
        else:
            evaluated = evaluation.holdout(data, **keywords)
    result = evaluated.to_dict()
    columns = result["scores"] | bound_columns(result.get("bounds"))
    columns |= {f"{score}_regret": value for score, value in result.get("regret", {}).items()}
    columns |= {"params": result["params"] or None}
    columns |= {name: round(result[name], 6) for name in _TIMES}
    folds = [
        {"n_test": fold["n_test"], **fold["scores"], **{name: fold[name] for name in ("params", *_TIMES)}}
        for fold in result["folds"]
    ]
    messages = sorted({message for fold in evaluated.folds for message in fold.warnings})
    return columns, {"folds": folds, "warnings": messages, "higher_is_better": evaluated.higher_is_better}


def _data_to_learn(task: Task, store: Store) -> Benchmark | Dataset:
    if "suite" in task.data:
        return load_problem(**task.data)
    if task.needs is None:
        return Benchmark.load(task.data["path"]) if is_benchmark(task.data) else _read(task)
    try:
        return Benchmark.load(store.dataset(task.needs))
    except ValueError as error:
        raise ValueError(f"{error}; delete it, and the next run makes it again") from None


@cache
def _warm_up(recipe: str) -> None:
    """Keep compiling and loading out of the first search's time."""
    with collecting_rarely(), untimed(), warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        search = Search(recipe, population_size=4, ngen=1)
        generate(
            2,
            cardinality=1,
            dependency=0.3,
            n_train=20,
            n_validation=0,
            n_test=0,
            fit="splits",
            search=search,
            random_state=0,
        )
        gc.freeze()


@cache
def _package(name: str) -> Any:
    """Import one of our packages off the clock. The garbage collector would slow that, and then walk it for ever."""
    with collecting_rarely(), untimed():
        package = importlib.import_module(f"deap_mlgen.{name}")
        gc.freeze()
    return package
