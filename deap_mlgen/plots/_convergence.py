"""How a search's loss falls."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .._common.checks import check_choice
from ._bands import draw_bands
from ._canvas import COLORS, GREY, chart_axes, check_few, use_log_scale
from ._curves import group_curves
from ._text import add_legend, finish, literal, wrap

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
        ValueError: if a logbook is empty or lacks the statistic, or if the searches differ in recipe, so that their
            losses are not on one scale.
    """
    check_choice("x", x, ("evaluations", "generations"))
    groups, recipes = group_curves(searches, x, statistic, chapter)
    if len(recipes) > 1:
        raise ValueError(
            f"the searches differ in recipe ({', '.join(sorted(recipes))}), so their losses are not on one scale; draw "
            "one recipe at a time, as with --searches, or compare them with the picture ecdf"
        )
    check_few("named searches", len(groups))
    curves = [curve for members in groups.values() for curve in members]
    points = pd.concat(curves)
    names = wrap(["best" if statistic == "min" else statistic] if None in groups else groups)
    ax = chart_axes(ax, 6.4 if len(groups) == 1 else 8, legend=names)
    handles = []
    drawn = ["best_loss"]
    for members, color in zip(groups.values(), COLORS, strict=False):
        alpha = 1 if len(members) == 1 else 0.6
        lines = [_draw(ax, curve, "best_loss", color=color, alpha=alpha) for curve in members]
        handles.append(lines[0])
    if len(curves) == 1:
        if statistic in ("min", "max") and "avg" in points:
            handles.append(_draw(ax, points, "avg", color=GREY, linewidth=1, zorder=1.9))
            names.append("mean of the population")
            drawn.append("avg")
        for start in points.drop_duplicates(["stage", "run"])["spent"].iloc[1:]:
            ax.axvline(start, color=GREY, linewidth=0.8, linestyle=":", zorder=1)
    use_log_scale(ax, points[drawn].to_numpy(float), 10)
    ax.locator_params("x", nbins=6, integer=True, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter("{x:,.0f}")
    is_loss = statistic in ("min", "avg") and chapter is None
    ax.set(xlabel=x, ylabel="loss" if is_loss else literal(f"{chapter or ''} {statistic}".strip()))
    add_legend(ax, handles, names, beside=len(groups) > 1)
    return finish(ax)


def _draw(ax: Axes, curve: pd.DataFrame, column: str, **style: Any) -> Line2D:
    """Draw steps, since nothing is known of the loss between two generations. Return the last line."""
    for _, run in curve.groupby(["stage", "run"]):
        marker = "o" if len(run) <= _MOST_MARKED else ""
        ax.step(run["spent"], run[column], where="post", marker=marker, markersize=3.5, **style)
    return ax.lines[-1]


def plot_median_curves(curves: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a `SearchComparison`'s curves: each search's median best loss, and its middle half."""
    ax = draw_bands(curves.set_index("search")[["spent", "median", "lower", "upper"]], ax, marker_size=0)
    ax.set(xlabel="evaluations", ylabel="best loss")
    use_log_scale(ax, curves["lower"].to_numpy(), 1)
    return finish(ax)
