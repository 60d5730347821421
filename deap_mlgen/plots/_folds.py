"""How evenly folds share out each label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..measures import label_counts, label_rows
from ._canvas import COLORS, GREY, axes_for, check_few, open_frame
from ._frequencies import figure_size
from ._labels import matrix_and_names
from ._text import MOST_NAMED, add_legend, add_title, counted, finish, name_ticks, shorten


def plot_folds(data: Any, folds: Any, *, split: str = "train", ax: Axes | None = None) -> Axes:
    """Draw how many more, or fewer, rows of each label a test fold has than its size would give it.

    Args:
        data: a `Dataset`, a `Benchmark`, a file of either or a label matrix.
        folds: what `splitters.fold_report` takes (a splitter, (train, test) pairs or test rows), or a dict of several
            by name.
        split: the part of a benchmark that the folds divide.

    Raises:
        ValueError: as `splitters.fold_report` does.
    """
    from ..splitters import fold_report, held_out_parts

    matrix, names = matrix_and_names(data, "data", split)
    named = folds if isinstance(folds, Mapping) else {"": folds}
    check_few("sets of folds", len(named))
    totals, n_rows, ones = label_counts(matrix), matrix.shape[0], label_rows(matrix).to_sparse()
    order = np.argsort(-totals, kind="stable")
    surpluses, entries = [], []
    for title, each in zip(shorten(named), named.values(), strict=True):
        # Split once: a splitter without a seed would give the legend other folds than the picture.
        tests = list(held_out_parts(each.split(matrix, matrix) if hasattr(each, "get_n_splits") else each, n_rows))
        report = fold_report(matrix, tests)
        counts = np.array([np.bincount(ones[test].indices, minlength=len(totals)) for test in tests])
        surpluses.append((counts - np.outer([len(test) for test in tests], totals / n_rows))[:, order])
        entries.append(
            f"{title}{': ' if title else ''}{counted(len(tests), 'fold')}, "
            f"LD {report['label_distribution_error']:#.3g}, {counted(report['empty_pairs'], 'empty pair')}"
        )
    ticks = np.array(shorten(names), dtype=object)[order].tolist()
    ax = axes_for(ax, *figure_size(ticks))
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0.9)
    (_draw_dots if len(order) <= MOST_NAMED else _draw_bands)(ax, surpluses)
    reach = max(1.0, *(np.abs(surplus).max() for surplus in surpluses))
    ax.set_ylim(-1.08 * reach, (1.15 + 0.17 * len(entries)) * reach)  # with room for the legend
    ax.set_ylabel("rows in a test fold, minus its even share")
    open_frame(ax)
    name_ticks(ax, "x", ticks, "labels, the commonest first")
    marks = "a dot for each fold" if len(order) <= MOST_NAMED else "from the lowest fold to the highest"
    add_title(ax, f"{counted(len(order), 'label')} on {counted(n_rows, 'row')}; {marks}")
    handles = [Line2D([], [], color=color, linewidth=4) for color in COLORS[: len(entries)]]
    add_legend(ax, handles, entries, loc="upper right")
    finish(ax)
    return ax


def _draw_dots(ax: Axes, surpluses: list[np.ndarray]) -> None:
    n_labels = surpluses[0].shape[1]
    size = 4 if n_labels * len(surpluses) <= 50 else 2.5
    for number, (surplus, color) in enumerate(zip(surpluses, COLORS, strict=False)):
        places = np.arange(1, n_labels + 1) + (number - (len(surpluses) - 1) / 2) * 0.6 / len(surpluses)
        ax.vlines(places, surplus.min(axis=0), surplus.max(axis=0), color=color, linewidth=size, alpha=0.3)
        ax.plot(np.tile(places, len(surplus)), surplus.ravel(), "o", color=color, markersize=size, markeredgewidth=0)
    ax.set_xlim(0.3, n_labels + 0.7)


def _draw_bands(ax: Axes, surpluses: list[np.ndarray]) -> None:
    places = np.arange(1, surpluses[0].shape[1] + 1)
    widths = [np.ptp(surplus, axis=0).mean() for surplus in surpluses]
    for surplus, color, width in zip(surpluses, COLORS, widths, strict=False):
        low, high = surplus.min(axis=0), surplus.max(axis=0)
        # The narrowest band lies on top. The edge keeps a hold-out, whose band has no width, in sight.
        depth = 1 + 1 / (1 + width)
        ax.fill_between(places, low, high, step="mid", color=color, alpha=0.8, linewidth=0.4, zorder=depth)
    ax.margins(x=0.015)
