"""The empirical distribution of the evaluations that searches need to meet their targets."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .._common.checks import check_number
from ._canvas import LINE_STYLES, chart_axes, check_few
from ._text import add_legend, finish, wrap

_COLUMNS = ("search", "evaluations_to_target")


def plot_ecdf(runs: Any, *, budget: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw, for each search, the share of its runs that had met their targets after any number of evaluations.

    Args:
        runs: what `compare_searches` returns, or a frame with a row for each run and the columns `search` and
            `evaluations_to_target`, which is NaN for a miss. A line ends at its search's success rate.
        budget: where the lines end; by default the comparison's budget, or else the slowest success.

    Raises:
        ValueError: if a column is absent, a count is negative, or it is not known when a run met its targets.
    """
    if not isinstance(runs, pd.DataFrame):
        budget = getattr(runs, "budget", None) if budget is None else budget
        runs = getattr(runs, "runs", pd.DataFrame())
    if runs.empty or set(_COLUMNS).difference(runs):
        raise ValueError(f"runs must be a SearchComparison, or a frame with rows and the columns {_COLUMNS}")
    counts = runs["evaluations_to_target"].astype(float)
    if counts.min() < 0:
        raise ValueError(f"evaluations_to_target must be at least 0, or NaN for a miss, got {counts.min():g}")
    unknown = runs.loc[counts.isna() & (runs.get("converged", 0) == 1), "search"]
    if len(unknown):
        raise ValueError(
            f"the search {unknown.iloc[0]!r} runs on past its targets, so it is not known when it met them; "
            "leave it out"
        )
    counts = counts.clip(lower=1)  # the axis is logarithmic
    met = counts[np.isfinite(counts)].to_numpy()
    end = met.max(initial=1) if budget is None else check_number("budget", budget, 1)
    start = met.min(initial=end) / 2
    names = wrap(runs["search"].unique())
    lines = []
    check_few("searches", len(names), len(LINE_STYLES))
    ax = chart_axes(ax, 8, legend=names)
    searches = counts.groupby(runs["search"], sort=False, dropna=False, observed=True)
    for (_, own), (dashes, color) in zip(searches, LINE_STYLES, strict=False):
        steps = sorted(own[own <= end])
        shares = np.append(np.arange(len(steps) + 1), len(steps)) / len(own)
        lines += ax.step([start, *steps, end], shares, dashes, where="post", color=color)
    ax.set(xscale="log", ylim=(-0.02, 1.02), xlabel="evaluations", ylabel="runs on target")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(ax, lines, names)
    return finish(ax)
