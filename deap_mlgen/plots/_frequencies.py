"""How often each label occurs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ._canvas import COLORS, use_log_scale
from ._labels import label_axes, labels_to_draw
from ._text import MOST_NAMED, add_legend, add_title, counted, finish


def plot_frequencies(
    data: Any,
    original: Any = None,
    *,
    split: str = "train",
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each label's share of the rows, the commonest first.

    Args:
        data: a `Benchmark`, a `Dataset`, a file of either or a label matrix. A twin is drawn beside its original.
        original: any of the same kinds, with the same labels, to draw `data` beside.
        split: the part of a benchmark to draw.
        names: what the legend calls `original` and `data`; by default "original", and "twin" or "data".

    Raises:
        ValueError: if there are no rows, a label is not 0 or 1, or the two have different labels.
    """
    sets = labels_to_draw(data, original, split, names)
    ax, order = label_axes(ax, sets[0].names, sets[0].frequencies)
    shares = np.array([each.frequencies[order] for each in sets])
    handles = _draw_bars(ax, shares) if len(order) <= MOST_NAMED else _draw_curves(ax, shares)
    ax.set_ylabel("share of the rows")
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%" if share < 1.001 else "")
    labels = counted(len(order), "label")
    if len(sets) == 1:
        add_title(ax, f"{labels} on {sets[0].rows}")
    else:
        gap = np.ptp(shares, axis=0).max()
        add_title(ax, f"{labels}; shares differ by at most {100 * gap:.3g} percentage points")
        entries = [f"{each.title}, {each.rows}" for each in sets]
        add_legend(ax, handles, entries, beside=False, loc="upper right")
    return finish(ax)


def _draw_bars(ax: Axes, shares: NDArray[np.float64]) -> list[Any]:
    n_sets, n_labels = shares.shape
    width = 0.8 / n_sets
    ax.margins(y=0.05 if n_sets == 1 else 0.25)  # with room for the legend
    return [
        ax.bar(np.arange(n_labels) + 0.6 + number * width, each, width, align="edge", color=COLORS[number])
        for number, each in enumerate(shares)
    ]


def _draw_curves(ax: Axes, shares: NDArray[np.float64]) -> list[Any]:
    places = np.arange(shares.shape[1]) + 1
    handles = ax.step(places, shares[0], where="mid", color=COLORS[0], linewidth=2.5)
    for each in shares[1:]:
        size = 3 if len(places) < 300 else 1.5
        handles += ax.plot(places, each, "o", color=COLORS[1], markersize=size, markeredgewidth=0)
    use_log_scale(ax, shares, 30)
    if ax.get_yscale() == "linear":
        ax.set_ylim(0, 1.25 * shares.max() or 1)
    return handles
