"""The learners' mean ranks, and which of them a test cannot tell apart (Demšar, 2006)."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ._canvas import COLORS, GREY, axes_for
from ._scores import as_table
from ._text import add_title, counted, finish, literal, one_line, room_for, shorten

_LONGEST = 100  # a name has one line, and the figure widens for it


def plot_critical_difference(
    results: Any,
    score: str = "micro_f1",
    *,
    alpha: float = 0.05,
    compare: str = "learner",
    pair_by: str | Sequence[str] = "dataset_id",
    average_over: str | Sequence[str] | None = None,
    higher_is_better: bool | None = None,
    missed: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each learner's mean rank, best on the left. A bar joins the dots of learners that do not differ.

    The bars are the verdicts of `evaluation.post_hoc`, whose arguments these are. `results` and `missed` are as in
    `plot_learners`.

    Raises:
        ValueError: if a result is missing, repeated or not finite, or there are fewer than 6 datasets. Also if an
            experiment has variants of one problem, or twins beside files, which
            `experiments.compare_learners(...).plot()` deals with.
    """
    from ..evaluation import mean_ranks, post_hoc

    table, point, higher_is_better = as_table(results, None, score, higher_is_better, missed)
    if point != "dataset":
        raise ValueError("folds share their training rows, so a test cannot count them; give results on more datasets")
    if pair_by == "dataset_id" and ("problem_id" in table or "origin" in table):
        _check_independent(table.drop_duplicates(pair_by))
    options: dict[str, Any] = {
        "compare": compare,
        "pair_by": pair_by,
        "average_over": average_over,
        "higher_is_better": higher_is_better,
    }
    tests = post_hoc(table, score, alpha=alpha, **options)
    ranks = mean_ranks(table, score, **options)
    groups = _groups_alike(list(ranks.index), tests[tests["better"].isna()])

    names = shorten(ranks.index, _LONGEST)
    n_left = (len(ranks) + 1) // 2
    depth = 0.5 * len(groups) + n_left + 0.5
    ax = axes_for(ax, 5 + 2.5 * room_for(names), 1.1 + 0.24 * depth)
    for number, group in enumerate(groups, 1):
        across = ranks.iloc[group]
        ax.plot(across, [0.5 * number] * len(group), "o-", color=COLORS[0], markersize=5, linewidth=2.5, clip_on=False)
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        edge, line, offset, anchor = 1, place + 1, -4, "right"
        if place >= n_left:
            edge, line, offset, anchor = len(ranks), len(ranks) - place, 4, "left"
        y = 0.5 * len(groups) + line
        ax.plot([rank, rank, edge], [0, y, y], color=GREY, linewidth=0.9, zorder=1, clip_on=False)
        text = literal(f"{name} ({rank:.2f})")
        ax.annotate(text, (edge, y), (offset, 0), textcoords="offset points", ha=anchor, va="center", fontsize=9)
    ax.set(xlim=(1, len(ranks)), ylim=(depth, 0), yticks=[])
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.xaxis.tick_top()
    ax.locator_params("x", nbins=12, integer=True)
    datasets = counted(tests.loc[0, ["wins", "ties", "losses"]].sum(), "dataset")
    add_title(ax, f"Mean rank by {one_line(score)} on {datasets}")
    ax.set_xlabel(f"Joined: no significant difference at {alpha:g} (Wilcoxon, Holm)", fontsize=8)
    return finish(ax)


def _check_independent(datasets: pd.DataFrame) -> None:
    """Refuse an experiment's datasets unless each is a problem of its own."""
    origins = datasets.reindex(columns=["seed", "dataset", "original", "inputs"])
    has_twins_and_files = origins[["dataset", "original"]].count().all()
    files = datasets.reindex(columns=["origin", "sheet"]).dropna(subset="origin")
    if origins.duplicated().any() or files.duplicated().any() or has_twins_and_files:
        raise ValueError(
            "these results have variants of one problem, or twins beside files, so a test cannot count each dataset; "
            "draw experiments.compare_learners(folder).plot(), or give the command the folder alone"
        )


def _groups_alike(learners: list[object], alike: pd.DataFrame) -> list[list[int]]:
    """Return each largest group, of two or more, in which every pair is a row of `alike`.

    A pairwise test does not go by mean ranks, so a group need not be a run of neighbours.
    """
    pairs = [{first, second} for first, second in alike[["first", "second"]].to_numpy()]
    groups: set[frozenset[int]] = {frozenset()}
    for place, learner in enumerate(learners):
        joined = {other for other in range(place) if {learner, learners[other]} in pairs}
        groups |= {group & joined | {place} for group in groups}
        groups = {group for group in groups if not any(group < other for other in groups)}
    return sorted(sorted(group) for group in groups if len(group) > 1)
