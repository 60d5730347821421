"""The ranges of the arguments that ask for targets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._common.checks import check_number
from ._target import Target


def check_measures(n_labels: int, cardinality: Any, dependency: Any, signed: bool) -> tuple[float | None, float | None]:
    return (
        None if cardinality is None else check_number("cardinality", cardinality, 0, n_labels, high_name="n_labels"),
        None if dependency is None else check_number("dependency", dependency, -1 if signed else 0, 1),
    )


def check_mean_ir(name: str, value: Any) -> float:
    try:
        return check_number(name, value, 1)
    except ValueError as error:
        raise ValueError(f"{error}; 1 is the MeanIR of labels with equal frequencies") from None


def check_further_targets(name: str, targets: Any) -> tuple[Target, ...]:
    listed = tuple(targets) if np.iterable(targets) and not isinstance(targets, str | Mapping) else (targets,)
    for each in listed:
        if not isinstance(each, Target):
            raise ValueError(f"{name} must be a list of Target(measure, value, tolerance), got {each!r:.80}")
    return listed


def check_tolerance(name: str, tolerance: Any) -> tuple[float, float]:
    try:
        cardinality, dependency = tolerance
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair of two numbers (cardinality, dependency), got {tolerance!r}") from None
    return (
        check_number("the cardinality's tolerance", cardinality, 0),
        check_number("the dependency's tolerance", dependency, 0),
    )
