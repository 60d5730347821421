"""`deap-mlgen generate`."""

import argparse
from typing import Any

from ...generator import SETTINGS, generate
from .._benchmark_command import add_shared_flags, make
from .._setting_flags import read_setting_flags


def add_command(commands: Any) -> None:
    summary = "make training, validation and test sets with a given cardinality and dependency"
    parser = commands.add_parser("generate", help=summary, description=f"{summary.capitalize()}.")
    add_shared_flags(parser, SETTINGS)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    return make(generate, read_setting_flags(arguments, SETTINGS), arguments)
