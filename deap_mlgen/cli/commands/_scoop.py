"""`deap-mlgen scoop`."""

import argparse

SUMMARY = "run a script as `python -m scoop` does on this machine, but with no port open to the network"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--n-jobs", type=int, default=-1, metavar="N", help="workers (default: every core)")
    parser.add_argument("script", metavar="SCRIPT", help="a Python file that uses scoop.futures")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the script's own arguments")


def run(arguments: argparse.Namespace) -> int:
    from ...workers import choose_workers, launch_script

    return launch_script(arguments.script, arguments.arguments, choose_workers(arguments.n_jobs).count)
