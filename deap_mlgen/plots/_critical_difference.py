"""The learners' mean ranks, and which of them a test cannot tell apart (Demšar, 2006)."""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ._canvas import COLORS, GREY, axes_for
from ._scores import as_table
from ._text import add_title, counted, finish, literal, room_for, shorten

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
    ax: Axes | None = None,
) -> Axes:
    """Draw each learner's mean rank, best on the left. A bar joins the dots of learners that do not differ.

    The bars are the verdicts of `evaluation.post_hoc`, whose arguments these are. `results` is as in `plot_learners`.

    Raises:
        ValueError: if a result is missing, repeated or not finite, or there are fewer than 6 datasets.
    """
    from ..evaluation import mean_ranks, post_hoc

    table, point, directions = as_table(results, None)
    higher_is_better = directions.get(score) if higher_is_better is None else higher_is_better
    if point != "dataset":
        raise ValueError("folds share their training rows, so a test cannot count them; give results on more datasets")
    options: dict[str, Any] = {"compare": compare, "pair_by": pair_by, "average_over": average_over}
    tests = post_hoc(table, score, alpha=alpha, higher_is_better=higher_is_better, **options)
    ranks = mean_ranks(table, score, higher_is_better=higher_is_better, **options)
    alike: list[set[int]] = [set() for _ in ranks]
    for pair in tests.loc[tests["better"].isna(), ["first", "second"]].itertuples(index=False):
        first, second = map(list(ranks.index).index, pair)
        alike[first].add(second)
        alike[second].add(first)
    groups = sorted(group for group in _cliques([], set(range(len(ranks))), set(), alike) if len(group) > 1)

    names, n_left = shorten(ranks.index, _LONGEST), (len(ranks) + 1) // 2
    depth = 0.5 * len(groups) + n_left + 0.5
    ax = axes_for(ax, 5 + 2.5 * room_for(names), 1.1 + 0.24 * depth)
    for number, group in enumerate(groups, 1):
        across = ranks.to_numpy()[group]
        ax.plot(across, [0.5 * number] * len(group), "o-", color=COLORS[0], markersize=5, linewidth=2.5, clip_on=False)
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        side, edge, line = (-1, 1, place + 1) if place < n_left else (1, len(ranks), len(ranks) - place)
        y = 0.5 * len(groups) + line
        ax.plot([rank, rank, edge], [0, y, y], color=GREY, linewidth=0.9, zorder=1, clip_on=False)
        style: dict[str, Any] = {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": 9}
        ax.annotate(literal(f"{name} ({rank:.2f})"), (edge, y), (4 * side, 0), textcoords="offset points", **style)
    ax.set(xlim=(1, len(ranks)), ylim=(depth, 0), yticks=[])
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.xaxis.tick_top()
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    datasets = counted(int(tests.loc[0, ["wins", "ties", "losses"]].sum()), "dataset")
    add_title(ax, f"Mean rank by {shorten([score])[0]} on {datasets}")
    ax.set_xlabel(f"Joined: no significant difference at {alpha:g} (Wilcoxon, Holm)", fontsize=8)
    finish(ax)
    return ax


def _cliques(members: list[int], untried: set[int], tried: set[int], alike: list[set[int]]) -> Iterator[list[int]]:
    """Yield each largest group in which every pair is alike (Bron and Kerbosch, with a pivot).

    A pairwise test does not go by mean ranks, so a group need not be a run of neighbours.
    """
    if not untried and not tried:
        yield sorted(members)
        return
    pivot = max(untried | tried, key=lambda learner: len(alike[learner] & untried))
    for learner in sorted(untried - alike[pivot]):
        yield from _cliques([*members, learner], untried & alike[learner], tried & alike[learner], alike)
        untried, tried = untried - {learner}, tried | {learner}
