"""The functions that turn the files of `deap-mlgen plot`, and its flags about them, into a picture's keywords."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .._common.checks import check_integer
from .._common.files import check_path
from .._common.random import resolve_seed
from ..datasets import Dataset, read_dataset
from ..generator import Benchmark
from ._generate_files import BENCHMARK
from ._reading import reading_options
from ._split_files import FORMAT, FORMAT_VERSION, RECORD

Keywords = dict[str, Any]


def regions(arguments: Namespace) -> Keywords:
    from ..plots import opened_benchmark

    benchmark = opened_benchmark(arguments.file, "regions")
    train, row = benchmark.train, arguments.at_row
    return {
        "benchmark": benchmark,
        "labels": _names_or_positions(arguments.labels, train.label_names),
        "features": _names_or_positions(arguments.features, train.feature_names),
        "at": None if row is None else train.X[[check_integer("--at-row", row, 0, train.n_samples - 1)]],
    }


def duel(arguments: Namespace) -> Keywords:
    return {"benchmark": arguments.file}


def convergence(arguments: Namespace) -> Keywords:
    if (results := _experiment_among(arguments.files)) is not None:
        if arguments.searches:
            known = list(results.table.get("search", ()))
            if unknown := [name for name in arguments.searches if name not in known]:
                names = ", ".join(dict.fromkeys(repr(name) for name in known if isinstance(name, str))) or "none"
                raise ValueError(f"the experiment has no search {unknown[0]!r}; it has {names}")
            results.table = results.table[results.table["search"].isin(arguments.searches)]
        return {"searches": results}
    if arguments.searches:
        raise ValueError("--searches applies to an experiment's folder only")
    files = arguments.files
    return {"searches": files[0] if len(files) == 1 else {file: file for file in files}}


def label_sets(arguments: Namespace) -> Keywords:
    from ..plots import opened

    options = reading_options(arguments)
    split = options.pop("split", None)
    data, original = (opened(file, **options) for file in (arguments.file, arguments.original))
    if options and not any(isinstance(each, Dataset) for each in (data, original)):
        raise ValueError(f"--{next(iter(options)).replace('_', '-')} does not apply to a saved benchmark; leave it out")
    if split is not None and not isinstance(data, Benchmark):
        raise ValueError(f"--split applies to a saved benchmark only, and {arguments.file} is a dataset")
    keywords = {"data": data, "original": original, "split": split or "train"}
    if arguments.names or original is not None:
        paths = [Path(file or "") for file in (arguments.original, arguments.file)]
        keywords["names"] = arguments.names or [path.name if paths[0].name != paths[1].name else path for path in paths]
    return keywords


def folds(arguments: Namespace) -> Keywords:
    from ..splitters import make_splitter

    path = check_path("FILE", arguments.file)
    dataset = read_dataset(path / BENCHMARK if path.is_dir() else path, **reading_options(arguments))
    flags = ("n_splits", "n_repeats", "test_size", "method", "seed")
    given = {name: value for name in flags if (value := getattr(arguments, name)) is not None}
    if arguments.folds is not None:
        if given:
            raise ValueError(f"--folds gives the folds, so --{next(iter(given)).replace('_', '-')} does not apply")
        return {"data": dataset, "folds": _recorded_folds(check_path("--folds", arguments.folds), dataset, path)}
    methods, seed = given.pop("method", ("balanced", "random")), resolve_seed(given.pop("seed", None))
    splitters = {method: make_splitter(method, **given, random_state=seed) for method in methods}
    if arguments.seed is None:
        print(f"Seed {seed}.", file=sys.stderr)
    return {"data": dataset, "folds": splitters}


def learners(arguments: Namespace) -> Keywords:
    first, second = arguments.learners or (None, None)
    return scores(arguments) | {"first": first, "second": second}


def ecdf(arguments: Namespace) -> Keywords:
    from ..experiments import compare_searches

    return {"runs": compare_searches(arguments.file)}


def experiment(arguments: Namespace) -> Keywords:
    from ..experiments import load_results

    return {"results": load_results(arguments.file)}


def scores(arguments: Namespace) -> Keywords:
    found = _experiment_among(arguments.files)
    results = _results(arguments.files, arguments.compare) if found is None else found.table
    if arguments.compare in getattr(results, "columns", ()):  # the flag's names are text, whatever the column holds
        results[arguments.compare] = results[arguments.compare].map(_as_typed, na_action="ignore")
    return {"results": results if found is None else found}


def _as_typed(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _names_or_positions(words: list[str] | None, names: list[str]) -> list[int | str] | None:
    return [int(word) if word not in names and word.isdecimal() else word for word in words] if words else None


def _experiment_among(files: list[str]) -> Any:
    """Return the results in the folder among `files` that holds no single benchmark, if there is one."""
    from ..experiments import load_results

    folders = [file for file in files if check_path("FILE", file).is_dir() and not Path(file, BENCHMARK).exists()]
    if folders and len(files) > 1:
        raise ValueError(f"{folders[0]} holds no {BENCHMARK}; if it is an experiment's folder, draw it alone")
    return load_results(folders[0]) if folders else None


def _results(files: list[str], compare: str) -> Any:
    import pandas as pd

    from ..plots import is_printed

    if len(files) == 1 and files[0].lower().endswith(".csv"):
        try:  # only an empty cell is missing: a learner may be called "NA"
            return pd.read_csv(files[0], dtype={compare: str}, keep_default_na=False, na_values=[""], low_memory=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"{files[0]} cannot be read as a table of results: {error}") from None
    if len({Path(file).resolve() for file in files}) < len(files):
        raise ValueError("a FILE is given twice, and would count as two datasets")
    evaluations = {file: _read_json(Path(file), "what `evaluate --json` prints") for file in files}
    for file, evaluation in evaluations.items():
        if not is_printed(evaluation):
            raise ValueError(f"{file} is not what `evaluate --json` prints")
    if len({json.dumps(evaluation["results"]) for evaluation in evaluations.values()}) < len(files):
        raise ValueError("two of the files hold the same results, and would count as two datasets")
    for file, evaluation in evaluations.items():
        if len(evaluation["results"]) < 2:
            raise ValueError(f"each file is one dataset, and {file} has one learner; run `evaluate --learner A B`")
    return evaluations


def _recorded_folds(folder: Path, dataset: Dataset, source: Path) -> dict[str, Any]:
    from ..splitters import fold_report

    path = folder / RECORD if folder.is_dir() else folder
    record = _read_json(path, f"the {RECORD} that `split` writes")
    try:
        if record["format"] != FORMAT or record["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{path} was not written by `split`, or by a later release of it")
        tests, report = [split["test_rows"] for split in record["splits"]], record["report"]
        errors = [fold["label_distribution_error"] for fold in report["folds"]]
        same = (report["n_samples"], record["label_names"]) == (dataset.n_samples, dataset.label_names)
        if not same or any(
            abs(fold["label_distribution_error"] - error) > 1e-9
            for fold, error in zip(fold_report(dataset.Y, tests)["folds"], errors, strict=True)
        ):
            raise ValueError(f"{path} divides {record['source']}, whose labels are not those that {source} has now")
        return {record["settings"]["method"]: tests}
    except (KeyError, TypeError):
        raise ValueError(f"{path} is not the {RECORD} that `split` writes") from None


def _read_json(path: Path, expected: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"{path} should be {expected}, and cannot be read: {error.strerror}") from None
    except ValueError:
        raise ValueError(f"{path} should be {expected}, and is not JSON") from None
