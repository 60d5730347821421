"""Learners' scores along one setting of an experiment."""

import warnings
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ._bands import draw_bands
from ._scores import as_table
from ._text import add_title, counted, finish, literal, one_line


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
    sweeps = table.get("vary", table.get("factor", pd.Series()))  # the second is a suite's
    if x is None and sweeps.nunique() == 1:
        x = sweeps.dropna().iloc[0]
    if x is None or x not in table.select_dtypes("number") or table[x].nunique() < 2:
        raise ValueError(
            f"x (--x) must name a column of the results with two numbers or more, got {x!r}; "
            f"the spec sweeps {sweeps.dropna().unique().tolist() or 'none'}"
        )
    if x in sweeps.array:  # the other sweeps hold x at its base value
        table = table[sweeps.isin([x, "base"])]
    scores = pair_up(table.dropna(subset=x), score, "learner", [x, "seed", "dataset_id"], None)
    problems = scores.groupby([x, "seed"]).mean().melt(ignore_index=False)
    points = problems.groupby(["learner", x], sort=False)["value"].agg(["mean", "sem", "size"]).reset_index(x)
    n_problems = len(problems.index.unique("seed"))
    counts = points.pop("size")
    is_paired = counts.min() == n_problems
    if not is_paired:
        warnings.warn(
            f"the values of {x} were tried on different problems, so more than {x} differs between the points; "
            "a [vary] table changes it within one problem",
            stacklevel=2,
        )
    margins = points.pop("sem") * stats.t.ppf(0.975, counts - 1)  # `t.interval` gives NaN where all scores are equal
    points["low"], points["high"] = points["mean"] - margins, points["mean"] + margins
    ax = draw_bands(points, ax, marker_size=5)
    ax.set(xlabel=literal(one_line(x)), ylabel=literal(one_line(score)))
    subject = counted(n_problems, "problem") + (", each at every point" if is_paired else " in all")
    add_title(ax, f"{subject}; bands are 95% intervals" if counts.max() > 1 else subject)
    return finish(ax)


def plot_learning_curve(
    results: Any, score: str = "micro_f1", *, missed: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw `plot_sweep` against `n_train`, on a logarithmic axis."""
    ax = plot_sweep(results, "n_train", score, missed=missed, ax=ax)
    ax.set(xscale="log", xlabel="training rows")
    return ax
