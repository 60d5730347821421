"""How like its original a twin is. As in the rest of the report, all is measured on finished matrices."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import measures
from ...measures import label_counts
from .._original import Original

_NEGLIGIBLE_ERROR = 0.005


def measure_likeness(Y: np.ndarray, original: Original) -> dict[str, Any]:
    """Return what a twin's report adds to the entry of one matrix."""
    if not len(Y):
        return dict.fromkeys(("n_labelsets", "max_ir", "scumble", "correlation_error", "independent_error"))
    max_ir, varies = measures.max_ir(Y), (original.frequencies > 0) & (original.frequencies < 1)
    # The correlation of two shuffled columns has the mean 0 and the variance 1 / (rows - 1).
    chance = np.outer(varies, varies) / (len(Y) - 1) if len(Y) > 1 else 0
    return {
        "n_labelsets": measures.n_labelsets(Y),
        "max_ir": None if math.isnan(max_ir) else max_ir,
        "scumble": measures.scumble(Y),
        "correlation_error": correlation_error(measures.label_correlations(Y), original.correlations),
        "independent_error": _root_of_mean(original.correlations**2 + chance),
    }


def correlation_error(first: np.ndarray, second: np.ndarray) -> float:
    """Return the root mean square difference between two matrices of label correlations."""
    return _root_of_mean((first - second) ** 2)


def special_labels(original: Original, names: list[str]) -> dict[str, Any]:
    """Return the original's constant labels, and each other label that repeats an earlier one, with that one."""
    constant, repeats = _special(original)
    return {
        "constant": [names[label] for label in constant],
        "repeated": {names[label]: names[original.same_as[label]] for label in repeats},
    }


def likeness_misses(clean: Mapping[str, np.ndarray], train: Mapping[str, Any], original: Original) -> list[str]:
    misses = []
    constant, repeats = _special(original)
    for split, Y in clean.items():
        if count := int(np.count_nonzero(label_counts(Y)[constant] != original.frequencies[constant] * len(Y))):
            misses.append(f"{count} of the original's constant labels are not so on {split}")
        if count := sum(not np.array_equal(Y[:, label], Y[:, original.same_as[label]]) for label in repeats):
            misses.append(f"{count} of the original's repeated labels are not so on {split}")
    error, independent = train["correlation_error"], train["independent_error"]
    if error >= independent and error > _NEGLIGIBLE_ERROR:
        misses.append(
            f"the correlation error on train is {error:.4f}, no better than independent labels' {independent:.4f}"
        )
    return misses


def _special(original: Original) -> tuple[np.ndarray, np.ndarray]:
    is_constant = np.isin(original.frequencies, (0, 1))
    is_repeat = original.same_as != np.arange(len(is_constant))
    return np.flatnonzero(is_constant), np.flatnonzero(is_repeat & ~is_constant)


def _root_of_mean(squares: np.ndarray) -> float:
    """Over all pairs of different labels; 0 if there is none."""
    n_labels = len(squares)
    return math.sqrt(np.triu(squares, 1).sum() / max(n_labels * (n_labels - 1) // 2, 1))
