"""`deap-mlgen evaluate`."""

import argparse
import json
import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._common.files import check_path
from ..._common.learners import NAMED_LEARNERS
from ..._common.random import resolve_seed
from ..._common.settings import number_or_name
from ...datasets import SPLITS, Source, format_by_name, read_dataset, read_together
from ...generator import Benchmark
from .._benchmark_command import read_learner, read_score
from .._generate_files import BENCHMARK
from .._output import format_table
from .._reading import add_reading_flags, reading_options
from .._sizes import share_or_rows

if TYPE_CHECKING:
    from ...evaluation import Result

_LUACES, _CHARTE = (
    tuple(name for name, learner in NAMED_LEARNERS.items() if learner.default_for == data)
    for data in ("benchmark", "dataset")
)
_SPLITTING = ("n_splits", "n_repeats", "test_size", "method")


def add_command(commands: Any) -> None:
    summary = "score learners on a saved benchmark, or by cross-validation on a dataset"
    parser = commands.add_parser("evaluate", help=summary, description=f"{summary.capitalize()}.")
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
    learners.add_argument("--param-grid", metavar="JSON", help="settings to choose among, such as '{\"C\": [1, 10]}'")
    learners.add_argument("--tune-by", default="micro_f1", metavar="SCORE", help="what chooses (default: micro_f1)")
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
    folds = parser.add_argument_group("cross-validation", "The folds are those of `split` with the same flags.")
    folds.add_argument("--n-splits", "--cv", type=int, metavar="N", help="the number of folds (default: 10)")
    folds.add_argument("--n-repeats", type=int, metavar="N", help="how many times to split (default: 1)")
    folds.add_argument(
        "--test-size", type=share_or_rows, metavar="SIZE", help="one hold-out of this share or number of rows"
    )
    folds.add_argument("--method", help="balanced (the default), stratified or random")
    given = parser.add_argument_group("given splits", "In place of cross-validation; FILE is then the training set.")
    given.add_argument("--test", metavar="FILE", help="the rows to score on")
    given.add_argument("--validation", metavar="FILE", help="the rows to choose settings on")
    add_reading_flags(parser)
    output = parser.add_argument_group("scores and output")
    output.add_argument(
        "--scores",
        action="extend",
        nargs="+",
        metavar="NAME",
        help="further scores: ranking for all of ours, names such as ranking_loss or ndcg_at_10, or module:function",
    )
    output.add_argument("--truth", choices=["clean"], help="score against a benchmark's labels before noise")
    output.add_argument("--beta", type=float, default=1.0, help="the weight of recall in the F-beta scores")
    output.add_argument("--undefined", default="auto", metavar="RULE", help="for 0/0: auto, zero, skip or mulan")
    output.add_argument("--seed", type=int, help="by default one is drawn, and reported")
    output.add_argument("--n-jobs", type=int, default=1, metavar="N", help="how many cores to use; -1 for all")
    output.add_argument("--json", action="store_true", help="print every fold's scores, and not the table")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from ...evaluation import check_protocol

    seed, grid = resolve_seed(arguments.seed), _parse_grid(arguments.param_grid)
    evaluate, protocol, defaults = _protocol(arguments, seed)
    learners = {name: read_learner(name) for name in arguments.learner or defaults}
    shared = {name: getattr(arguments, name) for name in ("beta", "undefined", "preprocess", "tune_by", "threshold")}
    shared["scores"] = [read_score(name) for name in arguments.scores or ()]
    for learner in learners.values():  # a mistake in the last must not cost the time of the others
        check_protocol(learner, grid, seed, **shared)
    protocol += "" if arguments.tune_by == "micro_f1" else f" Settings chosen by {arguments.tune_by}."
    protocol += "" if arguments.threshold is None else f" Threshold: {arguments.threshold}."
    protocol += " Scored against the labels before noise." if arguments.truth else ""
    shared |= {"n_jobs": arguments.n_jobs, "progress": sys.stderr.isatty()}
    results = {}
    for name, learner in learners.items():
        results[name] = result = evaluate(learner, param_grid=grid, random_state=seed, **shared)
        print(f"{name}: micro-F1 {result.scores['micro_f1']:.4f} ({len(results)} of {len(learners)})", file=sys.stderr)
    if arguments.json:
        entries = [result.to_dict() | {"learner": name} for name, result in results.items()]
        print(json.dumps({"file": arguments.file, "protocol": protocol, "seed": seed, "results": entries}, indent=2))
    else:
        print(f"{_table(results, arguments.beta)}\n\n{protocol} Undefined scores: {arguments.undefined}. Seed {seed}.")
    return 0


