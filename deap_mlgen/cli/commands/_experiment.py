"""`deap-mlgen experiment`."""

import argparse
import json
from collections import Counter
from typing import TYPE_CHECKING

from .._output import format_table, warn
from .._workers import add_task_flags, executor_of, workers_of

if TYPE_CHECKING:
    from ...experiments import Experiment

_KINDS = {
    "generate": "datasets to generate",
    "describe": "files to measure",
    "split": "splits to report on",
    "evaluate": "learners to evaluate",
}
_MOST_VALUES = 12

SUMMARY = "run a grid of datasets, searches and learners from a TOML file; a rerun does only what is missing"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help="a TOML file, in which every list is an axis of the grid")
    parser.add_argument("--output", metavar="DIR", help="the folder for results.csv and the stored results")
    parser.add_argument("--dry-run", action="store_true", help="check the spec and print the plan; write nothing")
    workers = add_task_flags(parser)
    workers.add_argument("--shard", metavar="I/N", help="do only part I of N, from 1; all parts fill one folder")


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import Experiment

    if arguments.output is None and not arguments.dry_run:
        raise ValueError("--output is required, unless this is a --dry-run")
    workers_of(arguments)
    experiment = Experiment(arguments.spec, arguments.output, arguments.shard)
    for notice in experiment.notices:
        warn(notice)
    if arguments.dry_run:
        _print_plan(experiment)
        return 0
    with executor_of(arguments) as executor:
        experiment.run(workers_of(arguments, executor), progress=True, task_timeout=arguments.task_timeout)
    for notice in experiment.closing_notices():
        warn(notice)
    _print_outcome(experiment)
    if experiment.failed:
        raise OSError(experiment.failure_message())
    return 0


def _print_plan(experiment: "Experiment") -> None:
    for name, values in experiment.spec.axes().items():
        words = [value if isinstance(value, str) else json.dumps(value) for value in values[:_MOST_VALUES]]
        if len(values) > _MOST_VALUES:
            words.append(f"... ({len(values):,} in all)")
        print(f"{name}: {', '.join(words)}")
    missing = Counter(task.kind for task in experiment.missing)
    rows = [["tasks" if experiment.shard[1] == 1 else "tasks of this shard", "all", "stored", "to do"]]
    counts = Counter(task.kind for task in experiment.tasks)
    for kind, title in _KINDS.items():
        if kind in counts:
            rows.append([title, *map("{:,}".format, (counts[kind], counts[kind] - missing[kind], missing[kind]))])
    print(f"\n{format_table(rows)}\n\nresults.csv will have {len(experiment.plan.rows):,} rows.")


def _print_outcome(experiment: "Experiment") -> None:
    n_stored = len(experiment.tasks) - len(experiment.missing)
    print(f"Tasks: {experiment.n_done:,} done, {len(experiment.failed):,} failed, {n_stored:,} already stored.")
    state = "complete" if experiment.rows.keys() == {"done"} else "INCOMPLETE"
    rows = ", ".join(f"{count:,} {status}" for status, count in sorted(experiment.rows.items()))
    print(f"{experiment.store.table} is {state}. Rows: {rows}.")
