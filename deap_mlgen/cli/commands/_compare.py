"""`deap-mlgen compare`."""

import argparse
import json
from typing import Any

from ..._files import check_path
from .._output import check_output, format_table


def add_command(commands: Any) -> None:
    summary = "compare an experiment's operators or recipes, on equal budgets and paired seeds"
    parser = commands.add_parser("compare", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("folder", metavar="DIR", help="the output of `experiment`")
    parser.add_argument("--control", metavar="SEARCH", help="test the others against this one (default: all pairs)")
    parser.add_argument("--alpha", type=float, default=0.05, help="the level of the tests (default: 0.05)")
    parser.add_argument("--output", metavar="DIR", help="a folder for the tables and the convergence curves")
    parser.add_argument("--force", action="store_true", help="replace a report that is there")
    parser.add_argument("--json", action="store_true", help="print JSON, and not the tables")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from ...experiments import Report, add_comparison, compare_searches, rounded

    comparison = compare_searches(arguments.folder, control=arguments.control, alpha=arguments.alpha)
    if arguments.output is not None:
        folder, report = check_path("--output", arguments.output), Report("An operator study")
        add_comparison(report, comparison)
        check_output(report.paths(folder), force=arguments.force)
        report.write(folder)
    tables = {"summary": comparison.summary, "tests": comparison.tests}
    if arguments.json:
        rows = {
            name: table.astype(object).where(table.notna(), None).to_dict("records") for name, table in tables.items()
        }
        print(json.dumps({"budget": comparison.budget, **rows}, indent=2))
    else:
        texts = [format_table([list(table), *rounded(table).to_numpy().tolist()]) for table in tables.values()]
        print(f"A budget of {comparison.budget:,} evaluations.", *texts, sep="\n\n")
    return 0