def _protocol(arguments: argparse.Namespace, seed: int) -> tuple[Callable[..., "Result"], str, tuple[str, ...]]:
    """Return the function that evaluates a learner, a sentence on what it does, and the default learners."""
    from ...evaluation import cross_validate, holdout
    from ...splitters import make_splitter

    path, options = check_path("FILE", arguments.file), reading_options(arguments)
    path = path / BENCHMARK if path.is_dir() else path
    splitting = {name: value for name in _SPLITTING if (value := getattr(arguments, name)) is not None}
    if arguments.truth and (arguments.test is not None or not _is_archive(path)):
        raise ValueError("--truth clean needs a saved benchmark as FILE, and no --test: only it keeps the clean labels")
    if arguments.test is not None:
        if splitting:
            raise ValueError(f"--test gives the split, so --{next(iter(splitting)).replace('_', '-')} does not apply")
        paths = [path, arguments.validation, arguments.test]
        if len({Path(each).resolve() for each in paths if each is not None}) < len(paths) - paths.count(None):
            raise ValueError("FILE, --validation and --test must be different files")
        parts = iter(read_together(filter(None, paths), **options))
        splits: Any = [next(parts) if each else None for each in paths]
        return partial(holdout, splits), f"Scored on {arguments.test}.", _CHARTE
    if arguments.validation is not None:
        raise ValueError(
            "--validation needs --test; cross-validation takes its validation rows from each training part"
        )
    if not splitting and options in ({}, {"format": "benchmark"}) and _is_archive(path):
        benchmark, protocol = Benchmark.load(path), "Tuned on the validation set, scored on the test set."
        if benchmark.bounds:
            errors = (
                f"{benchmark.report['bounds'][name]['sampling_error']:.4f} for {name}" for name in benchmark.bounds
            )
            protocol += f" The best possible is an expectation, with a standard error of {' and '.join(errors)}."
        return partial(holdout, benchmark, truth=arguments.truth), protocol, _LUACES
    cv = make_splitter(**splitting, random_state=seed)
    n_splits = cv.get_n_splits()
    protocol = f"{'Mean of ' * (n_splits > 1)}{n_splits} {arguments.method or 'balanced'} split{'s' * (n_splits > 1)}."
    dataset = read_dataset(path, **options)
    truth = _clean_labels(Benchmark.load(path), options.get("split")) if arguments.truth else None
    return partial(cross_validate, dataset, cv=cv, truth=truth), protocol, _CHARTE


def _clean_labels(benchmark: Benchmark, split: str | None) -> np.ndarray:
    """Return them for the rows that `read_dataset` gives: one split's, or all in order."""
    return np.vstack([benchmark.clean[name] for name in SPLITS if split in (None, name)])


def _is_archive(path: Path) -> bool:
    return Source(path, None).is_archive and format_by_name(path) != "xlsx"


def _parse_grid(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise ValueError(f"--param-grid must be JSON, such as '{{\"C\": [1, 10]}}', got {text!r}: {error}") from None


def _table(results: dict[str, "Result"], beta: float) -> str:
    scores = [result.scores for result in results.values()]
    bounds = next(iter(results.values())).bounds
    rows = [["", *results]]
    for name in scores[0]:
        if beta != 1 or not name.endswith("fbeta"):
            rows.append([name, *("-" if math.isnan(each[name]) else f"{each[name]:.4f}" for each in scores)])
    for name in dict.fromkeys(name for result in results.values() for name in result.params):
        rows.append([f"chosen {name}", *(str(result.params.get(name, "")) for result in results.values())])
    if any(fold.n_imputed for result in results.values() for fold in result.folds):
        rows.append(["inputs imputed", *(str(result.folds[0].n_imputed) for result in results.values())])
    rows.append(["seconds", *(f"{result.fit_seconds + result.predict_seconds:.2f}" for result in results.values())])
    if bounds:
        column = ["best possible", *(f"{bounds[row[0]]:.4f}" if row[0] in bounds else "" for row in rows[1:])]
        rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    return format_table(rows)
