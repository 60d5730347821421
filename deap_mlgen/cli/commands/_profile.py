"""`deap-mlgen profile`."""

import argparse
from pathlib import Path

from .._output import format_table
from .._workers import add_task_flags, executor_of, workers_of

SUMMARY = "run your learner or your search on a suite, and report where it is ahead of the stored baselines"
_OPTIONS = ("learner", "algorithm", "configure", "output", "name", "control", "score", "problems")
_WORKERS = ("n_jobs", "scoop", "hostfile", "task_timeout")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "learner", nargs="?", metavar="MODULE:LEARNER", help="an estimator, its class, or a function that makes it"
    )
    parser.add_argument("--algorithm", metavar="MODULE:FUNCTION", help="in place of a learner, a search algorithm")
    parser.add_argument("--configure", metavar="MODULE:FUNCTION", help="or a function that swaps a toolbox's operators")
    parser.add_argument("--output", required=True, metavar="DIR", help="for the report; a rerun does what is missing")
    parser.add_argument("--name", help="what the report calls it")
    parser.add_argument("--control", metavar="NAME", help="the baseline to test it against (default for a learner: br)")
    parser.add_argument("--score", metavar="NAME", help="what a learner is judged by (default: micro_f1)")
    parser.add_argument("--problems", metavar="PATTERN", help="run only these, as in 'p0[1-5]-*' or '*-base'")
    add_task_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import text_rows
    from ...suites import profile

    options = {name: getattr(arguments, name) for name in _OPTIONS + _WORKERS}
    workers_of(arguments)
    with executor_of(arguments) as executor:
        found = profile(**options, progress=True, executor=executor)
    paired = getattr(found, "paired", None)
    if paired:
        print(f"The difference from {paired.control} in {paired.score}:\n")
    print(format_table(text_rows(paired.verdicts if paired else found.summary)))
    print(f"\nThe report, with its figures and the text to cite, is {Path(arguments.output, 'report.md')}")
    return 0
