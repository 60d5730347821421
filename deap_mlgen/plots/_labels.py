"""The labels of a dataset, a benchmark or a matrix, and those of the original that they are set beside."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._common.checks import check_choice
from ..datasets import SPLITS, Dataset
from ..generator import Benchmark
from ..measures import label_correlations, label_counts, label_matrix
from ._sources import opened
from ._text import counted

_ROWS = {"train": "training row", "validation": "validation row", "test": "test row"}


class Labels(NamedTuple):
    names: list[str]
    frequencies: np.ndarray
    correlations: Callable[[], np.ndarray]  # on demand: a square matrix of many labels is large
    n_rows: int
    rows: str  # such as "400 training rows"
    is_twin: bool = False


def matrix_and_names(data: Any, argument: str, split: str = "train") -> tuple[Any, list[str]]:
    check_choice("split", split, SPLITS)
    data = opened(data)
    if isinstance(data, Benchmark):
        data, argument = getattr(data, split), f"the {split} split"
    elif split != "train" and argument == "data":
        raise ValueError(f"split={split!r} applies to a Benchmark only, got {type(data).__name__}")
    if isinstance(data, Dataset):
        return label_matrix(data.Y, argument), data.label_names
    matrix = label_matrix(data, argument)
    columns = list(getattr(data, "columns", range(matrix.shape[1])))
    return matrix, _unnamed(len(columns)) if columns == list(range(len(columns))) else list(map(str, columns))


def labels_to_draw(data: Any, original: Any, split: str) -> list[Labels]:
    """Return the labels of `data`, after those of its original if it has one or is given one, in one order."""
    data, original = opened(data), opened(original)
    own = _measure(data, "data", split)
    if original is not None:
        return _line_up(_measure(original, "original", split), own)
    if not isinstance(data, Benchmark) or (correlations := data.original_correlations) is None:
        return [own]
    entry = data.report["original"]
    frequencies, n_rows = np.array(entry["label_frequencies"]), entry["n_rows"]
    return [Labels(own.names, frequencies, lambda: correlations, n_rows, counted(n_rows, "row")), own]


def noise_of(data: Any, split: str) -> str:
    """Return words for the noise in a benchmark's split, or none."""
    rate = data.report.get("settings", {}).get("noise") if isinstance(data, Benchmark) and split != "test" else 0
    return "" if not rate else f"{100 * rate:g}% noise" if isinstance(rate, int | float) else "noise"


def check_two_names(names: Any, sets: list[Labels]) -> Sequence[str]:
    if names is None:
        return "original", "twin" if sets[-1].is_twin else "data"
    if not isinstance(names, tuple | list) or len(names) != 2:
        raise ValueError(f"names must be two texts, the original's and then the other's, got {names!r}")
    return names


def _measure(data: Any, argument: str, split: str) -> Labels:
    matrix, names = matrix_and_names(data, argument, split)
    n_rows = matrix.shape[0]
    rows = counted(n_rows, _ROWS[split] if isinstance(data, Benchmark) else "row")
    rows += f" with {noise}" if (noise := noise_of(data, split)) else ""
    is_twin = isinstance(data, Benchmark) and data.original_correlations is not None
    return Labels(names, label_counts(matrix) / n_rows, lambda: label_correlations(matrix), n_rows, rows, is_twin)


def _line_up(original: Labels, own: Labels) -> list[Labels]:
    """Pair the labels by name, or by position if either side has no names of its own."""
    count = len(own.names)
    if len(original.names) != count:
        raise ValueError(f"data and original must have the same labels, got {count} and {len(original.names)} of them")
    if sorted(own.names) == sorted(original.names) and len(set(own.names)) == count:
        place = {name: column for column, name in enumerate(own.names)}
        order = [place[name] for name in original.names]
        frequencies, correlations = own.frequencies[order], own.correlations
        own = own._replace(frequencies=frequencies, correlations=lambda: correlations()[np.ix_(order, order)])
    elif original.names == _unnamed(count):
        original = original._replace(names=own.names)
    elif own.names not in (original.names, _unnamed(count)):
        ours, theirs = next(pair for pair in zip(own.names, original.names, strict=True) if pair[0] != pair[1])
        raise ValueError(
            f"data and original must have the same labels, but one has {ours!r} where the other has {theirs!r}; "
            "rename them, or pass label matrices to pair them by position"
        )
    return [original, own._replace(names=original.names)]


def _unnamed(count: int) -> list[str]:
    return [f"y{label}" for label in range(count)]
