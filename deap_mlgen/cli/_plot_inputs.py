"""The functions that turn the files of `deap-mlgen plot`, and its flags about them, into a picture's keywords."""

import json
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._common.checks import check_choice, check_integer
from .._common.files import check_path
from .._common.random import resolve_seed
from ..datasets import Dataset, read_dataset
from ._benchmark_command import read_learner
from ._flags import SPLITTING, flag_of, given
from ._generate_files import BENCHMARK, benchmark_file
from ._output import warn
from ._reading import reading_options
from ._setting_flags import import_function
from ._split_files import FORMAT, FORMAT_VERSION, RECORD


def benchmark(arguments: Namespace) -> dict[str, Any]:
    return {"benchmark": arguments.file}


def probabilities(arguments: Namespace) -> dict[str, Any]:
    return {"benchmark": arguments.file, "learner": read_learner(arguments.learner)}


def regions(arguments: Namespace) -> dict[str, Any]:
    from ..plots import opened_benchmark

    found = opened_benchmark(arguments.file, "regions", list(map(import_function, arguments.shapes)))
    X = found.train.X
    row = arguments.at_row
    return {"benchmark": found, "at": None if row is None else X[[check_integer("--at-row", row, 0, X.shape[0] - 1)]]}


def convergence(arguments: Namespace) -> dict[str, Any]:
    files = arguments.files
    results = _experiment_among(files)
    if arguments.searches:
        if results is None or "search" not in results.table:
            raise ValueError("--searches applies only to the folder of an experiment that has searches")
        searches = results.table["search"]
        for name in arguments.searches:
            check_choice("--searches", name, searches.dropna().unique())
        results.table = results.table[searches.isin(arguments.searches)]
    return {"searches": results or (files[0] if len(files) == 1 else {file: file for file in files})}


def label_sets(arguments: Namespace) -> dict[str, Any]:
    from ..plots import opened

    options = reading_options(arguments)
    options.pop("split", None)  # the picture takes it
    data = opened(arguments.file, **options)
    original = opened(arguments.original, **options)
    if options and Dataset not in (type(data), type(original)):
        raise ValueError(f"{flag_of(min(options))} does not apply to a saved benchmark; leave it out")
    paths = arguments.original and [arguments.original, arguments.file]
    return {"data": data, "original": original, "names": arguments.names or paths}


def folds(arguments: Namespace) -> dict[str, Any]:
    from ..splitters import make_splitter

    dataset = read_dataset(benchmark_file("FILE", arguments.file), **reading_options(arguments))
    flags = given(arguments, (*SPLITTING, "seed"))
    if arguments.folds is not None:
        if flags:
            raise ValueError(f"--folds gives the folds, so {flag_of(min(flags))} does not apply")
        named = _recorded_folds(check_path("--folds", arguments.folds) / RECORD, dataset)
    else:
        methods = flags.pop("method", ("balanced", "random"))
        seed = resolve_seed(flags.pop("seed", None))
        named = {method: make_splitter(method, **flags, random_state=seed) for method in methods}
        if arguments.seed is None:
            print(f"Seed {seed}.", file=sys.stderr)
    return {"data": dataset, "folds": named, "split": "train"}  # `read_dataset` has taken the split


def learners(arguments: Namespace) -> dict[str, Any]:
    first, second = arguments.learners or (None, None)
    return {"results": _scores(arguments), "first": first, "second": second}


def ranks(arguments: Namespace) -> dict[str, Any]:
    """An experiment's learners are tested as `compare` tests them, unless the flags say what competes on what."""
    from ..evaluation import settle_misses
    from ..experiments import Results, compare_learners

    results = _scores(arguments)
    if not isinstance(results, Results) or arguments.pair_by or arguments.compare != "learner":
        return {"results": results}
    found = compare_learners(results, **given(arguments, ("score", "higher_is_better", "missed")))
    for note in settle_misses(results.table, arguments.missed)[1]:
        warn(note)
    return {
        "results": found.runs,
        "pair_by": "problem",
        "average_over": "dataset_id",
        "higher_is_better": found.higher_is_better,
    }


def ecdf(arguments: Namespace) -> dict[str, Any]:
    from ..experiments import compare_searches

    return {"runs": compare_searches(arguments.file)}


def experiment(arguments: Namespace) -> dict[str, Any]:
    from ..experiments import load_results

    return {"results": load_results(arguments.file)}


def _scores(arguments: Namespace) -> Any:
    import pandas as pd

    files = arguments.files
    compare = arguments.compare
    results = _experiment_among(files)
    if results:
        if compare in results.table:  # the flag's names are text, whatever the column holds
            results.table[compare] = results.table[compare].convert_dtypes().astype(object).map(str, na_action="ignore")
        return results
    if len(files) > 1 or not files[0].lower().endswith(".csv"):
        return _evaluations(files)
    try:  # only an empty cell is missing: a learner may be called "NA"
        return pd.read_csv(files[0], dtype={compare: str}, keep_default_na=False, na_values=[""], low_memory=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"{files[0]} cannot be read as a table of results: {error}") from None


def _experiment_among(files: list[str]) -> Any:
    """Return the results of an experiment, if its folder is all that was given."""
    from ..experiments import load_results

    path = check_path("FILE", files[0])
    return load_results(path) if len(files) == 1 and path.is_dir() and not (path / BENCHMARK).exists() else None


def _evaluations(files: list[str]) -> dict[str, Any]:
    from ..plots import is_printed

    evaluations: dict[str, Any] = {}
    for file in files:
        found = _read_json(Path(file), "what `evaluate --json` prints")
        if not is_printed(found) or len(found["results"]) < 2:
            raise ValueError(f"{file} must be what `evaluate --learner A B --json` prints: each file is one dataset")
        if any(found["results"] == other["results"] for other in evaluations.values()):
            raise ValueError("two of the files hold the same results, and would count as two datasets")
        evaluations[file] = found
    return evaluations


def _recorded_folds(path: Path, dataset: Dataset) -> dict[str, Any]:
    from ..splitters import fold_report

    record = _read_json(path, "what `split` writes")
    with suppress(KeyError, TypeError):
        if record["format"] == FORMAT and record["format_version"] <= FORMAT_VERSION:
            tests = [split["test_rows"] for split in record["splits"]]
            report = record["report"]
            key = "label_distribution_error"
            is_same_size = report["n_samples"] == dataset.n_samples
            if not is_same_size or abs(fold_report(dataset.Y, tests)[key] - report[key]) > 1e-12:
                raise ValueError(f"{path} divides {record['source']}, whose labels are not those that FILE has now")
            return {record["settings"]["method"]: tests}
    raise ValueError(f"{path} was not written by `split`, or by a later release of it")


def _read_json(path: Path, expected: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ValueError(f"{path} should be {expected}, and is not JSON that can be read: {error}") from None
