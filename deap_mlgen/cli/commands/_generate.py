"""`deap-mlgen generate`."""

import argparse
from typing import Any

from ...generator import generate
from .._benchmark_command import add_flags, add_shared_flags, make

_TARGETS = {
    "n_labels": (int, "the number of labels"),
    "cardinality": (float, "the mean number of labels on a row"),
    "dependency": (float, "the mean correlation of label pairs, weighted by their common rows"),
}
_IMBALANCE = {"mean_ir": (float, "the imbalance of the training labels; 1 makes them even")}


def add_command(commands: Any) -> None:
    summary = "make training, validation and test sets with a given cardinality and dependency"
    parser = commands.add_parser("generate", help=summary, description=f"{summary.capitalize()}.")
    targets = parser.add_argument_group("targets")
    add_flags(targets, _TARGETS, required=True)
    add_flags(targets, _IMBALANCE)
    targets.add_argument(
        "--frequencies",
        nargs="+",
        type=numbers,
        metavar="F",
        help="in place of --mean-ir, each label's share of the rows; they sum to the cardinality",
    )
    add_shared_flags(parser, generate)
    parser.set_defaults(run=_run)


def numbers(text: str) -> list[float]:
    """Parse one number, or several between commas. argparse shows this function's name when it fails."""
    return [float(word) for word in text.removesuffix(",").split(",")]


def _run(arguments: argparse.Namespace) -> int:
    targets = {name: getattr(arguments, name) for name in (*_TARGETS, *_IMBALANCE)}
    if arguments.frequencies is not None:
        targets["frequencies"] = [frequency for word in arguments.frequencies for frequency in word]
    return make(generate, targets, arguments)
