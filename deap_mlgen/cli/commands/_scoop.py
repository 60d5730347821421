"""`deap-mlgen scoop`."""

import argparse
from typing import Any


def add_command(commands: Any) -> None:
    summary = "run a script as `python -m scoop` does on this machine, but with no port open to the network"
    parser = commands.add_parser("scoop", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("-n", "--n-jobs", type=int, default=-1, metavar="N", help="workers (default: every core)")
    parser.add_argument("script", metavar="SCRIPT", help="a Python file that uses scoop.futures")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's own arguments")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from ...workers import choose_workers, launch_script

    return launch_script(arguments.script, arguments.arguments, choose_workers(arguments.n_jobs).count)
