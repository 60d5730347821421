"""`deap-mlgen reproduce`."""

import argparse

from ..._common.claim import claiming
from ..._common.files import check_path
from .._workers import add_task_flags, executor_of, workers_of

SUMMARY = "rerun one of the two papers, or the worked operator study, and write its tables and figures"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", choices=("luaces", "charte", "operators"))
    parser.add_argument("--size", choices=("quick", "sample", "full"), default="quick", help="(default: quick)")
    parser.add_argument("--data", metavar="DIR", help="the folder of real datasets; absent ones are listed")
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder for specs, results and the report")
    parser.add_argument("--specs-only", action="store_true", help="only write the specs, for `experiment` to run")
    add_task_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import reproduce, write_specs

    if arguments.specs_only:
        with claiming(output := check_path("--output", arguments.output)):
            specs, _ = write_specs(arguments.study, output, arguments.size, arguments.data)
        print(*specs.values(), sep="\n")
        return 0
    names = ("size", "data", "n_jobs", "scoop", "hostfile", "task_timeout")
    options = {name: getattr(arguments, name) for name in names}
    workers_of(arguments)
    with executor_of(arguments) as executor:
        page = reproduce(arguments.study, arguments.output, **options, progress=True, executor=executor)
    print(f"{page.read_text(encoding='utf-8')}\nWritten to {page}")
    return 0
