"""The labels of a dataset, a benchmark or a matrix, and those of the original that they are set beside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._common.checks import check_choice
from .._common.hierarchy import default_names
from ..datasets import SPLITS, Dataset
from ..generator import Benchmark
from ..measures import label_correlations, label_counts, label_matrix
from ._canvas import chart_axes
from ._sources import opened
from ._text import MOST_NAMED, counted, name_ticks, room_for, shorten

_ROWS = {"train": "training row", "validation": "validation row", "test": "test row"}


@dataclass
class LabelSummary:
    title: str
    rows: str  # such as "400 training rows"
    names: list[str]
    frequencies: NDArray[np.float64]
    correlations: Callable[[], NDArray[np.float64]]  # on demand: a square matrix of many labels is large


def split_of(data: Any, split: str) -> Any:
    """Return that split of a benchmark, and a dataset or a matrix as it is."""
    check_choice("split", split, SPLITS)
    if isinstance(data, Benchmark):
        return getattr(data, split)
    if split != "train":
        raise ValueError(f"split={split!r} applies to a Benchmark only, got {type(data).__name__}")
    return data


def matrix_and_names(data: Any, argument: str) -> tuple[Any, list[str]]:
    if isinstance(data, Dataset):
        return label_matrix(data.Y, argument), data.label_names
    matrix = label_matrix(data, argument)
    positions = list(range(matrix.shape[1]))
    columns = list(getattr(data, "columns", positions))
    return matrix, default_names(len(columns)) if columns == positions else list(map(str, columns))


def labels_to_draw(data: Any, original: Any, split: str, titles: Sequence[str] | None) -> list[LabelSummary]:
    """Return the labels of `data`, after those of its original if it has one or is given one, in one order."""
    if titles is not None and (not isinstance(titles, tuple | list) or len(titles) != 2):
        raise ValueError(f"names must be two texts, the original's and then the other's, got {titles!r}")
    data = opened(data)
    original = opened(original)
    is_twin = getattr(data, "original_correlations", None) is not None
    first, second = shorten(titles or ("original", "twin" if is_twin else "data"), 36)
    own = _summary(data, "data", second, split)
    if original is not None:
        return _line_up(
            _summary(original, "original", first, split if isinstance(original, Benchmark) else "train"), own
        )
    if not is_twin:
        return [own]
    entry = data.report["original"]
    rows = counted(entry["n_rows"], "row")
    frequencies = np.array(entry["label_frequencies"])
    return [LabelSummary(first, rows, own.names, frequencies, data.original_correlations.copy), own]


def noise_of(benchmark: Benchmark) -> str:
    """Return words for the noise in a benchmark's training and validation labels, or none."""
    noise = benchmark.settings and benchmark.settings.noise
    if not noise:
        return ""
    return f"{100 * noise:g}% noise" if isinstance(noise, int | float) else "noise"


def label_axes(ax: Axes | None, names: list[str], counts: NDArray[Any]) -> tuple[Axes, NDArray[np.intp]]:
    """Return axes with the places 1, 2, ... for the labels along their foot, the commonest first, and that order."""
    order = np.argsort(-counts, kind="stable")
    ticks = np.take(shorten(names), order).tolist()
    width = max(6.4, 1.2 + 0.16 * len(ticks)) if len(ticks) <= MOST_NAMED else 7.5
    ax = chart_axes(ax, width, 3.6 + room_for(ticks))
    ax.margins(x=0.02)
    name_ticks(ax, 0, ticks, "labels, the commonest first")
    return ax, order


def _summary(data: Any, argument: str, title: str, split: str) -> LabelSummary:
    is_benchmark = isinstance(data, Benchmark)
    matrix, names = matrix_and_names(split_of(data, split), f"the {split} split" if is_benchmark else argument)
    n_rows = matrix.shape[0]
    rows = counted(n_rows, _ROWS[split] if is_benchmark else "row")
    if is_benchmark and noise_of(data) and split != "test":
        rows += f" with {noise_of(data)}"
    return LabelSummary(title, rows, names, label_counts(matrix) / n_rows, lambda: label_correlations(matrix))


def _line_up(original: LabelSummary, own: LabelSummary) -> list[LabelSummary]:
    """Pair the labels by name, or by position if either side has no names of its own."""
    count = len(own.names)
    if len(original.names) != count:
        raise ValueError(f"data and original must have the same labels, got {count} and {len(original.names)} of them")
    place = {name: column for column, name in enumerate(own.names)}
    if sorted(place) == sorted(original.names):
        order = [place[name] for name in original.names]
        moved = replace(
            own, frequencies=own.frequencies[order], correlations=lambda: own.correlations()[order][:, order]
        )
        return [original, moved]
    if original.names == default_names(count):
        original.names = own.names
    is_named = own.names != default_names(count)
    for ours, theirs in zip(own.names, original.names, strict=True):
        if is_named and ours != theirs:
            raise ValueError(
                f"data and original must have the same labels, but one has {ours!r} where the other has {theirs!r}; "
                "rename them, or pass label matrices to pair them by position"
            )
    return [original, own]
