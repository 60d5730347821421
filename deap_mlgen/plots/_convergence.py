"""How a search's loss falls."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from .._common.checks import check_choice
from ._canvas import COLORS, GREY, axes_for, check_few, open_frame
from ._searches import Run, group_searches
from ._text import add_legend, finish, legend_height, literal, wrap

_MOST_MARKED = 40


def plot_convergence(
    searches: Any,
    *,
    x: str = "evaluations",
    statistic: str = "min",
    chapter: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the best loss of each generation. The line breaks where a stage or a repair starts a new loss.

    Args:
        searches: a `Benchmark` or its file, a DEAP `Logbook`, a list of them, or a dict of any of those by name, which
            gives each name a colour. Or an experiment's `Results`, or some rows of its `curves()`.
        x: "evaluations", among which the moves of `refine` count, or "generations".
        statistic: the field of the logbook to draw.
        chapter: the logbook's chapter that has it, if the search ran with DEAP's `MultiStatistics`.

    Raises:
        ValueError: if a logbook is empty, or lacks the statistic.

    Warns:
        UserWarning: if benchmarks were made by different recipes, whose losses are not on one scale.
    """
    groups, recipes = group_searches(searches, check_choice("x", x, ("evaluations", "generations")), statistic, chapter)
    check_few("named searches", len(groups))
    if len(recipes) > 1:
        warnings.warn("the searches differ in recipe, so their losses are not on one scale", stacklevel=2)
    everything = [search for members in groups.values() for search in members]
    alone = len(everything) == 1
    names = wrap(["best" if statistic == "min" else statistic] if None in groups else groups)
    ax = axes_for(ax, 6.4 if len(groups) == 1 else 8, max(4, legend_height(names)))
    drawn, marked = [], sum(len(run.x) for search in everything for run in search) <= _MOST_MARKED
    for members, color in zip(groups.values(), COLORS, strict=False):
        style: dict[str, Any] = {"color": color} | ({"alpha": 0.6, "linewidth": 1} if len(members) > 1 else {})
        drawn += [_draw(ax, search, statistic, style, marked) for search in members]
    handles = [Line2D([], [], color=color) for color in COLORS[: len(groups)]]
    if alone and statistic != "avg" and "avg" in everything[0][0].statistics:
        style = {"color": GREY, "linewidth": 1, "zorder": 1.9}
        drawn.append(_draw(ax, everything[0], "avg", style, marked))
        handles, names = [*handles, Line2D([], [], **style)], [*names, "mean of the population"]
    _choose_scale(ax, np.concatenate(drawn))
    if alone and len(everything[0]) > 1:
        _name_runs(ax, everything[0])
    open_frame(ax)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    measure = "loss" if statistic in ("min", "avg") and chapter is None else f"{chapter or ''} {statistic}".strip()
    best_only = (measure, statistic, alone) == ("loss", "min", False)
    ax.set(xlabel=x, ylabel="best loss" if best_only else literal(measure))
    if None not in groups or len(handles) > 1:
        add_legend(ax, handles, names, beside=len(groups) > 1, loc="best")
    finish(ax)
    return ax


def _draw(ax: Axes, search: list[Run], statistic: str, style: dict[str, Any], marked: bool) -> np.ndarray:
    """Draw steps, since nothing is known of the loss between two generations. Return the values."""
    for run in search:
        marker = "o" if len(run.x) == 1 or marked else ""
        ax.plot(run.x, run.statistics[statistic], drawstyle="steps-post", marker=marker, markersize=3.5, **style)
    return np.concatenate([run.statistics[statistic] for run in search])


def _choose_scale(ax: Axes, values: np.ndarray) -> None:
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if not len(positive) or values.min() < 0 or positive.max() < 10 * positive.min():
        return
    if len(positive) == len(values):
        ax.set_yscale("log")
    else:  # a log scale would hide a loss of 0
        threshold = 10 ** np.floor(np.log10(positive.min()))
        ax.set_yscale("symlog", linthresh=threshold, linscale=0.5)
        ax.set_ylim(-0.2 * threshold, 1.5 * positive.max())


def _name_runs(ax: Axes, runs: list[Run]) -> None:
    """Rule off the runs, and name each stage, and the repairs together, above the axes."""
    starts = {"stage 1" if runs[-1].stage else "search": runs[0].x[0]}
    for before, run in pairwise(runs):
        border = (before.x[-1] + run.x[0]) / 2
        ax.axvline(border, color=GREY, linewidth=0.8, linestyle=":", zorder=1)
        starts.setdefault("repairs" if run.stage == before.stage else f"stage {run.stage + 1}", border)
    span, line, previous = runs[-1].x[-1] - runs[0].x[0], 0, -np.inf
    for name, start in starts.items():
        line, previous = line + 1 if start - previous < 0.13 * span else 0, start  # a short run's name would collide
        place: dict[str, Any] = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points"}
        ax.annotate(name, (start, 1), (0, 3 + 11 * line), fontsize=9, **place)
