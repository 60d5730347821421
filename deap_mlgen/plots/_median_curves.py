"""The typical course of each search in an operator study."""

from typing import Any

from matplotlib.axes import Axes

from ._canvas import COLORS, axes_for, open_frame
from ._text import add_legend, finish, shorten

_DASHES = ("-", "--", ":", "-.")


def plot_median_curves(curves: Any, ax: Axes | None = None) -> Axes:
    """Draw a `SearchComparison`'s curves: each search's median best loss, and its middle half."""
    ax, lines = axes_for(ax, 8, 4.4), []
    searches = list(curves.groupby("search", sort=False))
    for number, (_, curve) in enumerate(searches):
        dashes, color = _DASHES[number // len(COLORS) % len(_DASHES)], COLORS[number % len(COLORS)]
        lines += ax.plot(curve["spent"], curve["median"], color=color, linestyle=dashes)
        ax.fill_between(curve["spent"], curve["lower"], curve["upper"], color=color, alpha=0.15, linewidth=0)
    ax.set(xlabel="evaluations", ylabel="best loss", yscale="log" if curves["lower"].min() > 0 else "linear")
    open_frame(ax)
    add_legend(ax, lines, shorten([name for name, _ in searches], 40), beside=True)
    finish(ax)
    return ax
