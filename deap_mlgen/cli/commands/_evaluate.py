"""`deap-mlgen evaluate`."""

import argparse
import json
import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._common.learners import NAMED_LEARNERS
from ..._common.random import resolve_seed
from ..._common.settings import number_or_name
from ...datasets import SPLITS, InputFile, read_dataset, read_together
from ...generator import Benchmark, reported_bounds
from .._benchmark_command import read_learner, read_score
from .._flags import SPLITTING, add_splitting_flags, flag_of, given
from .._generate_files import benchmark_file
from .._output import format_table
from .._reading import add_reading_flags, reading_options

if TYPE_CHECKING:
    from ...evaluation import Result

_LUACES = ["br", "brg", "ecc", "eccg"]  # the default learners for a benchmark
_CHARTE = ["br-tree", "lp", "mlknn"]  # and for a dataset
_PASSED_ON = ("beta", "undefined", "preprocess", "tune_by", "threshold", "n_jobs")

SUMMARY = "score learners on a saved benchmark, or by cross-validation on a dataset"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a saved benchmark, the folder that holds it, or a dataset")
    learners = parser.add_argument_group("learners")
    learners.add_argument(
        "--learner",
        "--learners",
        action="extend",
        nargs="+",
        metavar="NAME",
        help="; ".join(f"{name}: {learner.summary}" for name, learner in NAMED_LEARNERS.items())
        + f"; or module:function, which returns an estimator (default: {' '.join(_LUACES)} for a benchmark, "
        f"{' '.join(_CHARTE)} for a dataset)",
    )
    learners.add_argument(
        "--param-grid", default="null", metavar="JSON", help="settings to choose among, such as '{\"C\": [1, 10]}'"
    )
    learners.add_argument("--tune-by", metavar="SCORE", help="what chooses (default: micro_f1)")
    learners.add_argument(
        "--threshold",
        type=number_or_name,
        help="where to cut the probabilities: a number, cardinality or per_label (default: the learner's own rule)",
    )
    learners.add_argument(
        "--preprocess",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="impute, encode and scale the inputs, by the training rows (default: yes)",
    )
    add_splitting_flags(parser, "cross-validation", help="(default: balanced)")
    files = parser.add_argument_group("given splits", "In place of cross-validation; FILE is then the training set.")
    files.add_argument("--test", metavar="FILE", help="the rows to score on")
    files.add_argument("--validation", metavar="FILE", help="the rows to choose settings on")
    add_reading_flags(parser)
    output = parser.add_argument_group("scores and output")
    output.add_argument(
        "--scores",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="further scores: ranking for all of ours, names such as ranking_loss or ndcg_at_10, or module:function",
    )
    output.add_argument("--beta", type=float, default=1.0, help="the weight of recall in the F-beta scores")
    output.add_argument("--undefined", default="auto", metavar="RULE", help="for 0/0: auto, zero, skip or mulan")
    output.add_argument("--n-jobs", type=int, metavar="N", help="how many cores to use; -1 for all")
    output.add_argument("--json", action="store_true", help="print every fold's scores, and not the table")


def run(arguments: argparse.Namespace) -> int:
    from ...evaluation import check_protocol

    seed = resolve_seed(arguments.seed)
    evaluate, protocol, defaults = _protocol(arguments, seed)
    learners = {name: read_learner(name) for name in arguments.learner or defaults}
    options = given(arguments, _PASSED_ON)
    options.update(
        param_grid=_parse_grid(arguments.param_grid),
        random_state=seed,
        scores=list(map(read_score, arguments.scores)),
        progress=sys.stderr.isatty(),
    )
    for learner in learners.values():  # a mistake in the last must not cost the time of the others
        check_protocol(learner, **options)
    results = {}
    for name, learner in learners.items():
        results[name] = result = evaluate(learner, **options)
        print(f"{name}: micro-F1 {result.scores['micro_f1']:.4f} ({len(results)} of {len(learners)})", file=sys.stderr)
    protocol = " ".join([protocol, *_rules(result)])
    if arguments.json:
        entries = [result.to_dict() | {"learner": name} for name, result in results.items()]
        print(json.dumps({"file": arguments.file, "protocol": protocol, "seed": seed, "results": entries}, indent=2))
    else:
        print(f"{_table(results, result.bounds)}\n\n{protocol} Undefined scores: {result.undefined}. Seed {seed}.")
    return 0


