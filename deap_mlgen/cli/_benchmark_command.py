"""What `generate` and `twin` share: their flags, and the way from those to a folder."""

import argparse
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._files import check_path
from ..datasets import WRITE_FORMATS
from ..generator import Benchmark, Search
from ._generate_files import BENCHMARK, REPORT, output_files, possible_files, write_output
from ._generate_workers import generate_on_workers, generate_quietly
from ._output import check_output, warn
from ._reading import add_inputs_flags, read_inputs_file
from ._summary import summarise

_WORKERS: tuple[str, ...] = ("n_jobs", "scoop", "hostfile")
_DATA = {
    "n_features": (int, "the number of inputs"),
    "n_faces": (int, "the faces of each label's region; 1 is linear"),
    "n_train": (int, "training rows"),
    "n_validation": (int, "validation rows"),
    "n_test": (int, "test rows"),
    "noise": (float, "the chance that a training or validation label is flipped"),
    "conditional": (bool, "the second half of the labels reads the first half"),
    "allow_unlabeled": (bool, "whether a row may have no label"),
    "signed": (bool, "count correlations with their signs"),
    "n_hidden": (int, "further inputs that the labels depend on, and the data does not show"),
    "n_irrelevant": (int, "columns to add that are independent of the labels"),
    "n_redundant": (int, "columns to add that are weighted sums of relevant ones"),
}
_SEARCH = {
    "recipe": (str, "tuned (the default) or paper"),
    "population_size": (int, "the number of individuals"),
    "ngen": (int, "the most generations"),
    "cxpb": (float, "the chance of crossover"),
    "mutpb": (float, "the chance of mutation"),
    "n_elites": (int, "individuals that pass unchanged into the next generation"),
    "refine": (bool, "run the compiled local search"),
    "max_evals": (int, "a budget for evaluations and the local search's moves"),
    "gamma": (float, "the weight of the dependency in the paper's fitness"),
    "checkpoint": (str, "a file to save each generation in; a rerun resumes from it"),
}


def add_shared_flags(parser: argparse.ArgumentParser, function: Callable[..., Benchmark]) -> None:
    """Add a flag for each of the data settings that `function` has, then those of the search and the output."""
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    for name, meaning in (("n_train", "the original's"), ("n_validation", "--n-train"), ("n_test", "--n-train")):
        defaults[name] = meaning if defaults[name] is None else defaults[name]
    data = parser.add_argument_group("data")
    add_flags(
        data,
        {
            name: (kind, f"{text} (default: {defaults[name]})")
            for name, (kind, text) in _DATA.items()
            if name in defaults
        },
    )
    data.add_argument(
        "--inputs", metavar="FILE", help="label the rows of this file, split in the proportions of the three sizes"
    )
    data.add_argument("--seed", type=int, help="by default one is drawn, and reported")
    search = parser.add_argument_group("search", "The defaults are the recipe's.")
    add_flags(search, _SEARCH)
    search.add_argument(
        "--tolerance",
        nargs="+",
        metavar="T",
        help="two errors that count as on target (0.02 0.005), or 'none' never to stop early",
    )
    workers = parser.add_argument_group("workers", "They give the same result, and seldom sooner with these losses.")
    workers.add_argument("--n-jobs", type=int, metavar="N", help="local processes, or SCOOP's; -1 is every core")
    workers.add_argument(
        "--scoop", action="store_true", default=None, help="start SCOOP's workers; for trusted networks only"
    )
    workers.add_argument("--hostfile", metavar="FILE", help="start SCOOP's workers on hosts: 'node1 8' on each line")
    output = parser.add_argument_group("output")
    output.add_argument(
        "--output", required=True, metavar="DIR", help=f"the folder for the splits, {BENCHMARK} and {REPORT}"
    )
    output.add_argument("--format", choices=WRITE_FORMATS, default="csv", help="of the splits (default: csv)")
    output.add_argument("--force", action="store_true", help="replace an earlier run, whatever its format")
    output.add_argument("--json", action="store_true", help="print the report, and not the table")
    add_inputs_flags(parser)


def add_flags(group: Any, flags: dict[str, Any], required: bool = False) -> None:
    """Add flags that are None unless given, so that the defaults live in the functions alone."""
    for name, (kind, text) in flags.items():
        how = {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind, "required": required}
        group.add_argument(f"--{name.replace('_', '-')}", help=text, **how)


def make(
    function: Callable[..., Benchmark],
    targets: dict[str, Any],
    arguments: argparse.Namespace,
    also_read: Path | None = None,
) -> int:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    settings = {name: given[name] for name in _SEARCH if name in given}
    if "tolerance" in given:
        settings["tolerance"] = _parse_tolerance(given["tolerance"])
    search, folder = Search(**settings), check_path("--output", arguments.output)
    paths = output_files(folder, arguments.format, hidden=bool(arguments.n_hidden))
    check_output(paths, force=arguments.force)
    taken = {part for path in paths for part in (path.resolve(), *path.resolve().parents)}
    if arguments.checkpoint and Path(arguments.checkpoint).resolve() in taken:
        raise ValueError(f"--checkpoint {arguments.checkpoint} is a part of the output; give it a name of its own")
    for source in filter(None, (also_read, arguments.inputs)):
        if Path(source).is_file() and (Path(source).resolve() in taken or _is_earlier_output(Path(source), folder)):
            raise ValueError(f"{source} is read, and --output would replace it; choose another folder")
    request = targets | {name: given[name] for name in _DATA if name in given} | {"random_state": arguments.seed}
    request["X"] = read_inputs_file(arguments.inputs, arguments)
    if workers := {name: given[name] for name in _WORKERS if name in given}:
        benchmark = generate_on_workers(function, search, request, workers, folder, progress=sys.stderr.isatty())
    else:
        benchmark = generate_quietly(function, search, request, progress=sys.stderr.isatty())
    write_output(benchmark, folder, arguments.format, force=arguments.force)
    print(json.dumps(benchmark.report, indent=2) if arguments.json else summarise(benchmark, folder))
    for miss in benchmark.report["misses"]:
        warn(f"the search missed its target: {miss}")
    return 0 if benchmark.converged else 1


def _is_earlier_output(source: Path, folder: Path) -> bool:
    """The splits of an earlier run go with it, whatever their format."""
    files = {path.resolve() for path in possible_files(folder)}
    return (folder / BENCHMARK).exists() and source.resolve() in files


def _parse_tolerance(words: list[str]) -> tuple[float, float] | None:
    if [word.lower() for word in words] == ["none"]:
        return None
    try:
        cardinality, dependency = map(float, words)
    except ValueError:
        raise ValueError(
            f"--tolerance takes two numbers (cardinality, dependency) or 'none', got {' '.join(words)}"
        ) from None
    return cardinality, dependency
