"""The empirical distribution of the evaluations that searches need to meet their targets."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .._common.checks import check_number
from ._canvas import N_LINE_STYLES, axes_for, line_style, open_frame
from ._text import add_legend, finish, legend_height, wrap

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
    if not hasattr(runs, "columns") and hasattr(runs, "runs"):
        runs, budget = runs.runs, runs.budget if budget is None else budget
    if not set(_COLUMNS) <= set(getattr(runs, "columns", ())) or runs.empty:
        raise ValueError(f"runs must be a SearchComparison, or a frame with rows and the columns {', '.join(_COLUMNS)}")
    counts = runs["evaluations_to_target"].to_numpy(float, na_value=np.nan)
    if (counts < 0).any():
        raise ValueError(f"evaluations_to_target must be at least 0, or NaN for a miss, got {np.nanmin(counts):g}")
    if (
        "converged" in runs
        and (unknown := np.isnan(counts) & runs["converged"].eq(True).to_numpy(bool, na_value=0)).any()
    ):
        raise ValueError(
            f"the search {runs['search'][unknown].iloc[0]!r} runs on past its targets, so it is not known when it met "
            "them; leave it out"
        )
    counts = np.maximum(counts, 1)  # the axis is logarithmic
    met = counts[np.isfinite(counts)]
    end = met.max(initial=1) if budget is None else check_number("budget", budget, 1)
    start = met.min(initial=end) / 2
    searches = runs.groupby("search", sort=False, dropna=False, observed=True).indices
    names = sorted(searches, key=lambda name: searches[name][0])
    if len(names) > N_LINE_STYLES:
        raise ValueError(f"one picture tells up to {N_LINE_STYLES} searches apart, got {len(names)}")
    entries, lines = wrap(names), []
    ax = axes_for(ax, 8, max(4, legend_height(entries)))
    for number, name in enumerate(names):
        own = counts[searches[name]]
        steps = np.sort(own[own <= end])
        shares = np.append(np.arange(len(steps) + 1), len(steps)) / len(own)
        lines += ax.step([start, *steps, end], shares, where="post", **line_style(number))
    ax.set(xscale="log", ylim=(-0.02, 1.02), xlabel="evaluations", ylabel="runs on target")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    open_frame(ax)
    add_legend(ax, lines, entries, beside=True)
    finish(ax)
    return ax
