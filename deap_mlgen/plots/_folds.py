"""How evenly folds share out each label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..datasets import Dataset
from ..measures import label_counts, label_rows
from ._canvas import COLORS, GREY, check_few
from ._labels import label_axes, matrix_and_names, split_of
from ._sources import opened
from ._text import add_legend, add_title, counted, finish, shorten


def plot_folds(data: Any, folds: Any, *, split: str = "train", ax: Axes | None = None) -> Axes:
    """Draw how many more, or fewer, rows of each label a test fold has than its size would give it.

    Args:
        data: a `Dataset`, a `Benchmark`, a file of either or a label matrix.
        folds: what `splitters.fold_report` takes (a splitter, (train, test) pairs or test rows), or a dict of several
            by name. A splitter is given the dataset's `groups`.
        split: the part of a benchmark that the folds divide.

    Raises:
        ValueError: as `splitters.fold_report` does.
    """
    from ..splitters import fold_report, held_out_parts

    data = split_of(opened(data), split)
    matrix, names = matrix_and_names(data, "data")
    groups = data.groups if isinstance(data, Dataset) else None
    named = folds if isinstance(folds, Mapping) else {"": folds}
    check_few("sets of folds", len(named))
    totals, n_rows, ones = label_counts(matrix), matrix.shape[0], label_rows(matrix)
    surpluses = []
    entries = []
    for title, each in zip(shorten(named), named.values(), strict=True):
        # Split once: a splitter without a seed would give the legend other folds than the picture.
        tests = list(held_out_parts(each, matrix, groups))
        report = fold_report(matrix, tests)
        surpluses.append(np.array([ones[test].sum(axis=0) - len(test) * totals / n_rows for test in tests]))
        entries.append(
            f"{title and title + ': '}{counted(len(tests), 'fold')}, "
            f"LD {report['label_distribution_error']:#.3g}, {counted(report['empty_pairs'], 'empty pair')}"
        )
    ax, order = label_axes(ax, names, totals)
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0.9)
    handles = []
    for number, surplus in enumerate(surpluses):
        shift = 0.6 * (number + 0.5) / len(surpluses) - 0.3
        handles.append(_draw(ax, surplus[:, order], COLORS[number], shift))
    reach = np.abs(np.vstack(surpluses)).max(initial=1)
    limits = -1.08 * reach, (1.15 + 0.17 * len(entries)) * reach  # with room for the legend
    ax.set(ylim=limits, ylabel="rows in a test fold, minus its even share")
    add_title(ax, f"{counted(len(order), 'label')} on {counted(n_rows, 'row')}; a dot for each fold")
    add_legend(ax, handles, entries, beside=False, loc="upper right", markerscale=2)
    return finish(ax)


def _draw(ax: Axes, surplus: NDArray[np.float64], color: str, shift: float) -> Artist:
    """Draw one set of folds, given a row for each fold. The most even set lies on top."""
    places = np.arange(surplus.shape[1]) + 1 + shift
    size = 4 if len(places) <= 25 else 2.5
    depth = 2 + 1 / (1 + surplus.std())
    ax.vlines(places, surplus.min(axis=0), surplus.max(axis=0), color=color, linewidth=size, alpha=0.3)
    across = np.tile(places, len(surplus))
    return ax.plot(across, surplus.ravel(), "o", color=color, markersize=size, markeredgewidth=0, zorder=depth)[0]
