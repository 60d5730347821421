"""Learners' scores along one setting of an experiment."""

import warnings
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ._canvas import COLORS, MARKERS, chart_axes, check_few
from ._scores import as_table
from ._text import add_legend, add_title, counted, finish, literal, one_line, wrap


def plot_sweep(
    results: Any, x: str | None = None, score: str = "micro_f1", *, missed: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each learner's mean score against a setting, with a 95% interval for the mean over the problems.

    Args:
        results: an experiment's `Results`, or some rows of its table. Rows with one `seed` are of one problem.
        x: the setting's column; by default, the one that the spec's `[vary]` table sweeps.
        missed: "drop" leaves out the datasets that missed their targets, and "keep" takes them as they are. None
            refuses them.

    Raises:
        ValueError: if `x` is not a column of numbers, or a result is missing or repeated.

    Warns:
        UserWarning: if the values of `x` were not tried on the same problems.
    """
    from scipy import stats

    from ..evaluation import pair_up

    table = as_table(results, None, score, None, missed)[0]
    x = _swept(table) if x is None else x
    if x not in table or table[x].dtype.kind not in "iuf" or table[x].nunique() < 2:
        raise ValueError(f"x must name a column of the results with two numbers or more, got {x!r}")
    table = table[table[x].notna()]
    if "vary" in table and (table["vary"] == x).any():  # the other sweeps hold x at its base value
        table = table[table["vary"] == x]
    scores = pair_up(table, score, "learner", [x, "seed", "dataset_id"], None).groupby(level=[x, "seed"]).mean()
    check_few("learners", scores.shape[1])
    points = scores.groupby(level=x)
    n_problems = table["seed"].nunique()
    is_paired = points.size().min() == n_problems
    if not is_paired:
        warnings.warn(
            f"the values of {x} were tried on different problems, so more than {x} differs between the points; "
            "a [vary] table changes it within one problem",
            stacklevel=2,
        )
    means = points.mean()
    margins = points.sem().mul(stats.t.ppf(0.975, points.size() - 1), axis=0)
    names, lines = wrap(means), []
    ax = chart_axes(ax, 7.5, legend=names)
    for learner, color, marker in zip(means, COLORS, MARKERS, strict=False):
        mean, margin = means[learner], margins[learner]
        lines += ax.plot(mean, color=color, marker=marker, markersize=5)
        ax.fill_between(means.index, mean - margin, mean + margin, color=color, alpha=0.15, linewidth=0)
    ax.set(xlabel=literal(one_line(x)), ylabel=literal(one_line(score)))
    add_legend(ax, lines, names)
    subject = counted(n_problems, "problem") + (", each at every point" if is_paired else " in all")
    add_title(ax, f"{subject}; bands are 95% intervals" if points.size().max() > 1 else subject)
    return finish(ax)


def plot_learning_curve(
    results: Any, score: str = "micro_f1", *, missed: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw `plot_sweep` against `n_train`, on a logarithmic axis."""
    ax = plot_sweep(results, "n_train", score, missed=missed, ax=ax)
    ax.set(xscale="log", xlabel="training rows")
    return ax


def _swept(table: pd.DataFrame) -> str:
    names = table["vary"].dropna().unique().tolist() if "vary" in table else []
    if len(names) != 1 or names[0] not in table:
        raise ValueError(f"name the setting to draw as x (--x): the spec's [vary] tables sweep {names or 'none'}")
    return names[0]
