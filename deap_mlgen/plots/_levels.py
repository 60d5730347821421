"""Paired differences from a control, in a panel for each factor."""

import math
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ._canvas import COLORS, GREY, MARKERS, chart_axes, new_figure
from ._text import add_legend, finish, literal, name_ticks, one_line, room_for, shorten

_MOST_ACROSS = 5


def plot_levels(rows: pd.DataFrame, control: str, label: str) -> list[Axes]:
    """Draw some rows of a `PairedDifferences.table`. All the panels have one vertical scale."""
    factors = rows.groupby("factor", sort=False)
    n_rows = math.ceil(len(factors) / _MOST_ACROSS)
    n_columns = math.ceil(len(factors) / n_rows)
    names = shorten([control, *rows["method"].unique()], 100)
    name_width = 0.8 + room_for(names)
    width = max(3.5 + 0.3 * len(names), 0.6 + 1.6 * n_columns, name_width)
    names_across = int(width / name_width)
    figure = new_figure(width, 1 + 1.7 * n_rows + 0.2 * len(names) / names_across)
    panels = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False).ravel()
    for ax in panels[len(factors) :]:
        ax.remove()
    for ax, (factor, own) in zip(panels, factors, strict=False):
        handles = _draw_panel(chart_axes(ax), own)
        name_panel = ax.set_title if len(factors) > 1 else ax.set_xlabel
        name_panel(literal(one_line(factor)), fontsize=9)
        ax.tick_params(labelsize=8)
    add_legend(figure, handles, names, beside=False, loc="outside upper center", ncols=names_across)
    figure.supylabel(literal(label), fontsize=9)
    return finish(figure).axes


def _draw_panel(ax: Axes, rows: pd.DataFrame) -> list[Line2D]:
    """Space the levels evenly, with each method a little aside. Only levels that have an order are joined."""
    places, levels = pd.factorize(rows["level"])
    methods = rows.assign(place=places + 1).groupby("method", sort=False)
    shifts = np.linspace(-0.3, 0.3, len(methods) + 2)[1:]
    handles = [ax.axhline(0, color=GREY, linewidth=1)]
    for (_, own), shift, color, marker in zip(methods, shifts, cycle(COLORS), cycle(MARKERS[:-1])):
        x = own["place"] + shift
        y = own["difference"]
        ax.vlines(x, own["low"], own["high"], color=color, linewidth=1.2)
        ax.plot(x, y.mask(pd.to_numeric(own["level"], errors="coerce").isna()), color=color, linewidth=0.8)
        handles += ax.plot(x, y, marker, color=color, markersize=4.5)
        ax.plot(x, y.mask(own["low"] * own["high"] > 0), marker, color="white", markersize=1.6)
    ax.set_xlim(0.5, len(levels) + 0.5)
    name_ticks(ax, 0, shorten(levels, 20), "")
    return handles
