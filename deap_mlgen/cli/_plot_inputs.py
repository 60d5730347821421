"""The functions that turn the files of `deap-mlgen plot`, and its flags about them, into a picture's keywords."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .._common.checks import check_choice, check_integer
from .._common.files import check_path
from .._common.random import resolve_seed
from ..datasets import Dataset, read_dataset
from ._benchmark_command import read_learner
from ._flags import SPLITTING, flag_of, given
from ._generate_files import BENCHMARK, benchmark_file
from ._reading import reading_options
from ._setting_flags import import_function

Keywords = dict[str, Any]


def benchmark(arguments: Namespace) -> Keywords:
    return {"benchmark": arguments.file}


def probabilities(arguments: Namespace) -> Keywords:
    return {"benchmark": arguments.file, "learner": read_learner(arguments.learner)}


def regions(arguments: Namespace) -> Keywords:
    from ..plots import opened_benchmark

    found = opened_benchmark(arguments.file, "regions", list(map(import_function, arguments.shapes)))
    train, row = found.train, arguments.at_row
    return {
        "benchmark": found,
        "labels": _names_or_positions(arguments.labels, train.label_names),
        "features": _names_or_positions(arguments.features, train.feature_names),
        "at": None if row is None else train.X[[check_integer("--at-row", row, 0, train.n_samples - 1)]],
    }


def convergence(arguments: Namespace) -> Keywords:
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


def label_sets(arguments: Namespace) -> Keywords:
    from ..plots import opened

    options = reading_options(arguments)
    options.pop("split", None)  # the picture takes it
    data, original = opened(arguments.file, **options), opened(arguments.original, **options)
    if options and Dataset not in (type(data), type(original)):
        raise ValueError(f"{flag_of(min(options))} does not apply to a saved benchmark; leave it out")
    paths = arguments.original and [arguments.original, arguments.file]
    return {"data": data, "original": original, "names": arguments.names or paths}


def folds(arguments: Namespace) -> Keywords:
    from ..splitters import make_splitter

    dataset = read_dataset(benchmark_file("FILE", arguments.file), **reading_options(arguments))
    flags, seed = given(arguments, SPLITTING), resolve_seed(arguments.seed)
    methods = flags.pop("method", ("balanced", "random"))
    named = {method: make_splitter(method, **flags, random_state=seed) for method in methods}
    if arguments.seed is None:
        print(f"Seed {seed}.", file=sys.stderr)
    return {"data": dataset, "folds": named, "split": "train"}  # `read_dataset` has taken the split


def learners(arguments: Namespace) -> Keywords:
    first, second = arguments.learners or (None, None)
    return {"results": _scores(arguments), "first": first, "second": second}


def ranks(arguments: Namespace) -> Keywords:
    """An experiment's learners are tested as `compare` tests them, unless --pair-by says what makes a point."""
    from ..experiments import Results, compare_learners

    results = _scores(arguments)
    if not isinstance(results, Results) or arguments.pair_by:
        return {"results": results}
    found = compare_learners(results, **given(arguments, ("score", "higher_is_better", "missed")))
    return {
        "results": found.runs,
        "pair_by": "problem",
        "average_over": "dataset_id",
        "higher_is_better": found.higher_is_better,
    }


def ecdf(arguments: Namespace) -> Keywords:
    from ..experiments import compare_searches

    return {"runs": compare_searches(arguments.file)}


def experiment(arguments: Namespace) -> Keywords:
    from ..experiments import load_results

    return {"results": load_results(arguments.file)}


def _scores(arguments: Namespace) -> Any:
    import pandas as pd

    files = arguments.files
    results = _experiment_among(files)
    if results:
        return results
    if len(files) > 1 or not files[0].lower().endswith(".csv"):
        return _evaluations(files)
    try:  # only an empty cell is missing: a learner may be called "NA"
        return pd.read_csv(files[0], dtype={"learner": str}, keep_default_na=False, na_values=[""], low_memory=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"{files[0]} cannot be read as a table of results: {error}") from None


def _names_or_positions(words: list[str] | None, names: list[str]) -> list[int | str] | None:
    return words and [int(word) if word not in names and word.isdecimal() else word for word in words]


def _experiment_among(files: list[str]) -> Any:
    """Return the results of an experiment, if its folder is all that was given."""
    from ..experiments import load_results

    path = check_path("FILE", files[0])
    return load_results(path) if len(files) == 1 and path.is_dir() and not (path / BENCHMARK).exists() else None


def _evaluations(files: list[str]) -> dict[str, Any]:
    from ..plots import is_printed

    evaluations: dict[str, Any] = {}
    for file in files:
        try:
            found = json.loads(Path(file).read_bytes())
        except (OSError, ValueError) as error:
            raise ValueError(f"{file} is not JSON that `evaluate --json` printed: {error}") from None
        if not is_printed(found) or len(found["results"]) < 2:
            raise ValueError(f"{file} must be what `evaluate --learner A B --json` prints: each file is one dataset")
        if any(found["results"] == other["results"] for other in evaluations.values()):
            raise ValueError("two of the files hold the same results, and would count as two datasets")
        evaluations[file] = found
    return evaluations
