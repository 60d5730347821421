"""`deap-mlgen experiment`."""

import argparse
import json
from collections import Counter
from typing import TYPE_CHECKING, Any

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
SUMMARY = "run a grid of datasets, searches and learners from a TOML file; a rerun does only what is missing"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help="a TOML file, in which every list is an axis of the grid")
    parser.add_argument("--output", metavar="DIR", help="the folder for results.csv and the stored results")
    parser.add_argument("--dry-run", action="store_true", help="check the spec and print the plan; write nothing")
    parser.add_argument("--json", action="store_true", help="print the plan or the summary as JSON")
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
        plan = _plan(experiment)
        print(json.dumps(plan, indent=2) if arguments.json else _plan_as_text(plan))
        return 0
    with executor_of(arguments) as executor:
        experiment.run(workers_of(arguments, executor), progress=True, task_timeout=arguments.task_timeout)
    for notice in experiment.closing_notices():
        warn(notice)
    summary = _summary(experiment)
    print(json.dumps(summary, indent=2) if arguments.json else _summary_as_text(summary))
    if experiment.failed:
        raise OSError(experiment.failure_message())
    return 0


def _plan(experiment: "Experiment") -> dict[str, Any]:
    own, missing = (Counter(task.kind for task in tasks) for tasks in (experiment.tasks, experiment.missing))
    return {
        "rows": len(experiment.plan.rows),
        "shard": list(experiment.shard),
        "tasks": {
            kind: {"total": own[kind], "stored": own[kind] - missing[kind], "to_do": missing[kind]}
            for kind in _KINDS
            if own[kind]
        },
    }


def _plan_as_text(plan: dict[str, Any]) -> str:
    header = ["tasks" if plan["shard"][1] == 1 else "tasks of this shard", "all", "stored", "to do"]
    rows = [[_KINDS[kind], *(f"{count:,}" for count in counts.values())] for kind, counts in plan["tasks"].items()]
    return f"{format_table([header, *rows])}\n\nresults.csv will have {plan['rows']:,} rows."


def _summary(experiment: "Experiment") -> dict[str, Any]:
    rows = {status: experiment.rows[status] for status in ("done", "failed", "pending")}
    return {
        "results": str(experiment.store.table),
        "complete": rows["done"] == len(experiment.plan.rows),
        "rows": rows,
        "missed_targets": experiment.count_misses(),
        "tasks": {
            "done": len(experiment.done),
            "failed": len(experiment.failed),
            "already_stored": len(experiment.tasks) - len(experiment.missing),
        },
    }


def _summary_as_text(summary: dict[str, Any]) -> str:
    tasks = "Tasks: {done:,} done, {failed:,} failed, {already_stored:,} already stored.".format(**summary["tasks"])
    rows = ", ".join(f"{count:,} {status}" for status, count in summary["rows"].items() if count)
    return f"{tasks}\n{summary['results']} is {'complete' if summary['complete'] else 'INCOMPLETE'}. Rows: {rows}."