def _protocol(arguments: argparse.Namespace, seed: int) -> tuple[Callable[..., "Result"], str, list[str]]:
    """Return the function that evaluates a learner, a sentence on what it does, and the default learners."""
    from ...evaluation import cross_validate, holdout
    from ...splitters import make_splitter

    path = benchmark_file("FILE", arguments.file)
    options = reading_options(arguments)
    splitting = given(arguments, SPLITTING)
    tested = Path(arguments.test or path)
    benchmark = Benchmark.load(tested) if InputFile(tested).is_benchmark else None
    truth = benchmark and _clean_labels(benchmark, options.get("split"))
    if arguments.test:
        if splitting:
            raise ValueError(f"--test gives the split, so {flag_of(min(splitting))} does not apply")
        splits = _read_splits(path, arguments.validation, tested, options)
        return partial(holdout, splits, truth=truth), f"Scored on {arguments.test}.", _CHARTE
    if arguments.validation:
        raise ValueError("--validation needs --test; cross-validation tunes on a part of each fold's training rows")
    is_whole = options.keys() <= {"format"}
    if benchmark and is_whole and not splitting:
        return partial(holdout, benchmark), _describe_holdout(benchmark), _LUACES
    cv = make_splitter(**splitting, random_state=seed)
    dataset = read_dataset(path, **options)
    protocol = f"Mean of {cv.get_n_splits()} {cv.method} splits" if cv.get_n_splits() > 1 else f"1 {cv.method} split"
    protocol += "." if dataset.groups is None else ", with each group kept whole."
    if benchmark and is_whole:
        return partial(cross_validate, benchmark, cv=cv), protocol, _CHARTE
    return partial(cross_validate, dataset, cv=cv, truth=truth), protocol, _CHARTE


def _read_splits(train: Path, validation: str | None, test: Path, options: dict[str, Any]) -> Any:
    paths = [train, Path(validation), test] if validation else [train, test]
    if len(set(map(Path.resolve, paths))) < len(paths):
        raise ValueError("FILE, --validation and --test must be different files")
    parts = read_together(paths, **options)
    return parts if validation else (parts[0], None, parts[1])


def _describe_holdout(benchmark: Benchmark) -> str:
    text = "Tuned on the validation set, scored on the test set."
    for name in reported_bounds(benchmark.report):
        error = benchmark.report["bounds"][name]["sampling_error"]
        text += f" The best possible {name} is an expectation, with a standard error of {error:.4f}."
    return text


def _rules(result: "Result") -> Iterator[str]:
    """Yield a sentence on each thing that was not done in the usual way."""
    if result.tune_by != "micro_f1":
        yield f"Settings chosen by {result.tune_by}."
    if result.threshold is not None:
        yield f"Threshold: {result.threshold}."
    if result.regret:
        yield "A regret is how far the expected score is behind the best possible one."
    if "violations" in result.scores:
        yield "Violations include exclusive groups only if a whole benchmark is scored."
    if result.truth:
        yield "Scored against the labels before noise."
    for name, holds in (result.unused_inputs or {}).items():
        yield f"The input {name!r} holds {holds}, and is not used."


def _clean_labels(benchmark: Benchmark, split: str | None) -> NDArray[np.integer] | None:
    """Return them for the rows that `read_dataset` gives, one split's or all in order, if noise has changed any."""
    names = [split] if split else SPLITS
    if all(np.array_equal(benchmark.clean[name], getattr(benchmark, name).Y) for name in names):
        return None
    return np.vstack([benchmark.clean[name] for name in names])


def _parse_grid(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"--param-grid must be JSON, such as '{{\"C\": [1, 10]}}', got {text!r}: {error}") from None


def _table(results: dict[str, "Result"], bounds: dict[str, float] | None) -> str:
    columns = {name: _column(result) for name, result in results.items()}
    if bounds:
        columns["best possible"] = _figures(bounds)
    titles = dict.fromkeys(chain(*columns.values()))
    rows = [[title, *(column.get(title, "") for column in columns.values())] for title in titles]
    return format_table([["", *columns], *rows])


def _column(result: "Result") -> dict[str, str]:
    cells = _figures(
        {name: value for name, value in result.scores.items() if result.beta != 1 or not name.endswith("fbeta")}
    )
    cells |= _figures({f"{name}_regret": value for name, value in (result.regret or {}).items()})
    cells["seconds"] = f"{result.fit_seconds + result.predict_seconds:.2f}"
    if result.folds[0].n_imputed:
        cells["inputs imputed"] = str(result.folds[0].n_imputed)
    return cells | {f"chosen {name}": str(value) for name, value in result.params.items()}


def _figures(scores: dict[str, float]) -> dict[str, str]:
    return {name: "-" if math.isnan(value) else f"{value:.4f}" for name, value in scores.items()}
