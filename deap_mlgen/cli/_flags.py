"""Flags that several commands must read alike."""

import argparse
from collections.abc import Container
from typing import Any

METHODS = ("balanced", "stratified", "random")
SPLITTING = ("n_splits", "n_repeats", "test_size", "method")


def given(arguments: argparse.Namespace, names: Container[str]) -> dict[str, Any]:
    """Return those of the flags that were given, so that the others keep the defaults of the function they go to."""
    return {name: value for name, value in vars(arguments).items() if name in names and value is not None}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_splitting_flags(parser: argparse.ArgumentParser, title: str, **method: Any) -> None:
    """Add the flags of `make_splitter`, and `--seed`. `method` are the keywords for `--method`."""
    group = parser.add_argument_group(title, "The same flags give the same folds in split, evaluate and plot.")
    group.add_argument("--method", choices=METHODS, **method)
    group.add_argument("--n-splits", "--cv", type=int, metavar="K", help="the number of folds (default: 10)")
    group.add_argument("--test-size", type=share_or_rows, metavar="SIZE", help="a hold-out: a share, or a row count")
    group.add_argument("--n-repeats", type=int, metavar="N", help="how often to split (default: 1)")
    group.add_argument("--seed", type=int, help="by default one is drawn, and reported")


def share_or_rows(text: str) -> float:
    """Parse `--test-size`. argparse shows this function's name when it fails."""
    return int(text) if text.strip().isdecimal() else float(text)
