"""What `generate`, `twin` and `duel` share: their flags, and the way from those to a folder."""

import argparse
import json
import pkgutil
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .._common.files import check_path
from .._common.settings import Setting, number_or_name
from ..datasets import WRITE_FORMATS
from ..evolution import Target
from ..generator import SEARCH_SETTINGS, Search, TargetMissedWarning
from ._generate_files import BENCHMARK, REPORT, output_files, possible_files, write_output
from ._output import check_output, warn
from ._reading import add_inputs_flags, read_inputs_file
from ._setting_flags import add_setting_flags, import_function, read_setting_flags
from ._summary import summarise
from ._workers import add_worker_flags, asks_for_workers

_SEARCH_DEFAULTS = (
    "The defaults are the recipe's. A search that trains learners has defaults of its own and only the tuned recipe, "
    "and its --max-evals counts scorings."
)


def add_shared_flags(
    parser: argparse.ArgumentParser, settings: Mapping[str, Setting], one_word: Sequence[str] = (), inputs: bool = True
) -> None:
    """Add a flag for each of the command's settings, then those of the search and the output."""
    data = parser.add_argument_group("data")
    add_setting_flags(data, settings, one_word)
    data.add_argument(
        "--target",
        nargs=3,
        action="append",
        metavar=("MEASURE", "VALUE", "TOLERANCE"),
        help="a further target, such as n_labelsets 120 6; MEASURE may be module:function, and the flag repeated",
    )
    if inputs:
        meaning = "label the rows of this file, split in the proportions of the three sizes"
        data.add_argument("--inputs", metavar="FILE", help=meaning)
    data.add_argument("--seed", type=int, help="by default one is drawn, and reported")
    add_setting_flags(parser.add_argument_group("search", _SEARCH_DEFAULTS), SEARCH_SETTINGS)
    add_worker_flags(parser)
    output = parser.add_argument_group("output")
    output.add_argument(
        "--output", required=True, metavar="DIR", help=f"the folder for the splits, {BENCHMARK} and {REPORT}"
    )
    output.add_argument("--format", choices=WRITE_FORMATS, default="csv", help="of the splits (default: csv)")
    output.add_argument("--force", action="store_true", help="replace an earlier run, whatever its format")
    output.add_argument("--json", action="store_true", help="print the report, and not the table")
    if inputs:
        add_inputs_flags(parser)


def make(
    maker: str,
    request: dict[str, Any],
    arguments: argparse.Namespace,
    also_read: Path | None = None,
) -> int:
    """Run the function `maker`, which is given as module:name since it may be slow to import. Write its benchmark."""
    search = Search(**read_setting_flags(arguments, SEARCH_SETTINGS))
    folder = check_path("--output", arguments.output)
    paths = output_files(
        folder, arguments.format, hidden=bool(arguments.n_hidden or getattr(arguments, "uncertainty", None))
    )
    check_output(paths, force=arguments.force)
    taken = {part for path in paths for part in (path.resolve(), *path.resolve().parents)}
    if arguments.checkpoint and Path(arguments.checkpoint).resolve() in taken:
        raise ValueError(f"--checkpoint {arguments.checkpoint} is a part of the output; give it a name of its own")
    for source in filter(None, (also_read, vars(arguments).get("inputs"))):
        if Path(source).is_file() and (Path(source).resolve() in taken or _is_earlier_output(Path(source), folder)):
            raise ValueError(f"{source} is read, and --output would replace it; choose another folder")
    if arguments.target:
        request["targets"] = [*(_target(*words) for words in arguments.target), *request.get("targets", ())]
    if "inputs" in arguments and (X := read_inputs_file(arguments.inputs, arguments)) is not None:
        request["X"] = X
    with ExitStack() as stack:
        if asks_for_workers(arguments):
            from ..workers import choose_workers

            workers = choose_workers(arguments.n_jobs, scoop=arguments.scoop, hostfile=arguments.hostfile)
            # Other hosts do not see this one's temporary folder.
            executor = stack.enter_context(workers.start(folder if arguments.hostfile else None))
            search = search.replace(map=executor.ordered_map)
        with warnings.catch_warnings(action="ignore", category=TargetMissedWarning):  # it is worded below
            function = pkgutil.resolve_name(maker)
            benchmark = function(**request, search=search, random_state=arguments.seed, progress=sys.stderr.isatty())
    write_output(benchmark, folder, arguments.format, force=arguments.force)
    print(json.dumps(benchmark.report, indent=2) if arguments.json else summarise(benchmark, folder))
    for miss in benchmark.report["misses"]:
        warn(f"the search missed its target: {miss}")
    return 0 if benchmark.converged else 1


def read_learner(word: str) -> Any:
    return import_function(word)() if ":" in word else word


def read_score(word: str) -> Any:
    return {word.rpartition(":")[2]: import_function(word)} if ":" in word else word


def _is_earlier_output(source: Path, folder: Path) -> bool:
    """The splits of an earlier run go with it, whatever their format."""
    files = {path.resolve() for path in possible_files(folder)}
    return (folder / BENCHMARK).exists() and source.resolve() in files


def _target(measure: str, *numbers: str) -> Target:
    value, tolerance = map(number_or_name, numbers)  # `Target` refuses what is no number
    return Target(import_function(measure) if ":" in measure else measure, value, tolerance)  # type: ignore[arg-type]
