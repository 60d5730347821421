"""Learners' scores along one setting of an experiment."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ._canvas import COLORS, axes_for, check_few, open_frame
from ._scores import as_table
from ._text import add_legend, add_title, counted, finish, legend_height, literal, shorten, wrap

_MOST_TICKS = 12


def plot_sweep(results: Any, x: str | None = None, score: str = "micro_f1", *, ax: Axes | None = None) -> Axes:
    """Draw each learner's mean score against a setting, with a 95% interval for the mean over the problems.

    Args:
        results: an experiment's `Results`, or some rows of its table. Rows with one `seed` are of one problem.
        x: the setting's column; by default, the one that the spec's `[vary]` table sweeps.

    Raises:
        ValueError: if `x` is not a column of numbers, or a result is missing or repeated.

    Warns:
        UserWarning: if the values of `x` were not tried on the same problems.
    """
    from scipy import stats

    from ..evaluation import pair_up

    table = as_table(results, None)[0]
    x = _swept(table) if x is None else x
    if x not in table or table[x].dtype.kind not in "iuf" or table[x].nunique() < 2:
        raise ValueError(f"x must name a column of the results with two numbers or more, got {x!r}")
    table = table[table[x].notna()]
    if "vary" in table and (table["vary"] == x).any():  # the other sweeps hold x at its base value
        table = table[table["vary"] == x]
    scores = pair_up(table, score, "learner", [x, "seed", "dataset_id"], None).groupby(level=[x, "seed"]).mean()
    check_few("learners", scores.shape[1])
    points, n_problems = scores.groupby(level=x), scores.index.get_level_values("seed").nunique()
    if not (paired := bool((points.size() == n_problems).all())):
        warnings.warn(
            f"the values of {x} were tried on different problems, so more than {x} differs between the points; "
            'use a [vary] table, or for n_train and noise, fit = "population"',
            stacklevel=2,
        )
    means, margins = points.mean(), points.sem().mul(stats.t.ppf(0.975, points.size() - 1), axis=0)
    names, lines = wrap(means), []
    ax = axes_for(ax, 7.5, max(4, legend_height(names)))
    for learner, color, marker in zip(means, COLORS, "os^DvP<X>*", strict=False):
        mean, margin = means[learner], margins[learner]
        lines += ax.plot(means.index, mean, color=color, marker=marker, markersize=5)
        ax.fill_between(means.index, mean - margin, mean + margin, color=color, alpha=0.15, linewidth=0)
    ax.set(xlabel=literal(shorten([x])[0]), ylabel=literal(shorten([score])[0]))
    open_frame(ax)
    add_legend(ax, lines, names, beside=True)
    subject = counted(n_problems, "problem") + (", each at every point" if paired else " in all")
    add_title(ax, subject + "; bands are 95% intervals" * bool(np.isfinite(margins.to_numpy()).any()))
    finish(ax)
    return ax


def plot_learning_curve(results: Any, score: str = "micro_f1", *, ax: Axes | None = None) -> Axes:
    """Draw `plot_sweep` against `n_train`, on a logarithmic axis."""
    ax = plot_sweep(results, "n_train", score, ax=ax)
    sizes = np.asarray(ax.lines[-1].get_xdata())
    ax.set(xscale="log", xlabel="training rows")
    if len(sizes) <= _MOST_TICKS:
        ax.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
        ax.set_xticks([], minor=True)
    return ax


def _swept(table: Any) -> str:
    names = table["vary"].dropna().unique().tolist() if "vary" in table else []
    if len(names) != 1 or names[0] not in table:
        raise ValueError(f"name the setting to draw as x (--x): the spec's [vary] tables sweep {names or 'none'}")
    return names[0]
