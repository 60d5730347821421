"""Named lines, each in a band."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes

from ._canvas import LINE_STYLES, MARKERS, chart_axes
from ._text import add_legend, wrap


def draw_bands(points: pd.DataFrame, ax: Axes | None, marker_size: float) -> Axes:
    """Draw a line for each name in the index. The columns are x, y, and the band's lower and upper edges."""
    names = wrap(points.index.unique())
    lines = []
    ax = chart_axes(ax, legend=names)
    curves = points.groupby(level=0, sort=False)
    for (_, curve), (dashes, color), marker in zip(curves, cycle(LINE_STYLES), cycle(MARKERS)):
        x, y, *edges = curve.to_numpy(float).T
        lines += ax.plot(x, y, dashes + marker, color=color, markersize=marker_size)
        ax.fill_between(x, *edges, color=color, alpha=0.15, linewidth=0)
    add_legend(ax, lines, names)
    return ax
