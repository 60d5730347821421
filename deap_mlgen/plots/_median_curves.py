"""The typical course of each search in an operator study."""

from typing import Any

from matplotlib.axes import Axes

from ._canvas import axes_for, line_style, open_frame
from ._text import add_legend, finish, legend_height, wrap


def plot_median_curves(curves: Any, ax: Axes | None = None) -> Axes:
    """Draw a `SearchComparison`'s curves: each search's median best loss, and its middle half."""
    searches = dict(iter(curves.groupby("search", sort=False)))
    names, lines = wrap(searches), []
    ax = axes_for(ax, 8, max(4.4, legend_height(names)))
    for number, curve in enumerate(searches.values()):
        style = line_style(number)
        lines += ax.plot(curve["spent"], curve["median"], **style)
        ax.fill_between(curve["spent"], curve["lower"], curve["upper"], color=style["color"], alpha=0.15, linewidth=0)
    ax.set(xlabel="evaluations", ylabel="best loss", yscale="log" if curves["lower"].min() > 0 else "linear")
    open_frame(ax)
    add_legend(ax, lines, names, beside=True)
    finish(ax)
    return ax
