"""Learners or searches at each level of some factors, in a panel for each factor."""

import math
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ._canvas import COLORS, GREY, MARKERS, chart_axes, new_figure
from ._text import add_legend, finish, literal, name_ticks, room_for, shorten, wrap

_MOST_ACROSS = 5


def plot_levels(rows: pd.DataFrame, value: str, label: str) -> list[Axes]:
    """Draw the "mean" or the "difference" of a `PairedDifferences.table`. All the panels have one vertical scale."""
    factors = rows.groupby("factor", sort=False)
    n_rows = math.ceil(len(factors) / _MOST_ACROSS)
    n_columns = math.ceil(len(factors) / n_rows)
    names = wrap(rows["method"].unique(), 30)
    width = max(4.4, 0.6 + 1.6 * n_columns)
    figure = new_figure(width, max(2.7, 2 * n_rows) + 0.01 * len("".join(names)))
    panels: list[Axes] = []
    for place, (factor, own) in enumerate(factors):
        ax = figure.add_subplot(n_rows, n_columns, place + 1, sharey=panels[0] if panels else None)
        panels.append(chart_axes(ax))
        handles = _draw_panel(ax, own, value)
        name_panel = ax.set_title if len(factors) > 1 else ax.set_xlabel
        name_panel(literal(*wrap([factor], 24)), fontsize=9)
        ax.tick_params(labelsize=8, labelleft=place % n_columns == 0)
    names_across = int(width / (0.8 + min(2, room_for(names))))
    add_legend(figure, handles, names, beside=False, loc="outside upper center", ncols=names_across)
    figure.supylabel(literal(label), fontsize=9)
    finish(figure)
    return panels


def _draw_panel(ax: Axes, rows: pd.DataFrame, value: str) -> list[Line2D]:
    """Space the levels evenly, with each method a little aside. The control comes first, and is grey."""
    places, levels = pd.factorize(rows["level"])
    methods = rows.assign(place=places + 1).groupby("method", sort=False)
    shifts = np.linspace(-0.3, 0.3, len(methods) + 1)
    handles = []
    for (_, own), shift, color, marker in zip(methods, shifts, cycle([GREY, *COLORS]), cycle("*" + MARKERS[:-1])):
        x, y = own["place"], own[value]
        if value == "difference" and not handles:
            handles.append(ax.axhline(0, color=color, linewidth=1))
            continue
        if value == "difference":
            x = x + shift
            ax.vlines(x, own["low"], own["high"], color=color, linewidth=1.2)
            is_apart = own["low"] * own["high"] > 0
            ax.plot(x, y.mask(is_apart), marker, color="white", markersize=1.6, zorder=3)
        is_ordered = pd.to_numeric(own["level"], errors="coerce").notna()
        ax.plot(x, y.where(is_ordered), color=color, linewidth=0.8)
        handles += ax.plot(x, y, marker, color=color, markersize=4.5)
    ax.set_xlim(0.5, len(levels) + 0.5)
    name_ticks(ax, 0, shorten(levels, 20), "")
    return handles
