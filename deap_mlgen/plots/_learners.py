"""One learner against another (Luaces et al., Figures 2 and 3)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._common.labels import as_typed
from ._canvas import COLORS, GREY, MARKERS, add_colorbar, axes_for, check_few
from ._scores import as_table
from ._text import add_legend, add_title, counted, finish, literal, one_line, wrap

_MOST_LISTED = 6


def plot_learners(
    results: Any,
    first: Any = None,
    second: Any = None,
    score: str = "micro_f1",
    *,
    color_by: str | None = None,
    compare: str = "learner",
    pair_by: str | Sequence[str] = "dataset_id",
    average_over: str | Sequence[str] | None = None,
    higher_is_better: bool | None = None,
    missed: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a point for each dataset, with the score of `first` across and that of `second` up.

    Args:
        results: an experiment's `Results`; a pandas frame with a row for each dataset and learner; or a list, or a dict
            by dataset, of dicts with a `Result` for each learner. One such dict alone gives a point for each fold.
        first, second: two learners. They may be left out if there are no others.
        color_by: a column that describes the datasets, such as "n_labels".
        compare, pair_by, average_over, higher_is_better: as in `evaluation.wins_ties_losses`.
        missed: "drop" leaves out the datasets that missed their targets, and "keep" takes them as they are. None
            refuses them.

    Raises:
        ValueError: if a column or a learner is absent, or a result is missing, repeated or not finite.
    """
    from ..evaluation import differences, direction, pair_up, with_columns

    named = None if first is None and second is None else (first, second)
    table, point, higher_is_better = as_table(results, named, score, higher_is_better, missed)
    table = with_columns(table, [compare, color_by or compare])
    known = table[compare].dropna().unique().tolist()
    chosen = list(named or known)
    if len(set(chosen).intersection(known)) != 2:
        raise ValueError(f"name the two values of {compare} to draw: got {named}, and results has {known}")
    rows = table[table[compare].isin(chosen)]  # a third learner's missing result is no obstacle
    points = pair_up(rows, score, compare, pair_by, average_over)[chosen]
    gaps = differences(points, *chosen)
    kinds = None if color_by is None else _kinds(rows, color_by, points.index)
    ax = axes_for(ax, 4.8 if kinds is None else 6.2, 4.8)
    xy = points.to_numpy()
    _draw_points(ax, xy, kinds)
    margin = 0.12 * np.ptp(xy) or 0.05
    limits = xy.min() - margin, xy.max() + margin
    ax.plot(limits, limits, color=GREY, linewidth=0.8, zorder=0.9)
    ax.locator_params(nbins=6)
    names = wrap(points)
    across, up = (literal(f"{one_line(score)} of {name}") for name in names)
    ax.set(xlim=limits, ylim=limits, aspect="equal", xlabel=across, ylabel=up)
    # Below the diagonal the first has the higher score, which may be the better or the worse.
    names = names[:: direction(score, higher_is_better)]
    below = f"{names[0]} better on {sum(gaps > 0):,}"
    above = f"{names[1]} better on {sum(gaps < 0):,}"
    ax.text(0.97, 0.025, literal(below), transform=ax.transAxes, ha="right", va="bottom", fontsize=9)
    ax.text(0.03, 0.975, literal(above), transform=ax.transAxes, va="top", fontsize=9)
    add_title(ax, counted(len(points), point) + ("" if gaps.all() else f", {counted(sum(gaps == 0), 'tie')}"))
    return finish(ax)


def _kinds(rows: pd.DataFrame, color_by: str, datasets: pd.Index) -> pd.Series:
    """Return the value of `color_by` for each of `datasets`."""
    values = rows[color_by]
    if values.hasnans:  # an experiment leaves the cell of a setting "none" empty
        values = values.map(as_typed)
    groups = values.groupby([rows[name].astype(object) for name in datasets.names])
    if groups.nunique().max() > 1:
        raise ValueError(f"color_by must name a column with one value for each dataset, and {color_by!r} is not one")
    kinds = groups.first().loc[datasets]
    if kinds.dtype.kind in "iuf":
        return kinds
    check_few(f"values of {color_by}", kinds.nunique())
    return kinds.astype(str)


def _draw_points(ax: Axes, xy: NDArray[np.float64], kinds: pd.Series | None) -> None:
    scatter = partial(ax.scatter, s=30 if len(xy) <= 100 else 12, alpha=0.8, linewidths=0)
    if kinds is None:
        scatter(*xy.T, color=COLORS[0])
        return
    title = literal(one_line(kinds.name))
    values = sorted(kinds.unique())
    if kinds.dtype.kind in "iuf" and len(values) > _MOST_LISTED:
        add_colorbar(ax, scatter(*xy.T, c=kinds, cmap="viridis"), title)
        return
    handles = [
        scatter(*xy[kinds == value].T, color=color, marker=marker)
        for value, color, marker in zip(values, COLORS, MARKERS, strict=False)
    ]
    add_legend(ax, handles, wrap(values, 24), title=title, title_fontsize=9)
