"""One learner against another (Luaces et al., Figures 2 and 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ._canvas import COLORS, GREY, add_colorbar, axes_for, check_few
from ._scores import as_table
from ._text import add_legend, add_title, counted, finish, literal, shorten, wrap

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
    ax: Axes | None = None,
) -> Axes:
    """Draw a point for each dataset, with the score of `first` across and that of `second` up.

    Args:
        results: an experiment's `Results`; a pandas frame with a row for each dataset and learner; or a list, or a dict
            by dataset, of dicts with a `Result` for each learner. One such dict alone gives a point for each fold.
        first, second: two learners. They may be left out if there are no others.
        color_by: a column that describes the datasets, such as "n_labels".
        compare, pair_by, average_over, higher_is_better: as in `evaluation.wins_ties_losses`.

    Raises:
        ValueError: if a column or a learner is absent, or a result is missing, repeated or not finite.
    """
    from ..evaluation import direction, pair_up, wins_ties_losses

    results, point, directions = as_table(results, None if first is None and second is None else (first, second))
    higher_is_better = directions.get(score) if higher_is_better is None else higher_is_better
    rows, first, second = _rows_of(results, compare, first, second)
    table = pair_up(rows, score, compare, pair_by, average_over)
    options: dict[str, Any] = {"compare": compare, "pair_by": pair_by, "average_over": average_over}
    tally = wins_ties_losses(rows, score, control=second, higher_is_better=higher_is_better, **options).iloc[0]
    kinds = None if color_by is None else _kinds(rows, color_by, table.index)
    ax = axes_for(ax, 4.8 if kinds is None else 6.2, 4.8)
    x, y = table[first].to_numpy(), table[second].to_numpy()
    _draw_points(ax, x, y, kinds)
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    margin = 0.12 * (high - low) or 0.05
    limits = (low - margin, high + margin)
    ax.plot(limits, limits, color=GREY, linewidth=0.8, zorder=0.9)
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ax.locator_params(nbins=6)
    (measure,), names = shorten([score]), wrap([first, second])
    ax.set(xlabel=literal(f"{measure} of {names[0]}"), ylabel=literal(f"{measure} of {names[1]}"))
    verdicts = [f"{names[0]} better on {tally['wins']:,}", f"{names[1]} better on {tally['losses']:,}"]
    below, above = verdicts[:: direction(score, higher_is_better)]
    ax.text(0.97, 0.025, literal(below), transform=ax.transAxes, ha="right", va="bottom", fontsize=9)
    ax.text(0.03, 0.975, literal(above), transform=ax.transAxes, ha="left", va="top", fontsize=9)
    add_title(ax, counted(len(table), point) + (f", {counted(tally['ties'], 'tie')}" if tally["ties"] else ""))
    finish(ax)
    return ax


def _rows_of(results: Any, compare: str, first: Any, second: Any) -> tuple[Any, Any, Any]:
    """Return the two learners' rows, so that a third one's missing result is no obstacle, and their names."""
    results = results.reset_index([name for name in results.index.names if name not in (None, *results.columns)])
    _check_column(results, compare)
    known = results[compare].dropna().unique().tolist()
    listed = ", ".join(map(repr, known)) or "none"
    if first is None and second is None and len(known) == 2:
        first, second = known
    for learner in (first, second):
        if learner is None:
            raise ValueError(f"name the two values of {compare} to draw; results has {listed}")
        if learner not in known:
            raise ValueError(f"results has no {compare} {learner!r}; it has {listed}")
    if first == second:
        raise ValueError(f"first and second must differ, got {first!r} twice")
    return results[results[compare].isin([first, second])].reset_index(drop=True), first, second


def _check_column(results: Any, name: str) -> None:
    if list(results.columns).count(name) != 1:
        raise ValueError(f"results must have one column named {name!r}; it has {', '.join(map(repr, results.columns))}")


def _kinds(rows: Any, color_by: str, datasets: Any) -> Any:
    """Return the value of `color_by` for each of `datasets`."""
    _check_column(rows, color_by)
    values = rows[color_by]
    if values.isna().any():  # an experiment leaves the cell of a setting "none" empty
        values = values.map(lambda value: f"{value:g}" if isinstance(value, float) else str(value)).mask(
            values.isna(), "none"
        )
    groups = values.groupby([rows[name].astype(object) for name in datasets.names])
    if (groups.nunique() > 1).any():
        raise ValueError(f"color_by must name a column with one value for each dataset, and {color_by!r} is not one")
    kinds = groups.first().loc[datasets]
    if kinds.dtype.kind not in "iuf":
        check_few(f"values of {color_by}", kinds.nunique())
    return kinds


def _draw_points(ax: Axes, x: np.ndarray, y: np.ndarray, kinds: Any) -> None:
    style: dict[str, Any] = {"s": 30 if len(x) <= 100 else 12, "alpha": 0.8, "linewidths": 0}
    if kinds is None:
        ax.scatter(x, y, color=COLORS[0], **style)
        return
    title = literal(shorten([kinds.name])[0])
    if kinds.dtype.kind in "iuf" and kinds.nunique() > _MOST_LISTED:
        add_colorbar(ax, ax.scatter(x, y, c=kinds.to_numpy(float), cmap="viridis", **style), label=title)
        return
    values = sorted(kinds.unique(), key=None if kinds.dtype.kind in "iuf" else str)
    masks = [(kinds == value).to_numpy(bool) for value in values]
    handles = [
        ax.scatter(x[mask], y[mask], color=color, marker=marker, **style)
        for mask, color, marker in zip(masks, COLORS, "os^DvP<X>*", strict=False)
    ]
    add_legend(ax, handles, wrap(values, 24), beside=True, title=title, title_fontsize=9)
