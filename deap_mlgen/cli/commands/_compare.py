"""`deap-mlgen compare`."""

import argparse
import json

from ..._common.files import check_path
from .._flags import given
from .._output import check_output, format_table

SUMMARY = "compare an experiment's learners or searches, and write the tables and figures of a paper"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the output of `experiment`")
    parser.add_argument(
        "--of",
        choices=("learners", "searches"),
        help="(default: searches if there are several with a max_evals, and otherwise learners)",
    )
    parser.add_argument("--score", metavar="NAME", help="the column that learners are judged by (default: micro_f1)")
    parser.add_argument("--better", choices=("higher", "lower"), help="for a score of your own that does not say")
    parser.add_argument(
        "--missed",
        choices=("drop", "keep"),
        help="leave out datasets that missed their targets, or take them as they are",
    )
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="take only these rows; repeat it for more columns, or for more values of one",
    )
    parser.add_argument("--control", metavar="NAME", help="test the others against this one (default: all pairs)")
    parser.add_argument("--alpha", type=float, default=0.05, help="the level of the tests (default: 0.05)")
    parser.add_argument("--output", metavar="DIR", help="a folder for the report, as Markdown, LaTeX, CSV, PNG and PDF")
    parser.add_argument("--force", action="store_true", help="replace a report that is there")
    parser.add_argument("--json", action="store_true", help="print JSON, and not the tables")


def run(arguments: argparse.Namespace) -> int:
    from ...experiments import FolderComparison

    judging = given(arguments, ("score", "missed"))
    if arguments.better:
        judging["higher_is_better"] = arguments.better == "higher"
    comparison = FolderComparison(
        arguments.folder, arguments.of, arguments.where, judging, control=arguments.control, alpha=arguments.alpha
    )
    if arguments.output is not None:
        folder = check_path("--output", arguments.output)
        report = comparison.report()
        check_output(report.paths(folder), force=arguments.force)
        report.write(folder)
    if arguments.json:
        print(json.dumps(comparison.as_json(), indent=2))
    else:
        print("\n".join(comparison.lines), *map(format_table, comparison.tables()), sep="\n\n")
    return 0
