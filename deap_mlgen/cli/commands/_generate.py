"""`deap-mlgen generate`."""

import argparse

from ..._common.settings import number_or_name
from ...generator import SETTINGS
from .._benchmark_command import add_shared_flags, make, read_learner
from .._setting_flags import read_setting_flags

SUMMARY = "make training, validation and test sets with a given cardinality and dependency"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_shared_flags(parser, SETTINGS)
    parser.add_argument(
        "--difficulty",
        nargs=2,
        metavar=("LEARNER", "VALUE"),
        help="a further target: the learner's micro-F1 on new rows, within 0.02",
    )


def run(arguments: argparse.Namespace) -> int:
    request = read_setting_flags(arguments, SETTINGS)
    if arguments.difficulty:
        from ...challenges import Difficulty

        learner, value = arguments.difficulty
        request["targets"] = [Difficulty(read_learner(learner), number_or_name(value))]  # type: ignore[arg-type]
    return make("deap_mlgen:generate", request, arguments)
